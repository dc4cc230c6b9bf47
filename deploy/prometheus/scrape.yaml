rule_files: [alerts.yaml]
scrape_configs:
  - job_name: podcause
    # The namespace label is an incident's, and must not give way to the watcher's own.
    honor_labels: true
    scrape_interval: 15s
    static_configs:
      - targets: ["podcause.podcause.svc:8080"]
