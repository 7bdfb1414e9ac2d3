package worker

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/surehook/surehook/internal/delivery"
	"github.com/surehook/surehook/internal/destination"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/telemetry"
	"github.com/surehook/surehook/internal/telemetry/logs"
	"github.com/surehook/surehook/worker/scheduler"
)

const (
	// Payloads from largePayloadBytes up are loaded separately, so that small ones never wait for them.
	largePayloadBytes  = 16 << 10
	bytesPerLoad       = 1 << 20
	maxConcurrentLoads = 2
	// startTimeout bounds the time from admission to the request, and so the staleness of the target.
	startTimeout = 3 * time.Second
)

// sender loads the payloads of admitted deliveries, and makes each request on its own goroutine.
type sender struct {
	*Options
	events *eventQueue
	lease  *workerLease
	// smallLoads and largeLoads are semaphores.
	smallLoads, largeLoads chan struct{}
}

func newSender(options *Options, events *eventQueue, lease *workerLease) *sender {
	return &sender{
		Options: options, events: events, lease: lease,
		smallLoads: make(chan struct{}, maxConcurrentLoads), largeLoads: make(chan struct{}, maxConcurrentLoads),
	}
}

// loadBatch is the deliveries whose messages one query reads. Deliveries of the same message share it.
type loadBatch struct {
	semaphore  chan struct{}
	deliveries []*scheduler.Delivery
	messages   map[id.ID]*model.Message
	byteCount  int
}

func (b *loadBatch) addDelivery(d *scheduler.Delivery) {
	if b.messages == nil {
		b.messages = map[id.ID]*model.Message{}
	}
	d.Message = b.messages[d.Pending.Message]
	if d.Message == nil {
		d.Message = &model.Message{ID: d.Pending.Message, App: d.Target.App.ID}
		b.messages[d.Message.ID] = d.Message
		b.byteCount += d.Pending.Size
	}
	b.deliveries = append(b.deliveries, d)
}

// startDeliveries never blocks. Each delivery is posted as completed, with or without an attempt.
func (s *sender) startDeliveries(ctx context.Context, deliveries []*scheduler.Delivery) {
	small, large := loadBatch{semaphore: s.smallLoads}, loadBatch{semaphore: s.largeLoads}
	startLoad := func(batch *loadBatch) {
		if len(batch.deliveries) > 0 {
			go s.loadAndSend(ctx, *batch, time.Now().Add(startTimeout))
			*batch = loadBatch{semaphore: batch.semaphore}
		}
	}
	for _, d := range deliveries {
		d.Message = s.PayloadCache.Take(d.Pending.Message, d.Target.Revision)
		if d.Message != nil {
			go s.runDelivery(ctx, d)
			continue
		}
		batch := &small
		if d.Pending.Size >= largePayloadBytes {
			batch = &large
		}
		batch.addDelivery(d)
		if batch.byteCount >= bytesPerLoad {
			startLoad(batch)
		}
	}
	startLoad(&small)
	startLoad(&large)
}

func (s *sender) loadAndSend(ctx context.Context, batch loadBatch, deadline time.Time) {
	loadCtx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	batch.semaphore <- struct{}{}
	err := s.Queue.LoadMessages(loadCtx, slices.Collect(maps.Values(batch.messages)))
	<-batch.semaphore
	s.Telemetry.CountWorkerError(telemetry.OperationLoad, err)

	if err != nil || time.Now().After(deadline) {
		if err != nil && ctx.Err() == nil {
			logs.Error(s.Log, "cannot load payloads; trying again", err)
		}
		s.events.postCompleted(batch.deliveries...)
		return
	}
	for _, d := range batch.deliveries {
		go s.runDelivery(ctx, d)
	}
}

func (s *sender) runDelivery(ctx context.Context, d *scheduler.Delivery) {
	s.sendDelivery(ctx, d)
	s.events.postCompleted(d)
}

func (s *sender) sendDelivery(ctx context.Context, d *scheduler.Delivery) {
	switch isErased := id.Compare(d.Message.ID, d.Target.App.ErasedBefore) < 0; {
	case d.Message.PayloadCorrupt && !isErased:
		s.Log.Error("a stored payload is corrupt; its delivery fails",
			"message", id.Message.Format(d.Message.ID), "endpoint", id.Endpoint.Format(d.Pending.Endpoint))
		d.Reason = model.ReasonPayloadCorrupt
		return
	case d.Message.Payload == nil || isErased:
		d.Reason = model.ReasonPayloadErased
		return
	case !s.lease.isValid(d.Worker):
		return
	}
	attemptID := s.Clock.NewID()
	span := s.Telemetry.StartAttempt(d.Message)
	defer s.Telemetry.EndAttempt(ctx, span, &d.Result)
	result := s.sendEnvelope(ctx, d, span.Parent)
	if ctx.Err() != nil {
		return
	}
	d.RetryAfter = result.RetryAfter
	d.Attempt = &model.Attempt{
		ID: attemptID, Message: d.Message.ID, Endpoint: d.Pending.Endpoint, URL: d.Target.Endpoint.URL, Manual: d.Pending.Manual,
		Class: result.Class, StatusCode: result.StatusCode, Response: result.Response, Duration: result.Duration, Failure: result.Failure, Cause: result.Cause,
	}
}

func (s *sender) sendEnvelope(ctx context.Context, d *scheduler.Delivery, traceParent string) destination.Result {
	envelope, err := delivery.BuildEnvelope(d.Target, d.Message, s.Clock.Now())
	if err != nil {
		logs.Error(s.Log, "cannot sign a delivery", err, "endpoint", id.Endpoint.Format(d.Pending.Endpoint))
		return destination.Errorf(model.FailureInternal, "Surehook could not sign the request. It will try again.").ToResult(0)
	}
	if traceParent != "" {
		envelope.Headers["Traceparent"] = traceParent
	}
	return d.Config.Destination.Send(ctx, []destination.Envelope{envelope})[0]
}
