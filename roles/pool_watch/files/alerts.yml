---
# Example Prometheus rules for pool_watch_metrics_file.
groups:
  - name: poolnet-watch
    rules:
      - alert: PoolnetFault
        expr: poolnet_watch_finding{id!~"need_unmet|path_lossy|path_slow"} == 1
        annotations:
          summary: "{{ $labels.id }} on {{ $labels.host }}. Run poolnet-health there for the fix."
      # One service, or one link, is felt by many hosts, so these three are counted over the pool.
      - alert: PoolnetNeedUnmet
        expr: count(poolnet_watch_finding{id="need_unmet"} == 1)
        labels:
          severity: critical
        annotations:
          summary: "{{ $value }} workers lack what jobs need. poolnet-health pool says whose fault it is."
      - alert: PoolnetPathPoor
        expr: count by (id) (poolnet_watch_finding{id=~"path_lossy|path_slow"} == 1)
        labels:
          severity: warning
        annotations:
          summary: "{{ $value }} hosts see {{ $labels.id }}. poolnet-health pool has the figures."
      - alert: PoolnetWorkersClosed
        expr: >-
          count by (to) (time() - poolnet_watch_closed_since_timestamp_seconds > 120
          and on (host) poolnet_watch_finding)
        labels:
          severity: warning
        annotations:
          summary: "{{ $value }} workers have been closed to {{ $labels.to }} for two minutes."
      - alert: PoolnetFaultIsOver
        expr: >-
          time() - poolnet_watch_incident_last_seen_timestamp_seconds{severity!="info"} < 3600
          unless on (host, id) poolnet_watch_finding
        labels:
          severity: info
        annotations:
          summary: "{{ $labels.host }} had {{ $labels.id }} within the hour. See poolnet-health pool."
      - alert: PoolnetJobsLost
        expr: increase(poolnet_watch_jobs_lost_total[1h]) > 0
        labels:
          severity: warning
        annotations:
          summary: "Jobs of {{ $labels.host }} lost their workers, and have to start again."
      - alert: PoolnetWatcherQuiet
        expr: time() - poolnet_watch_timestamp_seconds > 180
        labels:
          severity: warning
        annotations:
          summary: "Nobody watches {{ $labels.host }}. See systemctl status poolnet-watch there."
      - alert: PoolnetWatcherHampered
        expr: poolnet_watch_able == 0
        labels:
          severity: warning
        annotations:
          summary: "The watcher on {{ $labels.host }} cannot {{ $labels.to }}. Its journal says why."
      - alert: PoolnetCredentialExpiring
        expr: poolnet_watch_credential_expiry_timestamp_seconds - time() < 14 * 86400
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.file }} on {{ $labels.host }} expires within 14 days, or has expired."
