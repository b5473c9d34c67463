# From the repository's root: docker build -f deploy/Dockerfile -t smokestream .
FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN --mount=type=cache,target=/usr/local/cargo/registry \
    --mount=type=cache,target=/source/target \
    cargo build --release --locked && cp target/release/smokestream /smokestream

# OpenSSL, librdkafka, the lexicons and the models are all inside the binary.
FROM debian:bookworm-slim
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /smokestream /usr/local/bin/
RUN install -d -o 10001 -g 10001 -m 0700 /var/lib/smokestream
USER 10001:10001
ENV SMOKESTREAM_STATE_DIR=/var/lib/smokestream SMOKESTREAM_LISTEN=0.0.0.0:9464
VOLUME /var/lib/smokestream
EXPOSE 9464
ENTRYPOINT ["smokestream"]
CMD ["run"]
