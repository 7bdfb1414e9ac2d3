# Scrape all of one Surehook's processes under one job whose name contains "surehook".
# Each alert has a section of the same name in docs/runbook.md.
groups:
  - name: surehook-delivery
    rules:
      - alert: SurehookDeliveriesLate
        # waiting_for="surehook" excludes waits for an endpoint's own rate or concurrency limit.
        expr: max by (job) (surehook_oldest_due_seconds{waiting_for="surehook"}) > 300
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: A due delivery has waited {{ $value | humanizeDuration }} for Surehook.
          runbook: docs/runbook.md#surehookdeliverieslate

      - alert: SurehookRequestsFailing
        # By route, so that successful reads do not hide failing sends.
        expr: |
          sum by (job, route) (increase(surehook_http_requests_total{status=~"5.."}[5m]))
            > 0.05 * sum by (job, route) (increase(surehook_http_requests_total[5m]))
          and sum by (job, route) (increase(surehook_http_requests_total{status=~"5.."}[5m])) >= 3
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: About {{ $value | printf "%.0f" }} requests to {{ $labels.route }} have failed with a 5xx in 5 minutes.
          runbook: docs/runbook.md#surehookrequestsfailing

      - alert: SurehookWorkerFailing
        expr: sum by (job, instance, operation) (increase(surehook_worker_errors_total[2m])) > 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} keeps failing to {{ $labels.operation }} deliveries."
          runbook: docs/runbook.md#surehookworkerfailing

      - alert: SurehookTasksStalled
        expr: max by (job, reason) (surehook_stalled_tasks) > 0
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: "{{ $value }} background tasks are {{ $labels.reason }}."
          runbook: docs/runbook.md#surehooktasksstalled

      - alert: SurehookPeriodicJobFailing
        expr: max by (job, name) (surehook_periodic_job_failures) >= 3
        for: 1h
        labels: { severity: warning }
        annotations:
          summary: The periodic job "{{ $labels.name }}" has failed {{ $value }} times in a row.
          runbook: docs/runbook.md#surehookperiodicjobfailing

      - alert: SurehookDeadLettersGrowing
        expr: sum by (job) (increase(surehook_deliveries_total{outcome="failed"}[15m])) > 10
        labels: { severity: warning }
        annotations:
          summary: About {{ $value | printf "%.0f" }} deliveries have given up in 15 minutes.
          runbook: docs/runbook.md#surehookdeadlettersgrowing

      - alert: SurehookEndpointsDisabled
        expr: sum by (job, reason) (increase(surehook_endpoint_disablings_total[15m])) > 0
        labels: { severity: warning }
        annotations:
          summary: Surehook has disabled about {{ $value | printf "%.0f" }} endpoints as {{ $labels.reason }} in 15 minutes.
          runbook: docs/runbook.md#surehookendpointsdisabled

      - alert: SurehookAttemptsFailingInternally
        expr: sum by (job, instance) (increase(surehook_attempts_total{outcome="internal"}[2m])) > 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} cannot make some of its attempts, through no fault of the endpoints."
          runbook: docs/runbook.md#surehookattemptsfailinginternally

      - alert: SurehookSignatureFailuresSpiking
        # Over 20 in five minutes, unless that is within three times the usual rate.
        expr: |
          sum by (job) (increase(surehook_inbound_signature_failures_total[5m])) > 20
          unless
          sum by (job) (rate(surehook_inbound_signature_failures_total[5m]))
            <= 3 * sum by (job) (rate(surehook_inbound_signature_failures_total[6h] offset 10m))
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: About {{ $value | printf "%.0f" }} inbound webhooks have failed verification in 5 minutes.
          runbook: docs/runbook.md#surehooksignaturefailuresspiking

      - alert: SurehookInboundTooLarge
        # Every retry is rejected too, so a single rejection is a lost event.
        expr: sum by (job) (increase(surehook_inbound_too_large_total[1h])) > 0
        labels: { severity: warning }
        annotations:
          summary: About {{ $value | printf "%.0f" }} inbound webhooks were rejected for their size in the last hour.
          runbook: docs/runbook.md#surehookinboundtoolarge

  - name: surehook-processes
    rules:
      - alert: SurehookPostgresUnreachable
        expr: surehook_store_up{store="postgres"} == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} cannot write to Postgres, and can neither accept nor deliver."
          runbook: docs/runbook.md#surehookpostgresunreachable

      - alert: SurehookRedisUnreachable
        expr: surehook_store_up{store="redis"} == 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} cannot reach Redis. Deliveries go on, a little late."
          runbook: docs/runbook.md#surehookredisunreachable

      - alert: SurehookNoWorkers
        expr: max by (job) (surehook_workers) == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: No worker is running, so nothing is being delivered.
          runbook: docs/runbook.md#surehooknoworkers

      - alert: SurehookNotScraped
        expr: up{job=~".*surehook.*"} == 0 or absent(surehook_store_up)
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: Prometheus gets no metrics from {{ or $labels.instance "any Surehook process" }}.
          runbook: docs/runbook.md#surehooknotscraped

  - name: surehook-outbox
    rules:
      - alert: SurehookRelayLagging
        expr: max by (job) (surehook_relay_lag_seconds) > 60
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: A row has waited {{ $value | humanizeDuration }} in the outbox.
          runbook: docs/runbook.md#surehookrelaylagging

      - alert: SurehookRelayRowsSetAside
        expr: max by (job) (surehook_relay_set_aside_rows) > 0
        labels: { severity: warning }
        annotations:
          summary: "{{ $value }} rows of the outbox were rejected, and will not be sent until they are corrected."
          runbook: docs/runbook.md#surehookrelayrowssetaside

      - alert: SurehookReconciliationMismatch
        expr: surehook_reconcile_mismatches > 0
        labels: { severity: warning }
        annotations:
          summary: The last reconciliation found {{ $value }} mismatches of the kind {{ $labels.kind }}.
          runbook: docs/runbook.md#surehookreconciliationmismatch

      - alert: SurehookReconciliationStale
        expr: time() - surehook_reconcile_last_run_timestamp_seconds > 26 * 3600
        labels: { severity: warning }
        annotations:
          summary: No reconciliation has finished for {{ $value | humanizeDuration }}.
          runbook: docs/runbook.md#surehookreconciliationstale
