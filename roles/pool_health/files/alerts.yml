---
# Example Prometheus rules for pool_health_metrics_file, for a health.yml that runs each hour.
groups:
  - name: poolnet-health
    rules:
      - alert: PoolFault
        expr: poolnet_health_finding_hosts{severity=~"warning|critical"} > 0
        annotations:
          summary: "{{ $labels.id }} on {{ $value }} hosts; pool-health.html has the fix."
      - alert: PoolNotFullyChecked
        expr: poolnet_health_verdict{status="unknown"} == 1
        for: 3h
        labels:
          severity: warning
        annotations:
          summary: "Health finds no fault, but cannot check everything."
      - alert: PoolHeadroomLow
        expr: poolnet_health_headroom_jobs < 0.25 * poolnet_health_running_jobs
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.host }} has room for only {{ $value }} more jobs."
      - alert: PoolHealthStale
        expr: time() - poolnet_health_checked_timestamp_seconds > 3 * 3600
        labels:
          severity: warning
        annotations:
          summary: "health.yml has written no metrics for three hours."
      - alert: PoolHealthMissing
        expr: absent(poolnet_health_checked_timestamp_seconds)
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "There are no metrics from health.yml."
      - alert: PoolCredentialExpiring
        expr: poolnet_health_credential_expiry_timestamp_seconds - time() < 14 * 86400
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.file }} on {{ $labels.host }} expires within 14 days, or has expired."
