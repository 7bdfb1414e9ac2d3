package sending

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/surehook/surehook/internal/lists"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/access"
	"github.com/surehook/surehook/internal/model/apperr"
	"github.com/surehook/surehook/internal/store"
	"github.com/surehook/surehook/internal/store/queuedb"
)

const (
	// MaxBatch is the maximum number of messages in a batch.
	MaxBatch = 1000
	// maxDeliveriesPerBatch keeps a batch with a large fan-out within the request timeout.
	maxDeliveriesPerBatch = 50_000
	// maxBatchRoutingTime does the same for a batch with slow filters or schemas.
	maxBatchRoutingTime = 2500 * time.Millisecond
)

// Item is one message of a batch.
type Item struct {
	Request Request
	// Err is the reason for the rejection. SendBatch skips an item whose Err is already set.
	Err error
	// Message is the stored message.
	Message model.Message

	// index is the item's index in the batch. The other fields are set by routeBatch.
	index          int
	submission     *model.Submission
	releaseBacklog func()
}

var errStale = errors.New("the cached route's revision is stale")

// SendBatch accepts messages in their order, in one transaction, and sets each item's Message or Err.
// If it returns an error, none was accepted.
func (s *Service) SendBatch(ctx context.Context, caller access.Caller, items []Item) error {
	if err := caller.Require(access.Send); err != nil {
		return err
	}
	if len(items) == 0 || len(items) > MaxBatch {
		return apperr.NewInvalidField("messages", "must have 1 to %d items, not %d", MaxBatch, len(items))
	}
	var valid []*Item
	for i := range items {
		item := &items[i]
		item.index = i
		if item.Err == nil {
			item.Message, item.Err = item.Request.buildMessage(s.deps.Clock.Now())
		}
		if item.Err == nil {
			valid = append(valid, item)
		}
	}
	// A stale route restarts the whole batch, because storing the other messages first could break their order.
	receivedAt := time.Now()
	for {
		if err := s.attemptBatch(ctx, caller, valid, receivedAt); !errors.Is(err, errStale) {
			return err
		}
	}
}

func (s *Service) attemptBatch(ctx context.Context, caller access.Caller, items []*Item, receivedAt time.Time) error {
	routed, err := s.routeBatch(ctx, caller, items, receivedAt)
	defer func() {
		for _, item := range routed {
			item.releaseBacklog()
		}
	}()
	if err != nil || len(routed) == 0 {
		return err
	}
	return s.deps.DB.RunTx(ctx, func(tx *store.Tx) error { return s.storeBatch(ctx, tx, caller, routed) })
}

// routeBatch returns the items that may be stored. It does so even with an error, because each holds a backlog reservation.
func (s *Service) routeBatch(ctx context.Context, caller access.Caller, items []*Item, receivedAt time.Time) (routed []*Item, _ error) {
	// After a retryable rejection all later messages are rejected too, so that resubmitting them keeps the order.
	var retryableErr error
	deliveryCount, startedAt := 0, time.Now()
	notFoundErrors := map[model.AppRef]error{}
	for _, item := range items {
		if retryableErr == nil && (deliveryCount >= maxDeliveriesPerBatch || time.Since(startedAt) > maxBatchRoutingTime) {
			retryableErr = apperr.New(apperr.RateLimited, "batch routing limit reached (deliveries=%d, max=%d; elapsed=%s, max=%s); resubmit from index %d",
				deliveryCount, maxDeliveriesPerBatch, time.Since(startedAt).Round(time.Millisecond), maxBatchRoutingTime, item.index)
		}
		if item.Request.NewApp != nil {
			delete(notFoundErrors, item.Request.App)
		}
		item.Err = cmp.Or(retryableErr, notFoundErrors[item.Request.App])
		if item.Err != nil {
			continue
		}
		item.submission, item.releaseBacklog, item.Err = s.prepareSubmission(ctx, caller, &item.Request, item.Message, receivedAt)
		switch {
		case item.Err == nil:
			routed = append(routed, item)
			deliveryCount += len(item.submission.Recipients)
		case apperr.Is(item.Err, apperr.NotFound):
			notFoundErrors[item.Request.App] = item.Err
		case apperr.Is(item.Err, apperr.RateLimited):
			retryableErr = item.Err
		case apperr.Is(item.Err, apperr.Unavailable) || apperr.Is(item.Err, apperr.Internal):
			return routed, item.Err
		}
	}
	return routed, nil
}

func (s *Service) storeBatch(ctx context.Context, tx *store.Tx, caller access.Caller, items []*Item) error {
	for len(items) > 0 {
		submissions := lists.Map(items, func(item *Item) *model.Submission { return item.submission })
		results, err := s.committer.acceptSubmissions(ctx, tx, submissions, queuedb.WaitForLocks)
		if err != nil {
			return err
		}
		var deferredItems []*Item
		for i, result := range results {
			switch result.Status {
			case model.AcceptStale:
				s.routes.markStale(routeKey{caller.Scope, items[i].Request.App}, submissions[i].Revision)
				err = errStale
			case model.AcceptDeferred:
				deferredItems = append(deferredItems, items[i])
			default:
				items[i].Message, items[i].Err = applyAcceptResult(submissions[i].Message, result)
			}
		}
		if err != nil {
			return err
		}
		items = deferredItems
	}
	return nil
}
