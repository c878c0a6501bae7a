---
# Example Prometheus rules for the metrics in POOLNET_SHARED_PORT_METRICS_FILE.
groups:
  - name: poolnet-shared-port
    rules:
      - alert: SharedPortEndpointBusy
        expr: poolnet_shared_port_waiting > 0
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: "Clients keep waiting for the {{ $labels.kind }} on {{ $labels.instance }}."
      - alert: SharedPortLosingClients
        expr: >-
          increase(poolnet_shared_port_refused_total[10m])
          + increase(poolnet_shared_port_expired_total[10m]) > 0
        labels:
          severity: critical
        annotations:
          summary: "Clients of the {{ $labels.kind }} on {{ $labels.instance }} were turned away."
      - alert: SharedPortOutOfDescriptors
        expr: increase(poolnet_shared_port_shed_total[10m]) > 0
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} closed idle connections to free descriptors."
      - alert: SharedPortCrashed
        expr: increase(poolnet_shared_port_crashes_total[1h]) > 0
        labels:
          severity: warning
        annotations:
          summary: "The process for handoffs died on {{ $labels.instance }}; see SharedPortLog."
      - alert: SharedPortOnStock
        expr: poolnet_shared_port_serving == 0
        for: 5m
        labels:
          severity: info
        annotations:
          summary: "The stock daemon took over on {{ $labels.instance }}; see SharedPortLog."
      - alert: SharedPortMetricsStale
        expr: >-
          time() - poolnet_shared_port_updated_timestamp_seconds > 120
          and poolnet_shared_port_serving == 1
        labels:
          severity: warning
        annotations:
          summary: "The daemon on {{ $labels.instance }} has died, or cannot write its metrics."
