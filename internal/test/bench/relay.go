package bench

import (
	"context"
	"os/exec"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/surehook/surehook/sdk/outbox"

	"github.com/surehook/surehook/internal/model/clock"
)

// outboxLoad holds a stream's messages in an uncommitted outbox transaction, while a relay polls the table.
type outboxLoad struct {
	stream *stream
	first  int
	tx     pgx.Tx
}

// fillOutbox creates the tenant's database on Surehook's Postgres server, and adds the relay to running.processes.
func (r *round) fillOutbox(ctx context.Context, running *service, s *stream, first int) (*outboxLoad, error) {
	if _, err := r.connectAndExec(ctx, running.postgres.URL("postgres"), `CREATE DATABASE tenant`); err != nil {
		return nil, err
	}
	databaseURL, api := running.postgres.URL("tenant"), s.tenant.getAPIClient()
	conn, err := r.connectAndExec(ctx, databaseURL, outbox.DefaultTable.Schema())
	if err != nil {
		return nil, err
	}
	_, pid, err := r.startServer(ctx, "surehook relay", func(address string) *exec.Cmd {
		cmd := exec.Command(r.options.Binary, "relay", "--url", "http://"+api.address, "--outbox-url", databaseURL, "--listen", address)
		cmd.Env = append([]string{"SUREHOOK_API_KEY=" + api.key}, r.options.Env...)
		return cmd
	})
	if err != nil {
		return nil, err
	}
	running.processes = append(running.processes, processGroup{componentServer, []int{pid}})

	tx, err := conn.Begin(ctx)
	if err != nil {
		return nil, err
	}
	_, err = tx.CopyFrom(ctx, pgx.Identifier{string(outbox.DefaultTable)}, []string{"app", "event_type", "payload"},
		pgx.CopyFromSlice(s.messages, func(i int) ([]any, error) {
			return []any{s.apps[(first+i)%len(s.apps)].id, eventType, s.payloads.append(nil, first+i)}, nil
		}))
	return &outboxLoad{s, first, tx}, err
}

func (r *round) connectAndExec(ctx context.Context, databaseURL, setup string) (*pgx.Conn, error) {
	conn, err := pgx.Connect(ctx, databaseURL)
	if err != nil {
		return nil, err
	}
	r.addCleanup(func() { _ = conn.Close(context.Background()) })
	_, err = conn.Exec(ctx, setup)
	return conn, err
}

// drain commits the rows, and returns the time until the relay has sent the last one.
func (o *outboxLoad) drain(ctx context.Context) (time.Duration, error) {
	for i := range o.stream.messages {
		o.stream.tracker.recordSend(o.first + i)
	}
	startTime := time.Now()
	err := o.tx.Commit(ctx)
	for waiting := true; waiting && err == nil; {
		err = clock.Sleep(ctx, 20*time.Millisecond)
		if err == nil {
			err = o.tx.Conn().QueryRow(ctx, outbox.DefaultTable.Expand(`SELECT EXISTS (SELECT FROM {outbox} WHERE id = $1 AND refusal IS NULL)`),
				o.stream.messages).Scan(&waiting)
		}
	}
	return time.Since(startTime), err
}
