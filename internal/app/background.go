package app

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/surehook/surehook/internal/queue"
	"github.com/surehook/surehook/internal/service/jobs"
	"github.com/surehook/surehook/worker"
)

func (s *Server) startWorker(redisURL string, producer *queue.Producer) error {
	steps, err := s.email.Steps()
	if err != nil {
		return err
	}
	maps.Copy(steps, s.Services.Replay.Steps())
	maps.Copy(steps, s.Services.Erasure.Steps())

	startedWorker, err := worker.Start(worker.Options{
		Pools: s.Pools, Clock: s.Clock, Config: s.Config, Queue: s.Queue, Driver: s.egress, PayloadCache: s.payloadCache,
		Endpoints: s.Services.Endpoints, Settings: *s.settings, Log: s.log, Telemetry: s.telemetry,
		RedisURL: redisURL, Producer: producer, Steps: steps,
	})
	if err != nil {
		return err
	}
	s.onStop(func() {
		ctx, cancel := context.WithTimeout(context.Background(), s.drainTimeout)
		defer cancel()
		startedWorker.Stop(ctx)
	})
	return nil
}

// listPeriodicJobs returns the jobs for roles. Every role runs those that accepting messages depends on.
func (s *Server) listPeriodicJobs(roles Roles) []jobs.PeriodicJob {
	periodicJobs := []jobs.PeriodicJob{
		{Name: "sync clock", Interval: time.Second, Run: s.syncClock},
		{Name: "roll up counters", Interval: 3 * time.Second, Run: s.counters.RollUp},
		{Name: "make partitions", Interval: 10 * time.Minute, Run: s.createPartitions},
	}
	periodicJobs = append(periodicJobs, s.Services.Sources.PeriodicJobs()...)
	if roles.Worker {
		periodicJobs = slices.Concat(periodicJobs, s.Services.Erasure.PeriodicJobs(), s.Services.Audit.PeriodicJobs(), s.Services.PortalAccess.PeriodicJobs())
	}
	for i, job := range periodicJobs {
		periodicJobs[i].Run = s.telemetry.ObservePeriodicJob(job.Name, job.Run)
	}
	return periodicJobs
}
