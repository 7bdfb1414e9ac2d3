package app

import (
	"fmt"
	"math"
	"syscall"

	"github.com/surehook/surehook/internal/config"
	"github.com/surehook/surehook/internal/destination"
	"github.com/surehook/surehook/internal/httpserver/admission"
	"github.com/surehook/surehook/internal/store"
)

const (
	minDescriptorLimit = 256
	// reservedDescriptors covers the standard streams, the poller, listeners, Redis, SMTP, tracing and system files.
	reservedDescriptors = 64
	// maxMetricsConnections bounds the metrics listener, which only scrapers and profilers use.
	maxMetricsConnections = 8
	// minInboundConnections is the lowest valid --max-connections.
	minInboundConnections = 16
)

// descriptorBudget divides the process's file descriptors among the uses that grow with load.
type descriptorBudget struct {
	databaseConnections, inboundConnections, concurrency int
	// outboundSockets bounds connections to endpoints, active or idle, and DNS lookups.
	outboundSockets int
}

// applyDescriptorLimit lowers the limits in options until they fit within RLIMIT_NOFILE.
func applyDescriptorLimit(options *Options) error {
	// The Go runtime has already raised the soft limit to the hard one.
	var limit syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit); err != nil {
		return fmt.Errorf("read the limit on open files: %w", err)
	}
	settings := &options.Settings
	if err := settings.Check(); err != nil {
		return err // lowering a value that is out of range would hide that
	}
	budget, err := divideDescriptors(int(min(limit.Cur, math.MaxInt32)), settings, options.Roles)
	if err != nil {
		return err
	}
	if budget.databaseConnections < settings.DatabaseConnections || budget.inboundConnections < settings.MaxConnections ||
		budget.concurrency < settings.Concurrency {
		options.Log.Info("lowered connection limits to fit the limit on open files", "open_files", limit.Cur,
			"database_connections", budget.databaseConnections, "max_connections", budget.inboundConnections, "concurrency", budget.concurrency)
	}
	settings.DatabaseConnections, settings.MaxConnections = budget.databaseConnections, budget.inboundConnections
	settings.Concurrency, options.maxOutboundSockets = budget.concurrency, budget.outboundSockets
	return nil
}

// divideDescriptors returns the configured limits, each lowered to its share of descriptorLimit if it exceeds that.
func divideDescriptors(descriptorLimit int, settings *config.Settings, roles Roles) (descriptorBudget, error) {
	if descriptorLimit < minDescriptorLimit {
		return descriptorBudget{}, fmt.Errorf("the limit on open files (ulimit -n) is %d, and must be at least %d", descriptorLimit, minDescriptorLimit)
	}
	budget := descriptorBudget{databaseConnections: min(settings.DatabaseConnections, descriptorLimit/16), concurrency: settings.Concurrency}
	// Canceling a query opens a second connection to Postgres.
	available := descriptorLimit - reservedDescriptors - admission.CountDescriptors(maxMetricsConnections) -
		2*(budget.databaseConnections+store.FixedConnections)

	inboundShare := available / 3
	switch {
	case !roles.Worker:
		inboundShare = available / 2 // the rest is for endpoint verification
	case !roles.API:
		inboundShare = available / 8 // only health checks connect
	}
	budget.inboundConnections = min(settings.MaxConnections, max(inboundShare, minInboundConnections))
	budget.outboundSockets = available - admission.CountDescriptors(budget.inboundConnections)
	if roles.Worker {
		budget.concurrency = min(settings.Concurrency, destination.CountConcurrentRequests(budget.outboundSockets))
	}
	return budget, nil
}
