package store

import (
	"context"
	"errors"
	"fmt"

	"github.com/pressly/goose/v3/database"
)

// versionStore makes goose use schema_version, which every release reads. The table has one row, and all migrations
// up to its version are applied.
type versionStore struct{}

func readSchemaVersion(ctx context.Context, db database.DBTxConn) (version, minimum int64, err error) {
	err = db.QueryRowContext(ctx, `SELECT version, minimum FROM schema_version`).Scan(&version, &minimum)
	return version, minimum, err
}

func (versionStore) Tablename() string { return "schema_version" }

func (versionStore) CreateVersionTable(ctx context.Context, db database.DBTxConn) error {
	// goose inserts version 0 in the same transaction.
	_, err := db.ExecContext(ctx, `CREATE TABLE schema_version AS SELECT -1 AS version, 0 AS minimum`)
	return err
}

// Insert is a compare-and-swap, so a process that has lost the migration lock cannot commit a migration twice.
func (versionStore) Insert(ctx context.Context, db database.DBTxConn, request database.InsertRequest) error {
	err := db.QueryRowContext(ctx, `UPDATE schema_version SET version = $1 WHERE version = $2 RETURNING version`,
		request.Version, request.Version-1).Scan(new(int64))
	if err != nil {
		return fmt.Errorf("increment schema_version.version to %d: %w", request.Version, err)
	}
	return nil
}

func (versionStore) Delete(context.Context, database.DBTxConn, int64) error {
	return errors.ErrUnsupported
}

func (versionStore) GetLatestVersion(ctx context.Context, db database.DBTxConn) (int64, error) {
	version, _, err := readSchemaVersion(ctx, db)
	return version, err
}

func (s versionStore) GetMigration(ctx context.Context, db database.DBTxConn, version int64) (*database.GetMigrationResult, error) {
	latest, err := s.GetLatestVersion(ctx, db)
	return &database.GetMigrationResult{IsApplied: version <= latest}, err
}

func (s versionStore) ListMigrations(ctx context.Context, db database.DBTxConn) ([]*database.ListMigrationsResult, error) {
	latest, err := s.GetLatestVersion(ctx, db)
	var applied []*database.ListMigrationsResult
	for version := latest; version >= 0; version-- {
		applied = append(applied, &database.ListMigrationsResult{Version: version, IsApplied: true})
	}
	return applied, err
}
