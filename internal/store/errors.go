package store

import (
	"context"
	"errors"
	"io"
	"net"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/surehook/surehook/internal/model/apperr"
)

// classifyError wraps a transient error as apperr.Unavailable, and returns any other unchanged.
func classifyError(err error) error {
	if err == nil || !isTransient(err) {
		return err
	}
	return Unavailable(err)
}

// Unavailable returns the error for a database that is unreachable or timed out.
func Unavailable(cause error) error {
	return &apperr.Error{Code: apperr.Unavailable, Detail: "the database is unavailable; try again", Cause: cause}
}

func isTransient(err error) bool {
	if _, ok := errors.AsType[*pgconn.ConnectError](err); ok {
		return true
	}
	if pgErr, ok := errors.AsType[*pgconn.PgError](err); ok {
		// Connection, read-only standby, idle timeout, deadlock, resources, lock timeout, shutdown, I/O.
		for _, class := range []string{"08", codeReadOnly, "25P03", "40", "53", "55P03", "57", "58"} {
			if strings.HasPrefix(pgErr.Code, class) {
				return true
			}
		}
		return false
	}
	_, isNetworkError := errors.AsType[net.Error](err)
	return isNetworkError || pgconn.SafeToRetry(err) || errors.Is(err, context.Canceled) ||
		errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, pgconn.ErrConnClosed)
}

// IsLockTimeout reports whether err is caused by lock_timeout.
func IsLockTimeout(err error) bool {
	pgErr, ok := errors.AsType[*pgconn.PgError](err)
	return ok && pgErr.Code == "55P03"
}

// Violates reports whether err is a violation of the named constraint or unique index.
func Violates(err error, constraint string) bool {
	pgErr, ok := errors.AsType[*pgconn.PgError](err)
	return ok && pgErr.ConstraintName == constraint
}
