package scheduler_test

import (
	"flag"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/model"
)

var seedCount = flag.Uint64("seeds", 8, "number of seeds for TestRandomWorkloadKeepsInvariants")

const (
	workloadDuration = 45 * time.Second
	// drainTimeout is far below the hourly recheck of blocked endpoints, which would hide a missed wake-up.
	drainTimeout = 3 * time.Minute
	largePayload = 700 << 10 // 44 slots
)

// workload applies random operations to a simulation.
type workload struct {
	*simulation
	// mutable are the endpoints that the operations choose from.
	mutable []*simulatedEndpoint
	// outageUntil has the end of each receiver's outage.
	outageUntil map[*simulatedEndpoint]time.Time
	isActive    bool
}

func respondAfter(class model.ResultClass, duration time.Duration) func() response {
	return func() response { return response{class: class, duration: duration} }
}

func runWorkload(t *testing.T, seed uint64) map[string]int {
	w := &workload{simulation: newSimulation(t, seed, 64), outageUntil: map[*simulatedEndpoint]time.Time{}, isActive: true}
	w.fetchFailureRate = 0.01
	plain, throttled := w.addApp(w.newID(), 0), w.addApp(w.newID(), 20)
	for _, app := range []*fakeApp{plain, throttled} {
		for _, ordering := range []model.Ordering{model.OrderingNone, model.OrderingKey} {
			e := w.addEndpoint(app, ordering, nil)
			e.respond = func() response { return w.chooseResponse(e) }
			w.mutable = append(w.mutable, e)
		}
	}
	w.mutable[0].ThrottleRate = 25
	w.startBacklog()
	w.repeat(60*time.Millisecond, func() bool {
		if w.isActive {
			w.applyOperation(w.mutable[w.random.IntN(len(w.mutable))])
		}
		return w.isActive
	})
	w.run(workloadDuration)

	// From here on nothing rewinds a cursor, except for the endpoints that are still blocked.
	w.isActive = false
	for _, e := range w.mutable {
		if e.Disabled() || e.Pause.Active(w.now) && e.Pause.Until.IsZero() {
			w.unblockEndpoint(e)
		}
	}
	hasRows := func(e *simulatedEndpoint) bool { return len(e.rows) > 0 }
	for deadline := w.now.Add(drainTimeout); slices.ContainsFunc(w.endpoints, hasRows) && w.now.Before(deadline); {
		w.run(time.Second)
	}
	for _, e := range w.endpoints {
		require.Empty(t, e.rows, "lost: rows are still pending")
	}
	w.run(time.Minute)
	assert.Zero(t, w.scheduler.DeliveryCount())
	assert.Zero(t, w.scheduler.EndpointCount(), "idle endpoints are released")
	assert.Less(t, w.counts["fetch"], 4*w.counts["request"], "fetches must make progress")
	return w.counts
}

// startBacklog adds a tenant that always has more replays due than the budget admits, and one endpoint
// of the same tenant whose payloads exceed the whole background budget.
func (w *workload) startBacklog() {
	app := w.addApp(w.newID(), 0)
	large := w.addEndpoint(app, model.OrderingNone, respondAfter(model.ResultSuccess, 300*time.Millisecond))
	busy := []*simulatedEndpoint{large}
	for range 3 {
		busy = append(busy, w.addEndpoint(app, model.OrderingNone, func() response {
			return response{class: model.ResultSuccess, duration: 600*time.Millisecond + w.randomDuration(300*time.Millisecond)}
		}))
	}
	w.repeat(time.Second, func() bool {
		for _, e := range busy {
			size, backlog := 100, 25
			if e == large {
				size, backlog = largePayload, 2
			}
			for len(e.rows) < backlog {
				w.insertMessage(e, model.ClassRetry, size, 0)
			}
		}
		return w.isActive
	})
}

func (w *workload) chooseResponse(e *simulatedEndpoint) response {
	result := response{class: model.ResultSuccess, duration: w.randomDuration(80 * time.Millisecond)}
	switch permille := w.random.IntN(1000); {
	case w.now.Before(w.outageUntil[e]):
		result.class = model.ResultRetryable
	case !w.isActive:
	case permille < 100:
		result.class = model.ResultRejected
	case permille < 130:
		result.class = model.ResultThrottled
		result.retryAfter = time.Second
	case permille < 145:
		result.class = model.ResultUnavailable
		result.duration = requestTimeout
	case permille < 155:
		result.class = "" // the payload could not be loaded
	case permille < 156:
		result.class = model.ResultInternal
	case permille < 157:
		result.class = model.ResultGone
	}
	return result
}

func (w *workload) applyOperation(e *simulatedEndpoint) {
	switch permille := w.random.IntN(1000); {
	case permille < 650:
		w.insertMessage(e, model.ClassInitial, 100, 0)
	case permille < 680:
		w.insertBurst(e, 15)
	case permille < 720:
		w.insertMessage(e, model.ClassInitial, 100, w.randomDuration(5*time.Second))
	case permille < 760:
		w.insertMessage(e, model.ClassInitial, w.random.IntN(largePayload), 0)
	case permille < 860:
		w.resendMessage(e)
	case permille < 890:
		w.recoverDeliveries(e)
	case permille < 905:
		e.MaxConcurrency = 1 + w.random.IntN(8)
		w.commitEdit(e)
	case permille < 920:
		var until time.Time
		if w.random.IntN(3) > 0 {
			until = w.now.Add(w.randomDuration(3 * time.Second))
		}
		e.Pause = e.Pause.Begin(w.now, until)
		w.commitEdit(e)
	case permille < 925:
		e.DisabledReason = model.DisabledFailing
		w.commitEdit(e)
	case permille < 975:
		if e.Disabled() || e.Pause.Active(w.now) {
			w.unblockEndpoint(e)
		}
	case permille < 985:
		w.outageUntil[e] = w.now.Add(w.randomDuration(12 * time.Second))
		w.insertBurst(e, 25)
	case permille < 995:
		w.inputs = append(w.inputs, func() { w.scheduler.ShedEndpoints(2) })
	case permille < 998:
		w.counts["lease loss"]++
		w.inputs = append(w.inputs, w.loseLease)
	default:
		w.counts["crash"]++
		w.inputs = append(w.inputs, w.restartWorker)
	}
}

