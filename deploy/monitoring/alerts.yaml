groups:
  - name: snaprelay
    rules:
      - alert: SnaprelayDown
        expr: up{job=~".*snaprelay.*"} == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "The relay {{ $labels.instance }} does not answer Prometheus."
          description: It has stopped or hung, or Prometheus lacks its admin token.

      - alert: SnaprelayNotScraped
        expr: absent(up{job=~".*snaprelay.*"})
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Prometheus knows of no relay.
          description: No job with snaprelay in its name has a target.

      # The metric is NaN until a player has tried to join, and NaN is not 0.
      - alert: SnaprelayHostDown
        expr: snaprelay_host_up == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "The game host behind {{ $labels.instance }} does not answer."
          description: Check the host and upstream.address. This ends when a player next reaches the host.

      - alert: SnaprelayFull
        expr: increase(snaprelay_refusals_total{reason="full"}[5m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "The relay {{ $labels.instance }} is full, and has refused players."
          description: Raise limits.players, or add a host.

      # Any public port sees a few bad attempts. A draining relay is meant to refuse, and the other two have their own alerts.
      - alert: SnaprelayRefusingPlayers
        expr: increase(snaprelay_refusals_total{reason!~"closing|full|host_unreachable"}[5m]) > 10
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The relay {{ $labels.instance }} keeps refusing players: {{ $labels.reason }}."
          description: The relay's own dashboard names the config key behind each reason.

      - alert: SnaprelaySaturated
        expr: rate(snaprelay_saturated_rounds_total[5m]) / rate(snaprelay_rounds_total[5m]) > 0.5
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "On {{ $labels.instance }}, {{ $value | humanizePercentage }} of snapshots do not fit the players' bandwidth."
          description: Raise shaping.rate if their links allow it, or send less, as with a smaller radius.

      - alert: SnaprelayQueuesFilling
        expr: snaprelay_queued_bytes / snaprelay_queue_limit_bytes > 0.4
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Waiting messages on {{ $labels.instance }} take {{ $value | humanizePercentage }} of limits.total_queue_bytes."
          description: Players take in less than the host sends. At the limit, whoever holds most is disconnected.

      - alert: SnaprelayQueueOverflowed
        expr: increase(snaprelay_leaves_total{reason=~"queue_bytes|total_queue_bytes"}[5m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "The relay {{ $labels.instance }} has disconnected players at limits.{{ $labels.reason }}."
          description: Raise that limit if there is memory for it, or have the host send less at once.

      # 512 MiB is the limit in the Kubernetes manifests. Put your own here.
      - alert: SnaprelayMemoryHigh
        expr: process_resident_memory_bytes{job=~".*snaprelay.*"} > 0.9 * 512 * 1024 * 1024
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "The relay {{ $labels.instance }} uses {{ $value | humanize1024 }}B of memory."
          description: Lower limits.total_queue_bytes or limits.players, or allow it more memory.
