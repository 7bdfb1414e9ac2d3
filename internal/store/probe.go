package store

import (
	"context"
	"crypto/rand"
	"errors"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"golang.org/x/sync/singleflight"
)

const (
	probeTimeout = 2 * time.Second
	// minProbeInterval bounds the writes that unauthenticated requests to /readyz can cause.
	minProbeInterval = 250 * time.Millisecond
)

// ErrDiskFailure is the error of a server whose disk is full or returns I/O errors.
var ErrDiskFailure = errors.New("the server cannot write to its disk")

// writeProbe is the state of CheckWritable.
type writeProbe struct {
	calls singleflight.Group
	// lastStart is accessed only by the current call.
	lastStart time.Time
	// diskErrorSeen is set by a disk error on any connection, and cleared by a successful allocation.
	diskErrorSeen atomic.Bool
}

// watchDiskErrors makes the connections of config set diskErrorSeen.
func (p *writeProbe) watchDiskErrors(config *pgconn.Config) {
	next := config.OnPgError
	config.OnPgError = func(conn *pgconn.PgConn, err *pgconn.PgError) bool {
		if isDiskError(err) {
			p.diskErrorSeen.Store(true)
		}
		return next(conn, err)
	}
}

func isDiskError(err *pgconn.PgError) bool {
	return err.Code == codeDiskFull || err.Code == codeIOError
}

// CheckWritable commits a write, and returns nil if that succeeds within probeTimeout. Its error is ErrReadOnly or
// ErrDiskFailure if that is the cause. Concurrent calls share one write.
func (p *Pools) CheckWritable(ctx context.Context) error {
	_, err, _ := p.probe.calls.Do("", func() (any, error) {
		time.Sleep(minProbeInterval - time.Since(p.probe.lastStart))
		p.probe.lastStart = time.Now()
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), probeTimeout)
		defer cancel()
		return nil, p.runWriteProbe(ctx)
	})
	cause, isServerError := errors.AsType[*pgconn.PgError](err)
	switch {
	case isServerError && cause.Code == codeReadOnly:
		return errors.Join(ErrReadOnly, err)
	case isServerError && isDiskError(cause):
		return errors.Join(ErrDiskFailure, err)
	default:
		return err
	}
}

func (p *Pools) runWriteProbe(ctx context.Context) error {
	if p.probe.diskErrorSeen.Load() {
		if err := p.probeAllocation(ctx); err != nil {
			return err
		}
		p.probe.diskErrorSeen.Store(false)
	}
	batch := &pgx.Batch{}
	batch.Queue(txSetupSQL)
	batch.Queue(`UPDATE write_probe SET written_at = now()`)
	return p.Control.Send(ctx, batch)
}

// probeAllocation writes 4 MB, the size of the largest request, to a new table and rolls that back. An update of one
// row succeeds even on a full disk, because it allocates no page.
func (p *Pools) probeAllocation(ctx context.Context) error {
	tx, err := p.Control.pool.Begin(ctx)
	if err != nil {
		return classifyError(err)
	}
	defer func() { _ = tx.Rollback(ctx) }()
	_, err = tx.Exec(ctx, `CREATE UNLOGGED TABLE allocation_probe_`+rand.Text()+` AS SELECT repeat('x', 1000) FROM generate_series(1, 4000)`)
	return classifyError(err)
}