func (w *workload) insertBurst(e *simulatedEndpoint, count int) {
	for range count {
		w.insertMessage(e, model.ClassInitial, 100, 0)
	}
}

func (w *workload) unblockEndpoint(e *simulatedEndpoint) {
	if e.Disabled() {
		e.DisabledReason = ""
		e.Health = e.Health.Reset()
	}
	e.Pause = e.Pause.End(w.now)
	w.commitEdit(e)
}

// resendMessage adds a resend of a pending message, unless it has one.
func (w *workload) resendMessage(e *simulatedEndpoint) {
	if len(e.rows) == 0 {
		return
	}
	row := e.rows[w.random.IntN(len(e.rows))].PendingSend
	if slices.ContainsFunc(e.rows, func(other *fakeRow) bool { return other.Message == row.Message && other.Class == model.ClassManual }) {
		return
	}
	w.counts["resend"]++
	row.SendNumber = model.SendReplay + model.SendNumber(w.newSeq())
	row.Class = model.ClassManual
	row.Due = w.now
	row.Attempts = 0
	if row.OrderKey == nil {
		row.Seq = w.newSeq()
	}
	w.insertRow(e, row)
}

// recoverDeliveries requeues the dead letters and makes the retries due.
func (w *workload) recoverDeliveries(e *simulatedEndpoint) {
	for _, row := range e.deadLetters {
		w.counts["recovery"]++
		row.Class = model.ClassRetry
		row.Position = model.Position{Due: w.now, Seq: w.newSeq()}
		row.Attempts = 0
		w.insertRow(e, row)
	}
	e.deadLetters = nil
	e.expediteRetries(w.now)
	w.notify(e, model.ClassRetry, w.now)
}

// To try more seeds: go test ./worker/scheduler -run RandomWorkload -seeds 1000.
func TestRandomWorkloadKeepsInvariants(t *testing.T) {
	t.Parallel()
	totals := map[string]int{}
	for seed := range *seedCount {
		t.Run(fmt.Sprintf("seed=%d", seed), func(t *testing.T) {
			for situation, count := range runWorkload(t, seed) {
				totals[situation] += count
			}
		})
	}
	t.Log(totals)
	for _, situation := range []string{"retry", "exhausted", "discarded", "not applied", "probe", "outage ended", "resend", "recovery", "lease loss", "crash"} {
		assert.Positive(t, totals[situation], "the workload must cover: %s", situation)
	}
}

func TestSameSeedGivesSameRun(t *testing.T) {
	t.Parallel()
	first := runWorkload(t, 1)
	assert.Equal(t, first, runWorkload(t, 1))
}

func TestHangingLargeRetriesDoNotBlockOtherTenants(t *testing.T) {
	t.Parallel()
	const defaultSlotCount, maxPayload, hangDuration = 8192, 25 << 20, 15 * time.Second
	s := newSimulation(t, 0, defaultSlotCount)
	hangingApp := s.addApp(s.newID(), 0)
	for range 6 {
		e := s.addEndpoint(hangingApp, model.OrderingNone, respondAfter(model.ResultSuccess, hangDuration))
		for range 3 {
			s.insertMessage(e, model.ClassRetry, maxPayload, 0)
		}
	}
	// The hanging tenant waits for longer than starvationTimeout by design.
	s.repeat(time.Second, func() bool {
		for _, e := range s.endpoints {
			clear(e.progressAt[:])
		}
		return true
	})
	s.run(time.Second)

	otherApp, respond := s.addApp(s.newID(), 0), respondAfter(model.ResultSuccess, time.Millisecond)
	small, large := s.addEndpoint(otherApp, model.OrderingNone, respond), s.addEndpoint(otherApp, model.OrderingKey, respond)
	s.insertMessage(small, model.ClassRetry, 100, 0)
	s.insertMessage(large, model.ClassRetry, maxPayload, 0)
	s.run(100 * time.Millisecond)
	assert.Empty(t, small.rows, "a small retry of another tenant is sent immediately")

	s.run(2 * hangDuration)
	assert.Empty(t, large.rows, "a large retry of another tenant waits for one turn of the hanging tenant")

	s.run(6 * hangDuration)
	for _, e := range s.endpoints {
		assert.Empty(t, e.rows)
	}
	assert.Less(t, s.counts["fetch"], 100, "rows that wait for slots are not polled")
}

func TestClockStepDiscardsWakeTimes(t *testing.T) {
	t.Parallel()
	s := newSimulation(t, 0, 64)
	e := s.addEndpoint(s.addApp(s.newID(), 0), model.OrderingNone, respondAfter(model.ResultInternal, time.Millisecond))
	s.insertMessage(e, model.ClassInitial, 100, 0)
	s.run(100 * time.Millisecond)
	require.Equal(t, 1, s.counts["request"], "an internal failure pauses the endpoint")

	e.respond = respondAfter(model.ResultSuccess, time.Millisecond)
	s.now = s.now.Add(-24 * time.Hour)
	s.scheduler.HandleClockStep(s.now)
	s.insertMessage(e, model.ClassInitial, 100, 0)
	s.run(100 * time.Millisecond)
	assert.Equal(t, 2, s.counts["request"])
}
