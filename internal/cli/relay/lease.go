package relay

import (
	"context"
	"fmt"
	"time"
)

// lease lets one relay send at a time. It expires by Postgres's clock.
type lease struct {
	table    *table
	holder   string
	duration time.Duration
	// acquiredAt is zero if this relay knows that it does not hold the lease.
	acquiredAt time.Time
}

// isFresh reports whether the lease is held and needs no renewal yet.
func (l *lease) isFresh() bool { return time.Since(l.acquiredAt) < l.duration/2 }

// acquire acquires or renews the lease, unless another relay holds it.
func (l *lease) acquire(ctx context.Context) (bool, error) {
	requestedAt := time.Now()
	// NOT EXISTS keeps a standby relay from locking the row, which would be a write.
	tag, err := l.table.pool.Exec(ctx, l.table.name.Expand(`
		INSERT INTO {lease} AS lease (holder, expires_at) SELECT $1::text, now() + $2::interval
		WHERE NOT EXISTS (SELECT FROM {lease} WHERE holder <> $1 AND expires_at > now())
		ON CONFLICT (one) DO UPDATE SET holder = excluded.holder, expires_at = excluded.expires_at
		WHERE lease.holder = $1 OR lease.expires_at <= now()`), l.holder, l.duration)
	if err != nil {
		return false, fmt.Errorf("acquire the lease: %w", err)
	}
	if tag.RowsAffected() == 0 {
		l.acquiredAt = time.Time{}
		return false, nil
	}
	l.acquiredAt = requestedAt
	return true, nil
}

// release lets another relay take over immediately. If it fails, the lease expires.
func (l *lease) release(ctx context.Context) {
	if l.acquiredAt.IsZero() {
		return
	}
	l.acquiredAt = time.Time{}
	ctx, cancel := context.WithTimeout(ctx, l.duration)
	defer cancel()
	_, _ = l.table.pool.Exec(ctx, l.table.name.Expand(`UPDATE {lease} SET expires_at = now() WHERE holder = $1`), l.holder)
}
