package store

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5/pgconn"
)

// The SQLSTATE codes of a server that is reachable and rejects writes.
const (
	codeReadOnly = "25006"
	codeDiskFull = "53100"
	codeIOError  = "58030"
)

// ErrReadOnly is the error of a connection to a standby, or to a server whose transactions default to read-only.
var ErrReadOnly = errors.New("the server is read-only (transaction_read_only=on)")

// RequireWritableServer makes config reject read-only servers, whatever its target_session_attrs. If a write fails
// because the server is read-only, the connection is closed and resetPool is called to close its siblings.
func RequireWritableServer(config *pgconn.Config, resetPool func()) {
	config.ValidateConnect = validateWritable
	next := config.OnPgError
	config.OnPgError = func(conn *pgconn.PgConn, err *pgconn.PgError) (keepOpen bool) {
		keepOpen = next(conn, err)
		if err.Code != codeReadOnly {
			return keepOpen
		}
		resetPool()
		return false
	}
}

// validateWritable differs from target_session_attrs=read-write in that it fails with a transaction open. PgBouncer
// then closes its own connection to the read-only server, which it would otherwise reuse until server_lifetime.
func validateWritable(ctx context.Context, conn *pgconn.PgConn) error {
	results, err := conn.Exec(ctx, "BEGIN; SHOW transaction_read_only").ReadAll()
	if err != nil {
		return err
	}
	if string(results[1].Rows[0][0]) == "on" {
		return ErrReadOnly
	}
	return conn.Exec(ctx, "ROLLBACK").Close()
}
