// Package tail implements `surehook tail`.
package tail

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/surehook/surehook/internal/cli"
	"github.com/surehook/surehook/internal/model/clock"
	"github.com/surehook/surehook/sdk/client"
)

const pollInterval = 500 * time.Millisecond

// Command prints an application's messages or, if Endpoint is set, that endpoint's attempts.
type Command struct {
	App, Endpoint string
	EventTypes    []string
	Channel, Tag  string
	// Failed leaves out the attempts that succeeded.
	Failed bool
	// Content adds a message's payload or an attempt's response to a line of text. JSON always has them.
	Content bool
	// Since, unless it is zero, replaces Last, the number of earlier items to begin with.
	Since  time.Time
	Last   int
	Follow bool
}

// Run prints entries. With Follow it polls until ctx is canceled, and retries transient errors.
func (t Command) Run(ctx context.Context, api *client.Client, console *cli.Console) error {
	list := follower{read: func(ctx context.Context, query pageQuery) iter.Seq2[entry, error] {
		if t.Endpoint != "" {
			return t.listAttempts(ctx, api, console, query)
		}
		return t.listMessages(ctx, api, console, query)
	}}
	if err := list.seek(ctx, t.Since, t.Last); err != nil {
		return err
	}
	if !t.Follow {
		return list.poll(ctx)
	}
	for wasFailing := false; ctx.Err() == nil; _ = clock.Sleep(ctx, pollInterval) {
		err := list.poll(ctx)
		switch {
		case err == nil || ctx.Err() != nil:
		case !isTransient(err):
			return err
		case !wasFailing:
			console.Notef("Waiting for the server: %v", err)
		}
		wasFailing = err != nil
	}
	return nil
}

func isTransient(err error) bool {
	if apiErr, ok := errors.AsType[*client.Error](err); ok {
		return apiErr.StatusCode == http.StatusTooManyRequests || apiErr.StatusCode >= http.StatusInternalServerError
	}
	_, unreachable := errors.AsType[*url.Error](err)
	return unreachable || errors.Is(err, io.ErrUnexpectedEOF)
}

func (query pageQuery) getOrder() *client.Order {
	if query.newestFirst {
		return new(client.OrderDescending)
	}
	return new(client.OrderAscending)
}

func (t Command) listMessages(ctx context.Context, api *client.Client, console *cli.Console, query pageQuery) iter.Seq2[entry, error] {
	return toEntries(client.All(func(iterator *string) (*client.MessageList, error) {
		return api.ListMessages(ctx, t.App, &client.ListMessagesParams{
			Iterator: iterator, Limit: &query.pageSize, Order: query.getOrder(), After: cli.Optional(query.from), Before: cli.Optional(query.before),
			EventTypes: t.EventTypes, Channel: cli.Optional(t.Channel), Tag: cli.Optional(t.Tag), WithContent: new(t.Content || console.JSON),
		})
	}), func(m client.MessageOut) entry {
		return entry{id: m.ID, time: m.Timestamp, print: func() error {
			var payload bytes.Buffer
			if t.Content {
				_ = json.Compact(&payload, m.Payload) // the client has parsed it
			}
			return cli.Print(console, m, formatClockTime(m.Timestamp), m.ID, m.EventType, cli.ValueOf(m.EventID), payload.String())
		}}
	})
}

func (t Command) listAttempts(ctx context.Context, api *client.Client, console *cli.Console, query pageQuery) iter.Seq2[entry, error] {
	var status *int
	if t.Failed {
		status = cli.ParseStatus("fail")
	}
	return toEntries(client.All(func(iterator *string) (*client.AttemptList, error) {
		return api.ListEndpointAttempts(ctx, t.App, t.Endpoint, &client.ListEndpointAttemptsParams{
			Iterator: iterator, Limit: &query.pageSize, Order: query.getOrder(), After: cli.Optional(query.from), Before: cli.Optional(query.before),
			EventTypes: t.EventTypes, Channel: cli.Optional(t.Channel), Tag: cli.Optional(t.Tag), WithContent: new(t.Content || console.JSON),
			Status: status, WithMsg: new(true),
		})
	}), func(a client.AttemptOut) entry {
		return entry{id: a.ID, time: a.Timestamp, print: func() error {
			code, response := "---", ""
			if a.ResponseStatusCode != 0 {
				code = strconv.Itoa(a.ResponseStatusCode)
			}
			if t.Content {
				response = a.Response
			}
			outcome := fmt.Sprintf("%-7s  %s  %5d ms", a.StatusText, code, a.ResponseDurationMs)
			return cli.Print(console, a, formatClockTime(a.Timestamp), outcome, a.MsgID, cli.ValueOf(a.Msg).EventType, cli.ValueOf(a.Cause), response)
		}}
	})
}

func toEntries[Item any](items iter.Seq2[Item, error], describe func(Item) entry) iter.Seq2[entry, error] {
	return func(yield func(entry, error) bool) {
		items(func(item Item, err error) bool { return yield(describe(item), err) })
	}
}

func formatClockTime(timestamp time.Time) string {
	return timestamp.Local().Format("2006-01-02 15:04:05.000")
}
