// Package configdb is the SQL of tenants, keys, applications, endpoints, event types and the audit log.
//
// Rows are locked in one order: tenant, application, endpoint. A change to routing or delivery settings increments
// its application's or tenant's version in the same transaction, which invalidates the caches.
package configdb

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/surehook/surehook/internal/model/clock"
	"github.com/surehook/surehook/internal/store"
	"github.com/surehook/surehook/internal/store/keyring"
)

// Store runs the configuration queries. It encrypts credentials before it stores them.
type Store struct {
	clock *clock.Clock
	keys  *keyring.Keyring
}

func New(clock *clock.Clock, keys *keyring.Keyring) *Store {
	return &Store{clock: clock, keys: keys}
}

// RegisterKeys checks that this process has every key in secret_keys, and adds its primary key to that table.
func (s *Store) RegisterKeys(ctx context.Context, db store.Querier) error {
	return db.RunTx(ctx, func(tx *store.Tx) error {
		if err := tx.Lock(ctx, store.LockMigrations); err != nil {
			return err
		}
		inUse, err := store.QueryAll(ctx, tx, pgx.RowTo[[]byte], `SELECT id FROM secret_keys`)
		if err != nil {
			return err
		}
		for _, key := range inUse {
			if !s.keys.HasKey(keyring.KeyID(key)) {
				return fmt.Errorf("wrong secret key: this database is encrypted with the key whose id is %x, "+
					"which is in neither SUREHOOK_SECRET_KEY nor SUREHOOK_OTHER_SECRET_KEYS", key)
			}
		}
		primary := s.keys.Primary()
		_, err = tx.Exec(ctx, `INSERT INTO secret_keys VALUES ($1) ON CONFLICT DO NOTHING`, primary[:])
		return err
	})
}
