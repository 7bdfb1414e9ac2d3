// Package store provides access to Postgres: connection pools, transactions, migrations and pagination.
// The SQL is in its subpackages configdb, queuedb and historydb.
package store

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

const connectTimeout = 3 * time.Second

// The sizes of the fixed pools. Connections are opened on demand, so a process opens only those that its roles use.
const (
	acceptPoolSize   = 7
	deliveryPoolSize = 5
	controlPoolSize  = 3
	// FixedConnections is the maximum number of connections outside Pools.Requests.
	FixedConnections = acceptPoolSize + deliveryPoolSize + controlPoolSize
)

// Pools holds a connection pool for each purpose, so that load of one kind cannot starve another.
type Pools struct {
	// Requests serves API requests, pages, tasks and periodic jobs, whose queries may be slow.
	Requests *Pool
	// Accept serves what accepting a message waits for: group commits, route loads, counter roll-ups and the
	// revalidation of cached credentials.
	Accept *Pool
	// Delivery serves the worker: endpoint leases, fetches, payload loads, results and endpoint health.
	Delivery *Pool
	// Control serves worker lease renewal, the readiness probe and clock synchronization. Each runs one statement at a
	// time, and the pool has a connection for each. Any other use would let renewal starve.
	Control *Pool

	probe writeProbe
}

// Open connects to a writable Postgres server, directly or through a pooler.
func Open(ctx context.Context, url string, requestPoolSize int) (*Pools, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		return nil, fmt.Errorf("read the database URL: %w", err)
	}
	if config.ConnConfig.ConnectTimeout == 0 {
		config.ConnConfig.ConnectTimeout = connectTimeout
	}
	config.AfterConnect = registerArrays
	pools := &Pools{Requests: &Pool{}, Accept: &Pool{}, Delivery: &Pool{}, Control: &Pool{}}
	RequireWritableServer(&config.ConnConfig.Config, func() { pools.forEach((*pgxpool.Pool).Reset) })
	pools.probe.watchDiskErrors(&config.ConnConfig.Config)
	behindPooler, err := isBehindPooler(ctx, config.ConnConfig)
	if err != nil {
		return nil, fmt.Errorf("connect to Postgres: %w", err)
	}

	for pool, size := range map[*Pool]int{
		pools.Requests: requestPoolSize, pools.Accept: acceptPoolSize, pools.Delivery: deliveryPoolSize, pools.Control: controlPoolSize,
	} {
		poolConfig := config.Copy()
		poolConfig.MaxConns = int32(size)
		// List queries vary too much to share a plan, so Requests does not use named statements either.
		if behindPooler || pool == pools.Requests {
			poolConfig.ConnConfig.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe
		}
		pool.behindPooler = behindPooler
		pool.pool, err = pgxpool.NewWithConfig(ctx, poolConfig)
		if err != nil {
			pools.Close()
			return nil, err
		}
		pool.conn = pool.pool
	}
	return pools, nil
}

// isBehindPooler detects a pooler, which can lose named prepared statements, by the fake process id that it reports.
func isBehindPooler(ctx context.Context, config *pgx.ConnConfig) (bool, error) {
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return false, err
	}
	defer func() { _ = conn.Close(ctx) }()
	var pid uint32
	err = conn.QueryRow(ctx, "SELECT pg_backend_pid()", pgx.QueryExecModeSimpleProtocol).Scan(&pid)
	return pid != conn.PgConn().PID(), err
}

// Close waits for the connections in use, and closes all pools.
func (p *Pools) Close() { p.forEach((*pgxpool.Pool).Close) }

func (p *Pools) forEach(action func(*pgxpool.Pool)) {
	for _, pool := range []*Pool{p.Requests, p.Accept, p.Delivery, p.Control} {
		if pool.pool != nil {
			action(pool.pool)
		}
	}
}
