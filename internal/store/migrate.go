package store

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"

	"github.com/surehook/surehook/internal/model/clock"
)

const (
	migrationPollInterval = 200 * time.Millisecond
	codeDeadlock          = "40P01"
	codeUndefinedTable    = "42P01"
)

// Migrate applies the pending SQL files with goose. Package migrations describes their format. Processes may call it
// concurrently, also through PgBouncer in transaction mode. It uses two connections outside the pools.
//
// A newer schema is accepted, as during a rolling upgrade, unless schema_version.minimum exceeds the last file's number.
func (p *Pools) Migrate(ctx context.Context, files fs.FS) error {
	config := p.Requests.pool.Config().ConnConfig
	// The extended protocol keeps a statement's snapshot open until the next statement. See runWithMigrationLock.
	config.DefaultQueryExecMode = pgx.QueryExecModeSimpleProtocol
	sqlDB := stdlib.OpenDB(*config)
	defer sqlDB.Close()
	provider, err := newMigrationProvider(sqlDB, files)
	if err != nil {
		return err
	}
	latest := int64(len(provider.ListSources()))
	for {
		version, minimum, err := readSchemaVersion(ctx, sqlDB)
		switch {
		case err != nil && !hasErrorCode(err, codeUndefinedTable):
			return fmt.Errorf("read the schema version: %w", classifyError(err))
		case minimum > latest:
			return fmt.Errorf("the database needs a Surehook that knows schema version %d, and this one knows %d: upgrade Surehook", minimum, latest)
		case version >= latest:
			return nil
		}
		err = runWithMigrationLock(ctx, sqlDB, func(ctx context.Context) error {
			_, err := provider.Up(ctx)
			return err
		})
		// A migration that locks several tables can deadlock with running processes, so that error is retried.
		if errors.Is(err, errMigrationLockHeld) || hasErrorCode(err, codeDeadlock) {
			err = clock.Sleep(ctx, migrationPollInterval)
		}
		if err != nil {
			return fmt.Errorf("migrate the schema from version %d: %w", version, err)
		}
	}
}

// newMigrationProvider registers each file without goose annotations as one script in one transaction.
func newMigrationProvider(db *sql.DB, files fs.FS) (*goose.Provider, error) {
	names, err := fs.Glob(files, "*.sql")
	if err != nil {
		return nil, err
	}
	options := []goose.ProviderOption{goose.WithStore(versionStore{}), goose.WithDisableGlobalRegistry(true)}
	for i, name := range names {
		script, err := fs.ReadFile(files, name)
		if err != nil {
			return nil, err
		}
		if bytes.Contains(script, []byte("-- +goose ")) {
			continue
		}
		up := &goose.GoFunc{RunTx: func(ctx context.Context, tx *sql.Tx) error {
			_, err := tx.ExecContext(ctx, txSetupSQL+";\n"+string(script))
			return err
		}}
		options = append(options, goose.WithExcludeNames([]string{name}), goose.WithGoMigrations(goose.NewGoMigration(int64(i+1), up, nil)))
	}
	return goose.NewProvider(goose.DialectCustom, db, files, options...)
}

var errMigrationLockHeld = errors.New("another process is migrating")

// runWithMigrationLock runs migrate while an idle transaction holds an advisory lock, or returns errMigrationLockHeld.
// The lock is released when the process dies, or 30 s after it stops sending heartbeats.
//
// CREATE INDEX CONCURRENTLY waits for every older snapshot. So the lock is polled, because a blocked statement holds
// a snapshot, and the transaction holds none between statements. The index build of a killed process continues on the
// server, so it counts as holding the lock.
func runWithMigrationLock(ctx context.Context, db *sql.DB, migrate func(context.Context) error) error {
	tx, err := db.BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelReadCommitted})
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	// The second key is 1 because starting processes block on key 0, in configdb.RegisterKeys.
	var isLocked bool
	err = tx.QueryRowContext(ctx, `
		SELECT pg_try_advisory_xact_lock($1, 1) AND NOT EXISTS (
			SELECT FROM pg_stat_progress_create_index WHERE datname = current_database() AND command = 'CREATE INDEX CONCURRENTLY')
		FROM set_config('idle_in_transaction_session_timeout', '30s', true)`, int32(LockMigrations)).Scan(&isLocked)
	if err != nil {
		return err
	}
	if !isLocked {
		return errMigrationLockHeld
	}

	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	done := make(chan error, 1)
	go func() { done <- migrate(ctx) }()
	for {
		select {
		case err := <-done:
			return err
		case <-time.After(time.Second):
			// An empty statement takes no snapshot.
			if _, err := tx.ExecContext(ctx, "-- heartbeat"); err != nil {
				cancel()
				return errors.Join(fmt.Errorf("renew the migration lock: %w", err), <-done)
			}
		}
	}
}

func hasErrorCode(err error, code string) bool {
	pgErr, ok := errors.AsType[*pgconn.PgError](err)
	return ok && pgErr.Code == code
}
