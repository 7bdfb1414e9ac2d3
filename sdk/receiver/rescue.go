package receiver

import (
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
)

const rescueInterval = time.Second

// rescuer requeues the jobs of a crashed process within seconds.
//
// River's own rescuer waits for the job's timeout, runs every 30 seconds and needs a leader, whose replacement takes up to
// 20 more. This one uses the event's row lock, which a live handler holds and Postgres releases when the connection closes.
// A false positive is harmless, because the same lock lets only one run commit.
type rescuer struct {
	receiver *Receiver
	// candidates are the running jobs whose events were unlocked in the previous scan. A live job is briefly in that state
	// until River records its result, so a job is released only if two consecutive scans find it.
	candidates []jobAttempt
}

type jobAttempt struct {
	JobID       int64
	AttemptedAt time.Time
}

func (s *rescuer) rescueJobs(ctx context.Context) error {
	r := s.receiver
	rows, _ := r.pool.Query(ctx, r.expandSQL(`
		SELECT job.id, job.attempted_at FROM {schema}.river_job job
		WHERE job.state = 'running' AND job.attempted_at < now() - interval '1 second'
		AND EXISTS (SELECT FROM {schema}.events WHERE key = job.args->>'key' FOR SHARE SKIP LOCKED)`))
	abandoned, err := pgx.CollectRows(rows, pgx.RowToStructByPos[jobAttempt])
	if err != nil {
		return err
	}
	previous := s.candidates
	s.candidates = abandoned
	for _, job := range abandoned {
		if slices.Contains(previous, job) {
			if err := s.releaseJob(ctx, job); err != nil {
				return err
			}
		}
	}

	// Make due retries available, which would otherwise also wait for a new leader.
	_, err = r.pool.Exec(ctx, r.expandSQL(`
		UPDATE {schema}.river_job SET state = 'available' WHERE id = ANY (ARRAY (
			SELECT id FROM {schema}.river_job WHERE state IN ('retryable', 'scheduled')
			AND queue = 'default' AND priority = 1 AND scheduled_at <= now()
			LIMIT 10000 FOR UPDATE SKIP LOCKED))`))
	return err
}

// releaseJob counts the interrupted run as an attempt, so an event that always crashes its process becomes a dead letter.
func (s *rescuer) releaseJob(ctx context.Context, job jobAttempt) error {
	_, err := s.receiver.pool.Exec(ctx, s.receiver.expandSQL(`
		UPDATE {schema}.river_job SET
			state = CASE WHEN attempt < max_attempts THEN 'available' ELSE 'discarded' END::{schema}.river_job_state,
			finalized_at = CASE WHEN attempt >= max_attempts THEN now() END,
			errors = errors || jsonb_build_object('at', now(), 'attempt', attempt,
				'error', 'the process stopped or lost its connection while handling the event')
		WHERE id = $1 AND attempted_at = $2 AND state = 'running'`), job.JobID, job.AttemptedAt)
	return err
}
