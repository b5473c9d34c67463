# Expects the instances to be scraped as the job "smokestream". docs/service.md explains each.
groups:
  - name: smokestream
    rules:
      - alert: SmokestreamDown
        expr: absent(up{job="smokestream"} == 1)
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: No instance answers. The last line of its log says why it stopped.

      - alert: SmokestreamInstanceDown
        expr: up{job="smokestream"} == 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} does not answer."

      - alert: SmokestreamNotReady
        expr: smokestream_ready == 0
        for: 15m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.instance }} is not serving. Check that it reaches Kafka."

      - alert: SmokestreamStalled
        expr: >-
          sum by (instance, role) (smokestream_lag_offsets) > 100
          and sum by (instance, role) (rate(smokestream_records_read_total[5m])) == 0
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: "The {{ $labels.role }} on {{ $labels.instance }} has input but commits none."

      - alert: SmokestreamPartitionStalled
        expr: smokestream_stalled_seconds > 300
        labels:
          severity: critical
        annotations:
          summary: >-
            The {{ $labels.role }} cannot read on in partition {{ $labels.partition }}.
            Look for a producer with a transaction left open.

      - alert: SmokestreamFallingBehind
        expr: >-
          sum by (role) (smokestream_lag_offsets) > 100000
          and sum by (role) (deriv(smokestream_lag_offsets[15m])) > 0
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: "The {{ $labels.role }} lag keeps growing. Add instances."

      - alert: SmokestreamDeadLetters
        expr: sum(increase(smokestream_dead_letters_total[15m])) > 0
        labels:
          severity: warning
        annotations:
          summary: Some messages were not valid notes. The dead-letters topic gives the reasons.

      - alert: SmokestreamRestoreStuck
        expr: >-
          sum by (instance) (smokestream_restore_remaining_offsets) > 0
          and sum by (instance) (rate(smokestream_restored_records_total[5m])) == 0
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: "The restore on {{ $labels.instance }} makes no progress."

      - alert: SmokestreamSlowCommits
        expr: >-
          histogram_quantile(0.9,
            sum by (le, role) (rate(smokestream_commit_duration_seconds_bucket[10m]))) > 2
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "Commits of the {{ $labels.role }} take over 2 s. Check the brokers."
