package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/surehook/surehook/internal/model/clock"
)

// SyncClock corrects target from Postgres's clock.
func (p *Pools) SyncClock(ctx context.Context, target *clock.Clock) error {
	// The connection is acquired first, because waiting for it would increase the estimate's error.
	conn, err := p.Control.pool.Acquire(ctx)
	if err != nil {
		return classifyError(err)
	}
	defer conn.Release()
	return classifyError(target.Observe(func() (now time.Time, err error) {
		err = conn.QueryRow(ctx, `SELECT clock_timestamp()`, pgx.QueryExecModeExec).Scan(&now)
		return now, err
	}))
}
