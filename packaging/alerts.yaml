# Example Prometheus rules for simmer's agent. They suit the default schedule of a run
# every 30 minutes: for a nightly one, lengthen the time in SimmerNotConverging.
groups:
  - name: simmer
    rules:
      - alert: SimmerAgentDown
        # The first half is for the listener, scraped as the job "simmer". The second is
        # for the textfile, which a killed agent leaves saying that it is up.
        expr: >-
          up{job="simmer"} == 0 or simmer_agent_up == 0
          or (simmer_next_run_timestamp_seconds < time() - 600 and simmer_running_since_timestamp_seconds == 0)
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "The agent on {{ $labels.instance }} is not running."
      - alert: SimmerRunOverdue
        expr: simmer_check_failed{reason="overdue"} == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "A run on {{ $labels.instance }} should have begun by now."
      - alert: SimmerNeverRan
        expr: simmer_check_failed{reason="no_run"} == 1
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "The agent on {{ $labels.instance }} has made no run."
      - alert: SimmerLastRunFailed
        expr: simmer_check_failed{reason="run_failed"} == 1
        for: 45m
        labels: {severity: warning}
        annotations:
          summary: "The last run on {{ $labels.instance }} failed; see simmer status."
      - alert: SimmerRunsFailing
        expr: simmer_consecutive_failures >= 3
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value }} runs in a row have failed on {{ $labels.instance }}; see simmer status."
      - alert: SimmerNotConverging
        expr: time() - simmer_last_success_timestamp_seconds > 3 * 3600 and simmer_paused == 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "No run has succeeded on {{ $labels.instance }} for three hours."
      - alert: SimmerRunStuck
        expr: simmer_running_since_timestamp_seconds > 0 and time() - simmer_running_since_timestamp_seconds > 2 * 3600
        labels: {severity: warning}
        annotations:
          summary: "A run on {{ $labels.instance }} has lasted over two hours."
      - alert: SimmerUnhealthy
        expr: simmer_unhealthy == 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "A health check fails on {{ $labels.instance }}; see simmer status."
      - alert: SimmerRevisionBroken
        expr: simmer_source_stale == 1 and simmer_source_down == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot use the newest revision, and is on its last good one."
      - alert: SimmerSourceDown
        expr: simmer_source_down == 1
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot reach its source, and is on its last good revision."
      - alert: SimmerConfigRefused
        expr: simmer_config_refused == 1
        labels: {severity: critical}
        annotations:
          summary: "The agent on {{ $labels.instance }} refused its new settings, and may not start again."
      - alert: SimmerFight
        expr: max_over_time(simmer_fought_resources[10m]) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Another program on {{ $labels.instance }} keeps changing something that simmer manages."
      - alert: SimmerDrift
        expr: simmer_drifted_resources > 0 and simmer_paused == 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} resources on {{ $labels.instance }} have drifted and are not repaired."
      - alert: SimmerPauseForgotten
        expr: simmer_paused == 1
        for: 24h
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has been paused for a day."
      - alert: SimmerWatchDegraded
        expr: simmer_watch_degraded == 1
        for: 1h
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.instance }} cannot watch everything for drift; see simmer status."
      - alert: SimmerReportsLost
        expr: increase(simmer_report_failures_total[2h]) >= 3
        labels: {severity: info}
        annotations:
          summary: "The report hook of {{ $labels.instance }} keeps failing."
      - alert: SimmerFleetDown
        expr: simmer_fleet_down == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot reach its fleet, so its throttled actions wait."
      - alert: SimmerSlotKept
        expr: simmer_throttles_held > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has kept a throttle's slot, and other nodes may be waiting for it."
