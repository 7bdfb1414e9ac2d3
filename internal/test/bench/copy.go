package bench

import (
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/surehook/surehook/internal/model/id"
)

const (
	copyChunkBytes = 60 << 10
	// postgresEpoch is 2000-01-01 in Unix microseconds.
	postgresEpoch = 946_684_800_000_000
	textOID       = 25
)

// copyWriter writes Postgres's binary COPY format. Unlike pgx's CopyFrom, it does not allocate per value and supports
// FREEZE.
type copyWriter struct {
	columnCount int
	buffer      []byte
	out         io.Writer
}

// copyInto copies the rows that write produces into table. freeze requires that the current transaction created or truncated
// table, and avoids a later rewrite of every page by vacuum.
func copyInto(ctx context.Context, conn *pgx.Conn, table, columns string, freeze bool, write func(*copyWriter)) error {
	reader, writer := io.Pipe()
	defer reader.Close()
	go func() {
		rows := &copyWriter{columnCount: strings.Count(columns, ",") + 1, out: writer, buffer: []byte("PGCOPY\n\xff\r\n\x00" + "\x00\x00\x00\x00\x00\x00\x00\x00")}
		write(rows)
		_, _ = writer.Write(append(rows.buffer, 0xff, 0xff))
		_ = writer.Close()
	}()
	_, err := conn.PgConn().CopyFrom(ctx, reader, fmt.Sprintf(`COPY %s (%s) FROM STDIN (FORMAT binary, FREEZE %t)`, table, columns, freeze))
	return err
}

// beginRow starts a row. Its values must follow in column order.
func (w *copyWriter) beginRow() *copyWriter {
	if len(w.buffer) > copyChunkBytes {
		_, _ = w.out.Write(w.buffer) // fails only after the COPY has failed, and CopyFrom returns that error
		w.buffer = w.buffer[:0]
	}
	w.buffer = binary.BigEndian.AppendUint16(w.buffer, uint16(w.columnCount))
	return w
}

func (w *copyWriter) appendInt32(n int) *copyWriter {
	w.buffer = binary.BigEndian.AppendUint32(w.buffer, uint32(n))
	return w
}

func (w *copyWriter) null() *copyWriter { return w.appendInt32(-1) }

func (w *copyWriter) bytes(value []byte) *copyWriter {
	w.appendInt32(len(value))
	w.buffer = append(w.buffer, value...)
	return w
}

func (w *copyWriter) text(value string) *copyWriter { return w.bytes([]byte(value)) }

func (w *copyWriter) textOrNull(value string) *copyWriter {
	if value == "" {
		return w.null()
	}
	return w.text(value)
}

// textArray writes NULL for an empty slice.
func (w *copyWriter) textArray(values []string) *copyWriter {
	if len(values) == 0 {
		return w.null()
	}
	size := 5 * 4
	for _, value := range values {
		size += 4 + len(value)
	}
	// Array header: dimension count, null flag, element type, length and lower bound.
	w.appendInt32(size).appendInt32(1).appendInt32(0).appendInt32(textOID).appendInt32(len(values)).appendInt32(1)
	for _, value := range values {
		w.text(value)
	}
	return w
}

func (w *copyWriter) uuid(value id.ID) *copyWriter { return w.bytes(value[:]) }

func (w *copyWriter) boolean(value bool) *copyWriter {
	if value {
		return w.bytes([]byte{1})
	}
	return w.bytes([]byte{0})
}

func (w *copyWriter) smallint(value int) *copyWriter {
	return w.bytes([]byte{byte(value >> 8), byte(value)})
}

func (w *copyWriter) integer(value int) *copyWriter { return w.appendInt32(4).appendInt32(value) }

func (w *copyWriter) bigint(value int64) *copyWriter {
	w.appendInt32(8)
	w.buffer = binary.BigEndian.AppendUint64(w.buffer, uint64(value))
	return w
}

// time writes NULL for the zero time.
func (w *copyWriter) time(value time.Time) *copyWriter {
	if value.IsZero() {
		return w.null()
	}
	return w.bigint(value.UnixMicro() - postgresEpoch)
}
