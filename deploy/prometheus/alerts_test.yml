# promtool test rules alerts_test.yml
# A check without exp_alerts expects no alert.
rule_files: [alerts.yml]
evaluation_interval: 1m

tests:
  - name: only a sustained wait for Surehook itself fires
    interval: 1m
    input_series:
      - { series: 'surehook_oldest_due_seconds{job="surehook",instance="a",waiting_for="endpoint"}', values: 90000x20 }
      - { series: 'surehook_oldest_due_seconds{job="surehook",instance="a",waiting_for="surehook"}', values: 0 4000 0x18 }
      - { series: 'surehook_oldest_due_seconds{job="surehook",instance="b",waiting_for="surehook"}', values: 0+60x20 }
    alert_rule_test:
      - { eval_time: 1m, alertname: SurehookDeliveriesLate }
      - { eval_time: 6m, alertname: SurehookDeliveriesLate }
      - eval_time: 7m
        alertname: SurehookDeliveriesLate
        exp_alerts:
          - exp_labels: { job: surehook, severity: critical }
            exp_annotations:
              summary: A due delivery has waited 7m 0s for Surehook.
              runbook: docs/runbook.md#surehookdeliverieslate

  - name: failing sends fire among many successful reads, and a low error rate or a single error does not
    interval: 1m
    input_series:
      - { series: 'surehook_http_requests_total{job="surehook",instance="a",route="read",status="200"}', values: 0+10000x40 }
      - { series: 'surehook_http_requests_total{job="surehook",instance="a",route="read",status="503"}', values: 0+100x40 }
      - { series: 'surehook_http_requests_total{job="surehook",instance="a",route="rare",status="500"}', values: 0 1x39 }
      - { series: 'surehook_http_requests_total{job="surehook",instance="a",route="send",status="202"}', values: 0+10x10 100x9 110+10x19 }
      - { series: 'surehook_http_requests_total{job="surehook",instance="a",route="send",status="429"}', values: 0+10x40 }
      - { series: 'surehook_http_requests_total{job="surehook",instance="a",route="send",status="503"}', values: 0x10 10+10x9 100x19 }
    alert_rule_test:
      - { eval_time: 4m, alertname: SurehookRequestsFailing }
      - eval_time: 16m
        alertname: SurehookRequestsFailing
        exp_alerts:
          - exp_labels: { job: surehook, severity: critical, route: send }
            exp_annotations:
              summary: About 50 requests to send have failed with a 5xx in 5 minutes.
              runbook: docs/runbook.md#surehookrequestsfailing
      - { eval_time: 30m, alertname: SurehookRequestsFailing }

  - name: a worker's persistent errors fire, and a burst does not
    interval: 1m
    input_series:
      - { series: 'surehook_worker_errors_total{job="surehook",instance="a",operation="claim"}', values: 0 40x12 280+240x16 }
    alert_rule_test:
      - { eval_time: 6m, alertname: SurehookWorkerFailing }
      - eval_time: 22m
        alertname: SurehookWorkerFailing
        exp_alerts:
          - exp_labels: { job: surehook, severity: critical, instance: a, operation: claim }
            exp_annotations:
              summary: a keeps failing to claim deliveries.
              runbook: docs/runbook.md#surehookworkerfailing

  - name: a task that keeps failing fires once for all processes
    interval: 1m
    input_series:
      - { series: 'surehook_stalled_tasks{job="surehook",instance="a",reason="failing"}', values: 0 1 0 2x10 }
      - { series: 'surehook_stalled_tasks{job="surehook",instance="b",reason="failing"}', values: 0 1 0 2x10 }
      - { series: 'surehook_stalled_tasks{job="surehook",instance="a",reason="overdue"}', values: 0x13 }
    alert_rule_test:
      - { eval_time: 3m, alertname: SurehookTasksStalled }
      - eval_time: 6m
        alertname: SurehookTasksStalled
        exp_alerts:
          - exp_labels: { job: surehook, severity: warning, reason: failing }
            exp_annotations:
              summary: 2 background tasks are failing.
              runbook: docs/runbook.md#surehooktasksstalled

  - name: a periodic job fires after an hour of failures, and one failed hourly run does not
    interval: 1m
    input_series:
      - { series: 'surehook_periodic_job_failures{job="surehook",instance="a",name="delete expired messages"}', values: 1x70 }
      - { series: 'surehook_periodic_job_failures{job="surehook",instance="a",name="erase expired payloads"}', values: 0+1x70 }
    alert_rule_test:
      - { eval_time: 60m, alertname: SurehookPeriodicJobFailing }
      - eval_time: 65m
        alertname: SurehookPeriodicJobFailing
        exp_alerts:
          - exp_labels: { job: surehook, severity: warning, name: erase expired payloads }
            exp_annotations:
              summary: The periodic job "erase expired payloads" has failed 65 times in a row.
              runbook: docs/runbook.md#surehookperiodicjobfailing

  - name: dead letters add up across processes, reasons and restarts
    interval: 1m
    input_series:
      - { series: 'surehook_deliveries_total{job="surehook",instance="a",outcome="succeeded"}', values: 0+1000x60 }
      - { series: 'surehook_deliveries_total{job="surehook",instance="a",outcome="canceled"}', values: 0+1000x60 }
      - { series: 'surehook_deliveries_total{job="surehook",instance="a",outcome="failed",reason="exhausted"}', values: 500x20 509x4 0x34 }
      - { series: 'surehook_deliveries_total{job="surehook",instance="b",outcome="failed",reason="endpoint_disabled"}', values: 0x27 2x32 }
    alert_rule_test:
      - { eval_time: 27m, alertname: SurehookDeadLettersGrowing }
      - eval_time: 29m
        alertname: SurehookDeadLettersGrowing
        exp_alerts:
          - exp_labels: { job: surehook, severity: warning }
            exp_annotations:
              summary: About 11 deliveries have given up in 15 minutes.
              runbook: docs/runbook.md#surehookdeadlettersgrowing
      - { eval_time: 50m, alertname: SurehookDeadLettersGrowing }

  - name: the first disabled endpoint fires
    interval: 1m
    input_series:
      - { series: 'surehook_endpoint_disablings_total{job="surehook",instance="a",reason="gone"}', values: 0x20 1x30 }
    alert_rule_test:
      - { eval_time: 20m, alertname: SurehookEndpointsDisabled }
      - eval_time: 21m
        alertname: SurehookEndpointsDisabled
        exp_alerts:
          - exp_labels: { job: surehook, severity: warning, reason: gone }
            exp_annotations:
              summary: Surehook has disabled about 1 endpoints as gone in 15 minutes.
              runbook: docs/runbook.md#surehookendpointsdisabled
      - { eval_time: 40m, alertname: SurehookEndpointsDisabled }

  - name: sustained internal failures fire, and a brief burst does not
    interval: 1m
    input_series:
      - { series: 'surehook_attempts_total{job="surehook",instance="a",outcome="timeout"}', values: 0+100x30 }
      - { series: 'surehook_attempts_total{job="surehook",instance="a",outcome="internal"}', values: 0 50x12 60+10x16 }
    alert_rule_test:
      - { eval_time: 6m, alertname: SurehookAttemptsFailingInternally }
      - eval_time: 25m
        alertname: SurehookAttemptsFailingInternally
        exp_alerts:
          - exp_labels: { job: surehook, severity: critical, instance: a }
            exp_annotations:
              summary: a cannot make some of its attempts, through no fault of the endpoints.
              runbook: docs/runbook.md#surehookattemptsfailinginternally

  - name: steady signature failures are no spike, but ten times as many are
    interval: 1m
    input_series:
      - { series: 'surehook_inbound_signature_failures_total{job="surehook",instance="a"}', values: 0+10x400 4100+100x20 }
    alert_rule_test:
      - { eval_time: 400m, alertname: SurehookSignatureFailuresSpiking }
      - eval_time: 408m
        alertname: SurehookSignatureFailuresSpiking
        exp_alerts:
          - exp_labels: { job: surehook, severity: warning }
            exp_annotations:
              summary: About 500 inbound webhooks have failed verification in 5 minutes.
              runbook: docs/runbook.md#surehooksignaturefailuresspiking

  - name: a spike fires without earlier samples
    interval: 1m
    input_series:
      - { series: 'surehook_inbound_signature_failures_total{job="surehook",instance="a"}', values: 0+10x10 }
    alert_rule_test:
      - eval_time: 8m
        alertname: SurehookSignatureFailuresSpiking
        exp_alerts:
          - exp_labels: { job: surehook, severity: warning }
            exp_annotations:
              summary: About 50 inbound webhooks have failed verification in 5 minutes.
              runbook: docs/runbook.md#surehooksignaturefailuresspiking

  - name: a few signature failures are no spike
    interval: 1m
    input_series:
      - { series: 'surehook_inbound_signature_failures_total{job="surehook",instance="a"}', values: 0x30 0+3x10 }
    alert_rule_test:
      - { eval_time: 40m, alertname: SurehookSignatureFailuresSpiking }

  - name: one inbound webhook that is too large fires the alert
    interval: 1m
    input_series:
      - { series: 'surehook_inbound_too_large_total{job="surehook",instance="a"}', values: 0x70 1x10 }
    alert_rule_test:
      - { eval_time: 70m, alertname: SurehookInboundTooLarge }
      - eval_time: 72m
        alertname: SurehookInboundTooLarge
        exp_alerts:
          - exp_labels: { job: surehook, severity: warning }
            exp_annotations:
              summary: About 1 inbound webhooks were rejected for their size in the last hour.
              runbook: docs/runbook.md#surehookinboundtoolarge

  - name: a Postgres outage is critical, and a Redis outage is a warning
    interval: 1m
    input_series:
      - { series: 'surehook_store_up{job="surehook",instance="a",store="postgres"}', values: 1 0 1 0x10 }
      - { series: 'surehook_store_up{job="surehook",instance="a",store="redis"}', values: 1 1 1 0x10 }
    alert_rule_test:
      - { eval_time: 1m, alertname: SurehookPostgresUnreachable }
      - eval_time: 4m
        alertname: SurehookPostgresUnreachable
        exp_alerts:
          - exp_labels: { job: surehook, severity: critical, instance: a, store: postgres }
            exp_annotations:
              summary: a cannot write to Postgres, and can neither accept nor deliver.
              runbook: docs/runbook.md#surehookpostgresunreachable
      - { eval_time: 4m, alertname: SurehookRedisUnreachable }
      - eval_time: 8m
        alertname: SurehookRedisUnreachable
        exp_alerts:
          - exp_labels: { job: surehook, severity: warning, instance: a, store: redis }
            exp_annotations:
              summary: a cannot reach Redis. Deliveries go on, a little late.
              runbook: docs/runbook.md#surehookredisunreachable

  - name: a restart of the only worker does not fire
    interval: 1m
    input_series:
      - { series: 'surehook_workers{job="surehook",instance="a"}', values: 1 0 1 0x5 }
    alert_rule_test:
      - { eval_time: 1m, alertname: SurehookNoWorkers }
      - eval_time: 5m
        alertname: SurehookNoWorkers
        exp_alerts:
          - exp_labels: { job: surehook, severity: critical }
            exp_annotations:
              summary: No worker is running, so nothing is being delivered.
              runbook: docs/runbook.md#surehooknoworkers

  - name: one process is not scraped, and then none
    interval: 1m
    input_series:
      - { series: 'up{job="other",instance="x"}', values: 0x30 }
      - { series: 'up{job="surehook",instance="b"}', values: 1 1 0x7 1x20 }
      - { series: 'surehook_store_up{job="surehook",instance="a",store="postgres"}', values: 1x12 stale }
    alert_rule_test:
      - { eval_time: 6m, alertname: SurehookNotScraped }
      - eval_time: 7m
        alertname: SurehookNotScraped
        exp_alerts:
          - exp_labels: { job: surehook, severity: critical, instance: b }
            exp_annotations:
              summary: Prometheus gets no metrics from b.
              runbook: docs/runbook.md#surehooknotscraped
      - eval_time: 20m
        alertname: SurehookNotScraped
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations:
              summary: Prometheus gets no metrics from any Surehook process.
              runbook: docs/runbook.md#surehooknotscraped

  - name: the relay lags, and sets rows aside
    interval: 1m
    input_series:
      - { series: 'surehook_relay_lag_seconds{job="surehook",instance="a"}', values: 0 90 0+60x10 }
      - { series: 'surehook_relay_set_aside_rows{job="surehook",instance="a"}', values: 0 0 3x10 }
      - { series: 'surehook_relay_set_aside_rows{job="surehook",instance="b"}', values: 0 0 3x10 }
    alert_rule_test:
      - { eval_time: 3m, alertname: SurehookRelayLagging }
      - eval_time: 6m
        alertname: SurehookRelayLagging
        exp_alerts:
          - exp_labels: { job: surehook, severity: critical }
            exp_annotations:
              summary: A row has waited 4m 0s in the outbox.
              runbook: docs/runbook.md#surehookrelaylagging
      - { eval_time: 1m, alertname: SurehookRelayRowsSetAside }
      - eval_time: 2m
        alertname: SurehookRelayRowsSetAside
        exp_alerts:
          - exp_labels: { job: surehook, severity: warning }
            exp_annotations:
              summary: 3 rows of the outbox were rejected, and will not be sent until they are corrected.
              runbook: docs/runbook.md#surehookrelayrowssetaside

  - name: a reconciliation finds mismatches, and then stops running
    interval: 1h
    input_series:
      - { series: 'surehook_reconcile_mismatches{job="surehook",kind="not_delivered"}', values: 0 2x30 }
      - { series: 'surehook_reconcile_last_run_timestamp_seconds{job="surehook"}', values: 0x30 }
    alert_rule_test:
      - { eval_time: 0m, alertname: SurehookReconciliationMismatch }
      - eval_time: 1h
        alertname: SurehookReconciliationMismatch
        exp_alerts:
          - exp_labels: { job: surehook, severity: warning, kind: not_delivered }
            exp_annotations:
              summary: The last reconciliation found 2 mismatches of the kind not_delivered.
              runbook: docs/runbook.md#surehookreconciliationmismatch
      - { eval_time: 25h, alertname: SurehookReconciliationStale }
      - eval_time: 27h
        alertname: SurehookReconciliationStale
        exp_alerts:
          - exp_labels: { job: surehook, severity: warning }
            exp_annotations:
              summary: No reconciliation has finished for 1d 3h 0m 0s.
              runbook: docs/runbook.md#surehookreconciliationstale
