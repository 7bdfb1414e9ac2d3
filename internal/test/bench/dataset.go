package bench

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/id"
)

// The dataset's size at --scale 1: 10 million messages in total.
const (
	seedEndpointCount = 100_000
	pausedEndpoints   = 50
	retryingEndpoints = 50
	// idleEndpoints belong to the large application and have no deliveries.
	idleEndpoints = 20

	typicalMessages  = 6_900_000
	busyMessages     = 2_000_000
	failedMessages   = 100_000
	pausedMessages   = 900_000
	retryingMessages = 100_000
)

const (
	// rareLabel is the event type, channel, tag and eventId of only the busy endpoint's oldest message.
	rareLabel = "rare"
	// unusedLabel is an event type, a channel and a tag that no message has.
	unusedLabel = "unused"
	failedType  = "refund.created"
	idleType    = "report.ready"
)

func listCommonTypes() []string {
	return []string{eventType, "invoice.created", "customer.updated", "order.shipped"}
}

// dataset is a tenant's synthetic history over a whole retention period. Only applications and endpoints are held in memory.
// Each message is a function of its cohort and index, so the tables can be written independently and stay consistent.
type dataset struct {
	tenant id.ID
	// Messages are created in [start, end), and applications and endpoints before start.
	start, end time.Time
	apps       []*seedApp
	endpoints  []*seedEndpoint

	// busy and failures have an endpoint each, both in the large application.
	typical, busy, failures, paused, retrying *cohort
	// unexpected receives any resend of a delivery that has already ended.
	unexpected *stream
	// recovered is true once the recovery of failures has been requested.
	recovered bool
}

type seedApp struct {
	id  id.ID
	uid string
}

func (a *seedApp) path() string { return "/api/v1/app/" + id.Application.Format(a.id) }

type seedEndpoint struct {
	id       id.ID
	index    int // in dataset.endpoints
	app      *seedApp
	receiver *receiver
	// eventTypes is nil for all.
	eventTypes []string
	ordering   model.Ordering
	// These times are zero unless its cohort is paused or retrying.
	pausedAt, failingSince, lastFailure time.Time
}

func (e *seedEndpoint) path() string { return e.app.path() + "/endpoint/" + id.Endpoint.Format(e.id) }

// planDataset also starts the receivers.
func (l *largeRun) planDataset(tenant id.ID, start time.Time) (*dataset, error) {
	scaled := func(n int) int { return int(math.Ceil(float64(n) * l.Scale)) }
	d := &dataset{tenant: tenant, start: start, end: time.Now().Add(-time.Minute)}
	newCohort := func(seed uint64, status model.Status, messages int, from, until time.Time) *cohort {
		messages = scaled(messages)
		return &cohort{seed: seed, status: status, messages: messages, from: from, interval: until.Sub(from) / time.Duration(messages), burst: 1}
	}
	d.typical = newCohort(1, model.StatusSucceeded, typicalMessages, d.start, d.end)
	d.typical.burst = 5
	d.busy = newCohort(2, model.StatusSucceeded, busyMessages, d.start, d.end)
	d.busy.hasRareFirstMessage = true
	d.failures = newCohort(3, model.StatusFailed, failedMessages, d.start, d.end)
	d.failures.fullSize = true
	d.paused = newCohort(4, model.StatusPending, pausedMessages, d.end.Add(-24*time.Hour), d.end)
	// At this age a delivery has had five attempts, and the sixth is due in several hours.
	d.retrying = newCohort(5, model.StatusSending, retryingMessages, d.end.Add(-4*time.Hour), d.end.Add(-3*time.Hour))

	startReceivers := func(endpoints, messages int) (s *stream, receivers []*receiver, err error) {
		s = l.round.newStream(l.tenant, workload{apps: endpoints, endpointsPerApp: 1, messages: messages, payloadBytes: 1 << 10, untimed: true}, 0)
		for i := 0; i < endpoints && err == nil; i++ {
			var r *receiver
			r, err = startReceiver(l.round.lifetime, s, i, 0)
			receivers = append(receivers, r)
		}
		return s, receivers, err
	}
	unexpected, unexpectedReceivers, err := startReceivers(1, 0)
	if err != nil {
		return nil, err
	}
	d.unexpected = unexpected
	large := d.addApp()
	d.busy.endpoints = []*seedEndpoint{d.addEndpoint(large, unexpectedReceivers[0], append(listCommonTypes(), rareLabel))}
	for range idleEndpoints {
		d.addEndpoint(large, unexpectedReceivers[0], []string{idleType})
	}
	for c, endpoints := range map[*cohort]int{d.failures: 1, d.paused: scaled(pausedEndpoints), d.retrying: scaled(retryingEndpoints)} {
		var receivers []*receiver
		c.stream, receivers, err = startReceivers(endpoints, c.messages)
		if err != nil {
			return nil, err
		}
		for _, r := range receivers {
			if c == d.failures {
				c.endpoints = append(c.endpoints, d.addEndpoint(large, r, []string{failedType}))
			} else {
				c.endpoints = append(c.endpoints, d.addEndpoint(d.addApp(), r, nil))
			}
		}
	}
	for range max(1, scaled(seedEndpointCount)-len(d.endpoints)) {
		d.typical.endpoints = append(d.typical.endpoints, d.addEndpoint(d.addApp(), unexpectedReceivers[0], nil))
	}

	d.paused.endpoints[0].ordering = model.OrderingKey
	for _, e := range d.paused.endpoints {
		e.pausedAt = d.paused.from
	}
	for _, e := range d.retrying.endpoints {
		e.failingSince, e.lastFailure = d.retrying.from, d.retrying.getTime(d.retrying.messages-1).Add(getAttemptOffset(waitingAttempts-1))
	}
	return d, nil
}

func (d *dataset) nextID() id.ID {
	return id.At(d.start.Add(-24 * time.Hour).Add(time.Duration(len(d.apps)+len(d.endpoints)) * time.Millisecond))
}

func (d *dataset) addApp() *seedApp {
	app := &seedApp{d.nextID(), fmt.Sprint("customer-", len(d.apps))}
	d.apps = append(d.apps, app)
	return app
}

func (d *dataset) addEndpoint(app *seedApp, r *receiver, eventTypes []string) *seedEndpoint {
	e := &seedEndpoint{id: d.nextID(), index: len(d.endpoints), app: app, receiver: r, eventTypes: eventTypes, ordering: model.OrderingNone}
	d.endpoints = append(d.endpoints, e)
	return e
}

// selectCohorts returns the cohorts that have one of statuses, or all cohorts if statuses is empty.
func (d *dataset) selectCohorts(statuses ...model.Status) []*cohort {
	return slices.DeleteFunc([]*cohort{d.typical, d.busy, d.failures, d.paused, d.retrying}, func(c *cohort) bool {
		return len(statuses) > 0 && !slices.Contains(statuses, c.status)
	})
}

// countDrained returns the number of backlog deliveries received.
func (d *dataset) countDrained() int64 {
	return d.paused.stream.tracker.delivered.Load() + d.retrying.stream.tracker.delivered.Load()
}
