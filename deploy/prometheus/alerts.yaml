groups:
  - name: podcause
    interval: 15s
    rules:
      # max, because two watchers overlap during their own rollout.
      - alert: PodcauseError
        expr: max by (cause, namespace) (podcause_incidents{severity="error"}) > 0
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.cause }} in namespace {{ $labels.namespace }}"
          description: "To see the evidence and the fix, run: kubectl podcause -n {{ $labels.namespace }}"
      - alert: PodcauseWarning
        expr: max by (cause, namespace) (podcause_incidents{severity="warning"}) > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.cause }} in namespace {{ $labels.namespace }}"
          description: "To see the evidence and the fix, run: kubectl podcause -n {{ $labels.namespace }}"
      - alert: PodcauseBlind
        expr: absent(podcause_ready == 1)
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: podcause is down or cannot watch the cluster, so it may miss problems
          description: "To see why, run: kubectl -n podcause logs deployment/podcause"
