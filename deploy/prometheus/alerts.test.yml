# promtool test rules deploy/prometheus/alerts.test.yml
rule_files: [alerts.yml]

tests:
  - name: an idle, healthy service raises nothing
    interval: 1m
    input_series:
      - { series: 'up{job="smokestream", instance="a"}', values: 1x60 }
      - { series: 'smokestream_ready{instance="a"}', values: 1x60 }
      - { series: 'smokestream_lag_offsets{instance="a", role="labeller"}', values: 0x60 }
      - { series: 'smokestream_stalled_seconds{instance="a", role="labeller"}', values: 0x60 }
      - { series: 'smokestream_records_read_total{instance="a", role="labeller"}', values: 9x60 }
      - { series: 'smokestream_dead_letters_total{instance="a"}', values: 3x60 }
      - { series: 'smokestream_restore_remaining_offsets{instance="a"}', values: 0x60 }
      - { series: 'smokestream_restored_records_total{instance="a"}', values: 9x60 }
    promql_expr_test:
      - { expr: ALERTS, eval_time: 1h, exp_samples: [] }

  - name: each alert fires on its symptom
    interval: 1m
    input_series:
      - { series: 'up{job="smokestream", instance="a"}', values: 0x60 }
      - { series: 'smokestream_ready{instance="a"}', values: 0x60 }
      - { series: 'smokestream_lag_offsets{instance="a", role="labeller"}', values: 0+9000x60 }
      - { series: 'smokestream_stalled_seconds{instance="a", role="labeller"}', values: 0+60x60 }
      - { series: 'smokestream_records_read_total{instance="a", role="labeller"}', values: 9x60 }
      - { series: 'smokestream_dead_letters_total{instance="a"}', values: 0+1x60 }
      - { series: 'smokestream_restore_remaining_offsets{instance="a"}', values: 5x60 }
      - { series: 'smokestream_restored_records_total{instance="a"}', values: 9x60 }
      - { series: 'smokestream_commit_duration_seconds_bucket{le="2.048"}', values: 0x60 }
      - { series: 'smokestream_commit_duration_seconds_bucket{le="4.096"}', values: 0+5x60 }
      - { series: 'smokestream_commit_duration_seconds_bucket{le="+Inf"}', values: 0+5x60 }
    promql_expr_test:
      - expr: count(count by (alertname) (ALERTS{alertstate="firing"}))
        eval_time: 1h
        exp_samples: [{ labels: "{}", value: 9 }]
