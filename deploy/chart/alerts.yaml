# A Prometheus rule file. The chart wraps it in a PrometheusRule. Every replica reports the same findings, hence max.
groups:
  - name: planedeck
    rules:
      - alert: PlanedeckOperatorNotRunning
        expr: max(planedeck_findings_by_code{code="OperatorNotRunning"}) > 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: kplane's operator has stopped. Every shared kubeconfig ends within 24 hours.
          runbook_url: docs/reference/alerts.md#planedeckoperatornotrunning
      - alert: PlanedeckCriticalFindings
        expr: max(planedeck_findings{severity="critical"}) - max(planedeck_findings_by_code{code="OperatorNotRunning"}) > 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: A tenant's data is exposed or at risk.
          runbook_url: docs/reference/alerts.md#planedeckcriticalfindings
      - alert: PlanedeckDown
        expr: absent(planedeck_leader)
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: No replica of Planedeck answers, so the webhook refuses writes to control planes.
          runbook_url: docs/reference/alerts.md#planedeckdown
      - alert: PlanedeckWebhookFailing
        expr: sum(rate(planedeck_admission_reviews_total{result=~"Unavailable|Internal"}[5m])) > 0
        for: 10m
        labels: { severity: critical }
        annotations:
          summary: The webhook refuses writes because it cannot check them.
          runbook_url: docs/reference/alerts.md#planedeckwebhookfailing
      - alert: PlanedeckNoLeader
        expr: max(planedeck_leader) == 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: No replica leads, so quotas, members, expiry and snapshots stand still.
          runbook_url: docs/reference/alerts.md#planedecknoleader
      - alert: PlanedeckCacheStale
        expr: max(planedeck_cache_stale) == 1
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: A replica cannot watch the API server.
          runbook_url: docs/reference/alerts.md#planedeckcachestale
      - alert: PlanedeckMigrationUnfinished
        expr: max(planedeck_unfinished_migrations) > 0
        for: 1h
        labels: { severity: warning }
        annotations:
          summary: A migration or a move has not ended.
          runbook_url: docs/reference/alerts.md#planedeckmigrationunfinished
      - alert: PlanedeckOrganisationStalled
        expr: max(planedeck_stalled_organisations) > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: An Organisation object cannot be applied.
          runbook_url: docs/reference/alerts.md#planedeckorganisationstalled
      - alert: PlanedeckSnapshotsBehind
        expr: sum(max by (reason) (planedeck_snapshots_behind)) > 0
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: The scheduled snapshots of a control plane are overdue or failing.
          runbook_url: docs/reference/alerts.md#planedecksnapshotsbehind
