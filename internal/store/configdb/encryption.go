package configdb

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/store"
)

// EncryptedColumn is a column of ciphertexts. Their associated data is the primary key, a uuid in the column OwnedBy.
type EncryptedColumn struct {
	// Description is shown to the operator.
	Description            string
	Table, Column, OwnedBy string
}

// ListEncryptedColumns lists every encrypted column. A new one needs an entry here and the trigger register_secret_key.
func ListEncryptedColumns() []EncryptedColumn {
	return []EncryptedColumn{
		{Description: "signing keys", Table: "signing_keys", Column: "secret", OwnedBy: "id"},
		{Description: "endpoint credentials", Table: "endpoints", Column: "credentials", OwnedBy: "id"},
		{Description: "source secrets", Table: "sources", Column: "config", OwnedBy: "app_id"},
		{Description: "remembered replies", Table: "idempotency_keys", Column: "response", OwnedBy: "key"},
	}
}

func (c EncryptedColumn) formatSQL(format string) string {
	return fmt.Sprintf(format, c.Table, c.Column, c.OwnedBy)
}

// Ciphertext is a value of an EncryptedColumn.
type Ciphertext struct {
	Owner id.ID
	Bytes []byte
}

// ListOldCiphertexts returns the values that are not encrypted with the primary key, ordered by owner and starting at from.
func (s *Store) ListOldCiphertexts(ctx context.Context, db store.Querier, column EncryptedColumn, from id.ID, limit int) ([]Ciphertext, error) {
	primary := s.keys.Primary()
	return store.QueryAll(ctx, db, pgx.RowToStructByPos[Ciphertext], column.formatSQL(`
		SELECT %[3]s, %[2]s FROM %[1]s WHERE %[3]s >= $1 AND %[2]s IS NOT NULL AND substring(%[2]s FOR $2::integer) <> $3
		ORDER BY %[3]s LIMIT $4`), from, len(primary), primary[:], limit)
}

// Reencrypt encrypts values with the primary key, and returns how many it stored. It skips rows that are locked or have changed
// since they were read, so it neither blocks on nor overwrites a concurrent write.
func (s *Store) Reencrypt(ctx context.Context, db store.Querier, column EncryptedColumn, values []Ciphertext) (int, error) {
	owners, before, after := make([]id.ID, len(values)), make([][]byte, len(values)), make([][]byte, len(values))
	for i, value := range values {
		plaintext, err := s.keys.Decrypt(value.Bytes, value.Owner[:])
		if err != nil {
			return 0, fmt.Errorf("decrypt %s.%s where %s = '%x': %w", column.Table, column.Column, column.OwnedBy, value.Owner[:], err)
		}
		owners[i], before[i], after[i] = value.Owner, value.Bytes, s.keys.Encrypt(plaintext, value.Owner[:])
	}
	stored, err := db.Exec(ctx, column.formatSQL(`
		UPDATE %[1]s t SET %[2]s = u.after FROM unnest($1::uuid[], $2::bytea[], $3::bytea[]) u (owner, before, after)
		WHERE t.%[3]s = u.owner AND t.%[2]s = u.before
			AND t.%[3]s = ANY (ARRAY(SELECT %[3]s FROM %[1]s WHERE %[3]s = ANY ($1) FOR NO KEY UPDATE SKIP LOCKED))`), owners, before, after)
	return int(stored), err
}

// MarkOldKeys sets retired_by to run on every key except the primary. When it returns, all writes in progress with those keys have
// committed. A later write clears the mark.
func (s *Store) MarkOldKeys(ctx context.Context, db store.Querier, run id.ID) error {
	primary := s.keys.Primary()
	_, err := db.Exec(ctx, `UPDATE secret_keys SET retired_by = $1 WHERE id <> $2`, run, primary[:])
	return err
}

// RetireKeys deletes the keys that are still marked with run. It returns their ids, and the ids of the remaining old keys.
func (s *Store) RetireKeys(ctx context.Context, db store.Querier, run id.ID) (retired, kept []string, err error) {
	retired, err = store.QueryAll(ctx, db, pgx.RowTo[string], `DELETE FROM secret_keys WHERE retired_by = $1 RETURNING encode(id, 'hex')`, run)
	if err != nil {
		return nil, nil, err
	}
	primary := s.keys.Primary()
	kept, err = store.QueryAll(ctx, db, pgx.RowTo[string], `SELECT encode(id, 'hex') FROM secret_keys WHERE id <> $1`, primary[:])
	return retired, kept, err
}
