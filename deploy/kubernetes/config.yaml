apiVersion: v1
kind: ConfigMap
metadata:
  name: smokestream
data:
  smokestream.toml: |
    brokers = "kafka-1.example.org:9093,kafka-2.example.org:9093"
    notes-topic = "notes"
    prefix = "smokestream"

    [kafka]
    "security.protocol" = "sasl_ssl"
    "sasl.mechanism" = "SCRAM-SHA-512"
    "sasl.username" = "smokestream"
    "ssl.ca.location" = "/etc/kafka/ca.pem"

    [run]
    log-format = "json"
    listen = "0.0.0.0:9464"
    connect-timeout = "1m"
