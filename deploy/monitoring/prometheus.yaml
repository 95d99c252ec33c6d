# Merge this into your own prometheus.yml. The alerts expect a job whose name has snaprelay in it.
rule_files:
  - alerts.yaml

scrape_configs:
  - job_name: snaprelay
    scrape_interval: 15s
    static_configs:
      - targets: ["127.0.0.1:9090"] # admin.address; Prometheus takes this port too, unless it is given another
    # With admin.token:
    # authorization: {credentials_file: /etc/prometheus/snaprelay-token}
