# One Kafka broker and the service, for trying smokestream out: docker compose up --build
# Nothing here is encrypted or authenticated, so ports are published on loopback only.
name: smokestream

services:
  kafka:
    image: apache/kafka:4.1.2
    ports:
      - 127.0.0.1:9092:9092
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: HOST://:9092,CONTROLLER://:9093,NETWORK://:19092
      KAFKA_ADVERTISED_LISTENERS: HOST://127.0.0.1:9092,NETWORK://kafka:19092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: HOST:PLAINTEXT,CONTROLLER:PLAINTEXT,NETWORK:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: NETWORK
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      # Kafka's own topics want three replicas by default, and there is one broker.
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
    volumes:
      - kafka:/var/lib/kafka/data
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-cluster.sh, cluster-id, --bootstrap-server, "kafka:19092"]
      interval: 30s
      timeout: 20s
      start_period: 60s

  # The service never creates the notes topic, which in a hospital belongs to someone else.
  # Kafka's own limit of 1 MB a message is raised, so that the longest note fits.
  notes-topic:
    image: apache/kafka:4.1.2
    command: >-
      /opt/kafka/bin/kafka-topics.sh --bootstrap-server kafka:19092
      --create --if-not-exists --topic notes --partitions 6 --config max.message.bytes=16777216
    depends_on:
      kafka:
        condition: service_healthy

  smokestream:
    build:
      context: .
      dockerfile: deploy/Dockerfile
    environment:
      SMOKESTREAM_BROKERS: kafka:19092
    ports:
      - 127.0.0.1:9464:9464
    volumes:
      - state:/var/lib/smokestream
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    restart: unless-stopped
    stop_grace_period: 30s
    depends_on:
      notes-topic:
        condition: service_completed_successfully

volumes:
  kafka:
  state:
