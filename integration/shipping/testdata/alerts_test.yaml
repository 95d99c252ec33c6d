# For promtool test rules. Each alert has a relay that raises it, and near misses that do not.
rule_files: [../../../deploy/monitoring/alerts.yaml]
evaluation_interval: 1m

tests:
  - name: a relay that stays down, and not one that restarts or another job
    interval: 1m
    input_series:
      - {series: 'up{job="games/snaprelay", instance="dead"}', values: 1 1 0 0 0}
      - {series: 'up{job="snaprelay", instance="restarted"}', values: 1 1 1 0 1}
      - {series: 'up{job="node", instance="other"}', values: 0x4}
    alert_rule_test:
      - {alertname: SnaprelayDown, eval_time: 2m}
      - alertname: SnaprelayDown
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: critical, job: games/snaprelay, instance: dead}
            exp_annotations:
              summary: The relay dead does not answer Prometheus.
              description: It has stopped or hung, or Prometheus lacks its admin token.

  - name: the last target goes
    interval: 1m
    input_series:
      - {series: 'up{job="snaprelay", instance="gone"}', values: 1x15 stale}
    alert_rule_test:
      - {alertname: SnaprelayNotScraped, eval_time: 20m}
      - alertname: SnaprelayNotScraped
        eval_time: 27m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: Prometheus knows of no relay.
              description: No job with snaprelay in its name has a target.

  - name: a dead host, and not one that nobody has tried
    interval: 1m
    input_series:
      - {series: 'snaprelay_host_up{instance="dead"}', values: 1 0 0 0 1}
      - {series: 'snaprelay_host_up{instance="untried"}', values: NaN NaN NaN NaN NaN}
      - {series: 'snaprelay_host_up{instance="restarted"}', values: 1 1 0 1 1}
    alert_rule_test:
      - alertname: SnaprelayHostDown
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: critical, instance: dead}
            exp_annotations:
              summary: The game host behind dead does not answer.
              description: Check the host and upstream.address. This ends when a player next reaches the host.
      - {alertname: SnaprelayHostDown, eval_time: 4m}

  - name: one player too many, a stream of refusals, and not a burst, a trickle or a drain
    interval: 1m
    input_series:
      - {series: 'snaprelay_refusals_total{instance="a", reason="full"}', values: 0x4 1x20}
      - {series: 'snaprelay_refusals_total{instance="restarted", reason="full"}', values: 7x4 0x20}
      - {series: 'snaprelay_refusals_total{instance="a", reason="stock_client"}', values: 0+5x25}
      - {series: 'snaprelay_refusals_total{instance="a", reason="connection_rate"}', values: 0x16 500x8}
      - {series: 'snaprelay_refusals_total{instance="a", reason="handshake"}', values: 0+1x25}
      - {series: 'snaprelay_refusals_total{instance="a", reason="closing"}', values: 0+50x25}
    alert_rule_test:
      - alertname: SnaprelayFull
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, reason: full}
            exp_annotations:
              summary: The relay a is full, and has refused players.
              description: Raise limits.players, or add a host.
      - {alertname: SnaprelayFull, eval_time: 12m}
      - alertname: SnaprelayRefusingPlayers
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, reason: stock_client}
            exp_annotations:
              summary: "The relay a keeps refusing players: stock_client."
              description: The relay's own dashboard names the config key behind each reason.

  - name: lasting saturation, and not some, or a relay without players
    interval: 1m
    input_series:
      - {series: 'snaprelay_rounds_total{instance="narrow"}', values: 0+1000x20}
      - {series: 'snaprelay_saturated_rounds_total{instance="narrow"}', values: 0+750x20}
      - {series: 'snaprelay_rounds_total{instance="busy"}', values: 0+1000x20}
      - {series: 'snaprelay_saturated_rounds_total{instance="busy"}', values: 0+400x20}
      - {series: 'snaprelay_rounds_total{instance="idle"}', values: 9x20}
      - {series: 'snaprelay_saturated_rounds_total{instance="idle"}', values: 9x20}
    alert_rule_test:
      - {alertname: SnaprelaySaturated, eval_time: 10m}
      - alertname: SnaprelaySaturated
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, instance: narrow}
            exp_annotations:
              summary: On narrow, 75% of snapshots do not fit the players' bandwidth.
              description: Raise shaping.rate if their links allow it, or send less, as with a smaller radius.

  - name: queues that stay high or overflow, and not a download that ends or players who leave
    interval: 1m
    input_series:
      - {series: 'snaprelay_queued_bytes{instance="slow"}', values: 50x10}
      - {series: 'snaprelay_queue_limit_bytes{instance="slow"}', values: 100x10}
      - {series: 'snaprelay_queued_bytes{instance="download"}', values: 0x5 90x4}
      - {series: 'snaprelay_queue_limit_bytes{instance="download"}', values: 100x10}
      - {series: 'snaprelay_leaves_total{instance="slow", reason="total_queue_bytes"}', values: 0x6 2x3}
      - {series: 'snaprelay_leaves_total{instance="slow", reason="left"}', values: 0+9x10}
    alert_rule_test:
      - alertname: SnaprelayQueuesFilling
        eval_time: 9m
        exp_alerts:
          - exp_labels: {severity: warning, instance: slow}
            exp_annotations:
              summary: Waiting messages on slow take 50% of limits.total_queue_bytes.
              description: Players take in less than the host sends. At the limit, whoever holds most is disconnected.
      - {alertname: SnaprelayQueueOverflowed, eval_time: 6m}
      - alertname: SnaprelayQueueOverflowed
        eval_time: 9m
        exp_alerts:
          - exp_labels: {severity: warning, instance: slow, reason: total_queue_bytes}
            exp_annotations:
              summary: The relay slow has disconnected players at limits.total_queue_bytes.
              description: Raise that limit if there is memory for it, or have the host send less at once.

  - name: a large relay, and not another large process
    interval: 1m
    input_series:
      - {series: 'process_resident_memory_bytes{job="snaprelay", instance="large"}', values: 503316480x5}
      - {series: 'process_resident_memory_bytes{job="snaprelay", instance="usual"}', values: 400000000x5}
      - {series: 'process_resident_memory_bytes{job="database", instance="other"}', values: 9000000000x5}
    alert_rule_test:
      - alertname: SnaprelayMemoryHigh
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: warning, job: snaprelay, instance: large}
            exp_annotations:
              summary: The relay large uses 480MiB of memory.
              description: Lower limits.total_queue_bytes or limits.players, or allow it more memory.
