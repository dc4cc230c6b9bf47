# promtool's test of the alerts that take too long to wait for.
rule_files: [../../../deploy/prometheus/alerts.yaml]
tests:
  - interval: 1m
    input_series:
      - series: podcause_ready
        values: 1x10 0x10 1x10 stale
      - series: podcause_incidents{cause="evicted", namespace="shop", severity="warning"}
        values: 1x20
    promql_expr_test:
      - {eval_time: 10m, expr: 'count(ALERTS{alertstate="firing"})', exp_samples: []}
      - eval_time: 17m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples:
          - {labels: '{alertname="PodcauseBlind"}', value: 1}
          - {labels: '{alertname="PodcauseWarning"}', value: 1}
      - {eval_time: 30m, expr: 'count(ALERTS{alertstate="firing"})', exp_samples: []}
      - eval_time: 40m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples:
          - {labels: '{alertname="PodcauseBlind"}', value: 1}
