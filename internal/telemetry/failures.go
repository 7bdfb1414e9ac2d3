package telemetry

import (
	"context"
)

// Operation is a database step of a worker's delivery path. A worker retries a failed one indefinitely.
type Operation string

const (
	OperationFetch  Operation = "claim"
	OperationLoad   Operation = "load"
	OperationRecord Operation = "record"
)

// CountWorkerError counts a failure of operation, unless err is nil.
func (t *Telemetry) CountWorkerError(operation Operation, err error) {
	if err != nil {
		incrementSeries(t.metrics.workerErrors, operation)
	}
}

// ObservePeriodicJob returns run, wrapped to report its consecutive failures under name.
func (t *Telemetry) ObservePeriodicJob(name string, run func(context.Context) error) func(context.Context) error {
	failureCount := t.metrics.periodicJobFailures.WithLabelValues(name)
	return func(ctx context.Context) error {
		err := run(ctx)
		if err != nil {
			failureCount.Inc()
		} else {
			failureCount.Set(0)
		}
		return err
	}
}
