package chaos

import (
	"context"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/surehook/surehook/internal/model/clock"
	"github.com/surehook/surehook/sdk/client"
)

// checkHistory compares each endpoint's stats and message list with the requests that its receiver recorded.
func (r *run) checkHistory(ctx context.Context) error {
	// Results are recorded and aggregated shortly after the receiver responds.
	deadline := time.Now().Add(r.StallTimeout)
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(3)
	for _, app := range r.apps {
		for _, e := range app.endpoints {
			group.Go(func() error {
				received := r.tracker.sumReceipts(func(other *endpoint) bool { return other == e })
				if err := r.checkCounts(ctx, e, received.deliveries, deadline); err != nil {
					return fmt.Errorf("read the stats of %s: %w", e.id, err)
				}
				if err := r.checkList(ctx, e, received.deliveries); err != nil {
					return fmt.Errorf("list the messages of %s: %w", e.id, err)
				}
				return nil
			})
		}
	}
	return group.Wait()
}

func (r *run) checkCounts(ctx context.Context, e *endpoint, deliveries int64, deadline time.Time) error {
	api := e.app.clients[0]
	for {
		stats, err := api.GetEndpointStats(ctx, e.app.id, e.id, nil)
		if err != nil {
			return err
		}
		if *stats == (client.EndpointStats{Success: deliveries}) {
			break
		}
		if time.Now().After(deadline) {
			r.violations.add(historyMismatch, "%s acknowledged %d messages, and its stats are %+v", e.id, deliveries, *stats)
			break
		}
		if err := clock.Sleep(ctx, 100*time.Millisecond); err != nil {
			return err
		}
	}
	attempts, err := api.GetEndpointAttemptStats(ctx, e.app.id, e.id, nil)
	if err != nil {
		return err
	}
	// A killed worker's attempts are not logged, so the count may be below the receiver's.
	succeeded := r.tracker.sumReceipts(func(other *endpoint) bool { return other == e }).succeeded
	if attempts.Success < deliveries || attempts.Success > succeeded {
		r.violations.add(historyMismatch, "%s acknowledged %d messages in %d requests, and has %d successful attempts", e.id, deliveries, succeeded, attempts.Success)
	}
	return nil
}

func (r *run) checkList(ctx context.Context, e *endpoint, deliveries int64) error {
	var listed int64
	for message, err := range client.All(func(iterator *string) (*client.EndpointMessageList, error) {
		return e.app.clients[1].ListEndpointMessages(ctx, e.app.id, e.id, &client.ListEndpointMessagesParams{Limit: new(250), Iterator: iterator})
	}) {
		if err != nil {
			return err
		}
		switch n, intact := r.parsePayload(message.Payload); {
		case !intact:
			r.violations.add(historyMismatch, "%s is shown as %.200q", message.ID, message.Payload)
		case !r.tracker.recordListed(n, e, message.ID):
			r.violations.add(historyMismatch, "%s lists %s more than once or incorrectly", e.id, message.ID)
		case message.StatusText != "success":
			r.violations.add(historyMismatch, "%s acknowledged %s, whose status is %s", e.id, message.ID, message.StatusText)
		default:
			listed++
		}
	}
	if listed != deliveries {
		r.violations.add(historyMismatch, "%s acknowledged %d messages, and lists %d as succeeded", e.id, deliveries, listed)
	}
	return nil
}
