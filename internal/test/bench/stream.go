package bench

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"fmt"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

const setupConcurrency = 8

// stream is a workload instantiated on one tenant: its applications, receivers and delivery tracker.
type stream struct {
	workload
	id        string // unique, for URLs and idempotency keys
	tenant    tenant
	apps      []application
	payloads  *payloadGenerator
	tracker   *deliveryTracker
	retried   atomic.Int64
	tlsConfig *tls.Config // nil if receivers speak plain HTTP
	// abort cancels the round after an error in the benchmark itself.
	abort func(error)
}

func (r *round) newStream(t tenant, w workload, warmUp int) *stream {
	return &stream{
		workload: w, id: rand.Text(), tenant: t, apps: make([]application, w.apps),
		payloads: newPayloadGenerator(w.payloadBytes), tracker: newDeliveryTracker(w, warmUp+w.messages), tlsConfig: r.tlsConfig, abort: r.abort,
	}
}

// openStream creates the workload's applications and receivers, which serve until the round ends. The tracker has capacity
// for warmUp additional messages.
func (r *round) openStream(ctx context.Context, t tenant, w workload, warmUp int) (*stream, error) {
	if w.ingested {
		t = sourceTenant{surehookTenant{t.getAPIClient()}}
	}
	s := r.newStream(t, w, warmUp)
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(setupConcurrency)
	for app := range s.apps {
		group.Go(func() (err error) {
			receivers := make([]*receiver, w.endpointsPerApp)
			for i := range receivers {
				receivers[i], err = startReceiver(r.lifetime, s, app, i)
				if err != nil {
					return err
				}
			}
			s.apps[app], err = t.createApplication(ctx, fmt.Sprintf("bench-%s-%d", s.id, app), receivers, w.disabled)
			return err
		})
	}
	return s, group.Wait()
}

func (s *stream) counts() deliveryCounts {
	c := s.tracker.counts()
	c.retried = s.retried.Load()
	return c
}
