package scheduler_test

import (
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"sort"
	"testing"
	"time"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/health"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/worker/scheduler"
)

const (
	requestTimeout = 2 * time.Second
	syncInterval   = 500 * time.Millisecond
)

var retrySchedule = []time.Duration{200 * time.Millisecond, time.Second, 3 * time.Second, 5 * time.Second}

// simulation runs a Scheduler as the worker does, against an in-memory database and receivers, on a fake clock.
// The scheduler runs only after an event or at NextWakeTime, so a missed wake-up leaves rows pending.
type simulation struct {
	t         *testing.T
	random    *rand.Rand
	now       time.Time
	lastSeq   int64
	slotCount int
	scheduler *scheduler.Scheduler
	endpoints []*simulatedEndpoint
	// timers are sorted by time. inputs are the scheduler calls that wait for the current fetch to end.
	timers []timer
	inputs []func()
	// lease is the id of the current worker lease.
	lease id.ID
	// fetchFailureRate is the probability that a fetch fails.
	fetchFailureRate float64
	emptyPlanCount   int
	checker
}

type timer struct {
	at  time.Time
	run func()
}

type simulatedEndpoint struct {
	fakeEndpoint
	// respond returns the receiver's response to a request.
	respond func() response
	endpointHistory
}

type response struct {
	class                model.ResultClass
	duration, retryAfter time.Duration
}

func newSimulation(t *testing.T, seed uint64, slotCount int) *simulation {
	s := &simulation{t: t, random: rand.New(rand.NewPCG(seed, 0)), now: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC), slotCount: slotCount}
	s.checker = newChecker()
	s.restartWorker()
	s.repeat(syncInterval, func() bool {
		s.inputs = append(s.inputs, s.syncLeases)
		return true
	})
	return s
}

func (s *simulation) newSeq() int64 {
	s.lastSeq++
	return s.lastSeq
}

func (s *simulation) newID() (result id.ID) {
	binary.BigEndian.PutUint64(result[8:], uint64(s.newSeq()))
	return result
}

func (s *simulation) randomDuration(limit time.Duration) time.Duration {
	return time.Duration(1+s.random.Int64N(limit.Microseconds())) * time.Microsecond
}

func (s *simulation) runAfter(delay time.Duration, run func()) {
	at := s.now.Add(delay)
	index := sort.Search(len(s.timers), func(i int) bool { return s.timers[i].at.After(at) })
	s.timers = slices.Insert(s.timers, index, timer{at, run})
}

// repeat calls run at each interval until it returns false.
func (s *simulation) repeat(interval time.Duration, run func() bool) {
	s.runAfter(interval, func() {
		if run() {
			s.repeat(interval, run)
		}
	})
}

func (s *simulation) advanceClock(until time.Time) {
	for len(s.timers) > 0 && !s.timers[0].at.After(until) {
		next := s.timers[0]
		s.timers = s.timers[1:]
		s.now = next.at
		next.run()
	}
	s.now = until
}

func (s *simulation) addApp(tenant id.ID, rate int) *fakeApp {
	return &fakeApp{ID: s.newID(), Tenant: tenant, ThrottleRate: rate}
}

func (s *simulation) addEndpoint(app *fakeApp, ordering model.Ordering, respond func() response) *simulatedEndpoint {
	e := &simulatedEndpoint{respond: respond}
	e.app = app
	e.Endpoint = model.Endpoint{ID: s.newID(), Tenant: app.Tenant, App: app.ID, Ordering: ordering, MaxConcurrency: 32}
	s.endpoints = append(s.endpoints, e)
	return e
}

func (s *simulation) getEndpoint(endpoint id.ID) *simulatedEndpoint {
	return s.endpoints[slices.IndexFunc(s.endpoints, func(e *simulatedEndpoint) bool { return e.ID == endpoint })]
}

// notify delivers a notification after a random delay, and acquires the endpoint's lease if necessary.
func (s *simulation) notify(e *simulatedEndpoint, class model.QueueClass, from time.Time) {
	batch := model.NotificationBatch{CreatedAt: s.now, Notifications: []model.Notification{{Endpoint: e.ID, Class: class, From: from}}}
	s.runAfter(s.randomDuration(20*time.Millisecond), func() {
		s.inputs = append(s.inputs, func() {
			s.scheduler.ObserveNotificationDelay(batch)
			if unapplied := s.scheduler.ApplyNotifications(batch.Notifications); len(unapplied) > 0 {
				s.acquireLease(e)
				s.scheduler.ApplyNotifications(unapplied)
			}
		})
	})
}

func (s *simulation) insertRow(e *simulatedEndpoint, row model.PendingSend) {
	row.Endpoint = e.ID
	row.StartedAt = row.Due.Add(-e.Pause.Total(s.now))
	inserted := &fakeRow{PendingSend: row}
	if row.Due.After(s.now) {
		inserted.notBefore = row.Due
	}
	e.rows = append(e.rows, inserted)
	s.notify(e, row.Class, s.now)
}

func (s *simulation) insertMessage(e *simulatedEndpoint, class model.QueueClass, size int, delay time.Duration) {
	row := model.PendingSend{Message: s.newID(), Class: class, Due: s.now.Add(delay), Seq: s.newSeq(), Size: size}
	row.OrderKey = e.Ordering.OrderKey(string(rune('a' + s.random.IntN(3))))
	s.insertRow(e, row)
}

// commitEdit follows a change of e's configuration.
func (s *simulation) commitEdit(e *simulatedEndpoint) {
	e.app.revision++
	s.notify(e, model.AllClasses, model.MinTime)
}

func (s *simulation) acquireLease(e *simulatedEndpoint) {
	e.isLeased = true
	e.requestTimes = nil // the rate limiter is not handed over
	s.scheduler.AddEndpoint(e.ID, e.release.DueFrom)
	e.release = model.EndpointRelease{}
}

func (s *simulation) syncLeases() {
	releases, _ := s.scheduler.ReleaseEndpoints(len(s.endpoints), func(id.ID) bool { return false })
	for _, release := range releases {
		e := s.getEndpoint(release.Endpoint)
		e.isLeased = false
		e.release = release
	}
	for _, e := range s.endpoints {
		if !e.isLeased && !e.release.WakeAt.IsZero() && e.release.WakeAt.Before(s.now.Add(2*time.Second)) {
			s.acquireLease(e)
		}
	}
	s.checkProgress()
}

// loseLease reaps the worker's lease. Its deliveries continue, but their results are fenced.
func (s *simulation) loseLease() {
	s.lease = s.newID()
	for _, e := range s.endpoints {
		if e.isLeased {
			e.isLeased = false
			e.release = model.EndpointRelease{DueFrom: model.MinTime, WakeAt: s.now}
		}
	}
	s.scheduler.ResetEndpoints(s.lease, nil)
}

func (s *simulation) restartWorker() {
	policy := health.Policy{DownAfter: time.Second, WarnAfter: time.Hour, DisableAfter: 2 * time.Hour}
	s.scheduler = scheduler.New(scheduler.Config{SlotCount: s.slotCount, CPUCount: 1, HealthPolicy: policy, Random: s.random.Float64})
	s.scheduler.Advance(s.now)
	s.activeRequests = nil
	s.loseLease()
}

// run is the dispatch loop.
func (s *simulation) run(duration time.Duration) {
	for end := s.now.Add(duration); s.now.Before(end); {
		s.scheduler.Advance(s.now)
		inputs := s.inputs
		s.inputs = nil
		for _, input := range inputs {
			input()
			s.handleOutput()
		}
		if s.scheduler.CanFetch(s.now) {
			s.fetch()
			s.handleOutput()
			continue
		}
		s.emptyPlanCount = 0
		next := s.timers[0].at
		if wakeAt := s.scheduler.NextWakeTime(s.now); !wakeAt.IsZero() && wakeAt.Before(next) {
			next = s.now.Add(max(wakeAt.Sub(s.now), time.Microsecond))
		}
		s.advanceClock(next)
	}
}

func (s *simulation) fetch() {
	for _, endpoint := range s.scheduler.ListMissingTargets() {
		s.scheduler.SetTarget(s.getEndpoint(endpoint).loadTarget())
	}
	plan := s.scheduler.PlanFetch(s.now)
	if plan.IsEmpty() {
		s.emptyPlanCount++
		if s.emptyPlanCount > 1000 {
			s.t.Fatalf("livelock: %d consecutive plans were empty", s.emptyPlanCount)
		}
		s.advanceClock(s.now.Add(time.Microsecond))
		return
	}
	s.emptyPlanCount = 0
	s.counts["fetch"]++
	s.advanceClock(s.now.Add(s.randomDuration(2 * time.Millisecond)))
	if s.random.Float64() < s.fetchFailureRate {
		s.scheduler.AbortFetch(plan)
		return
	}
	fetch := &plan.Fetch
	fetch.Now = s.now
	for _, scan := range fetch.Scans {
		s.getEndpoint(scan.Endpoint).runScan(scan)
	}
	for _, head := range fetch.KeyHeads {
		s.getEndpoint(head.Endpoint).runKeyHead(head)
	}
	for _, query := range fetch.Probes {
		s.counts["probe"]++
		s.getEndpoint(query.Endpoint).runProbe(query, s.now)
	}
	for _, e := range s.endpoints {
		fetch.Revisions[e.App] = e.app.revision
	}
	for _, reservation := range fetch.RateReservations {
		index := slices.IndexFunc(s.endpoints, func(e *simulatedEndpoint) bool { return e.App == reservation.App })
		s.endpoints[index].app.reserveRate(reservation, s.now)
	}
	for _, endpoint := range plan.ListStaleTargets() {
		s.scheduler.SetTarget(s.getEndpoint(endpoint).loadTarget())
	}
	s.scheduler.AdmitRows(plan)
}

func (s *simulation) handleOutput() {
	output := s.scheduler.TakeOutput()
	for _, d := range output.Send {
		s.sendDelivery(d)
	}
	for _, d := range output.Record {
		s.recordDelivery(d)
	}
	for _, change := range output.HealthChanges {
		s.storeHealth(change)
	}
}

// postInput passes a delivery back to the scheduler that admitted it, unless that has crashed.
func (s *simulation) postInput(owner *scheduler.Scheduler, input func()) {
	s.inputs = append(s.inputs, func() {
		if s.scheduler == owner {
			input()
		}
	})
}

func (s *simulation) sendDelivery(d *scheduler.Delivery) {
	e, owner := s.getEndpoint(d.Pending.Endpoint), s.scheduler
	result := e.respond()
	s.checkRequest(e, d, result)
	s.runAfter(result.duration, func() {
		if result.class != "" {
			d.Attempt = &model.Attempt{Message: d.Pending.Message, Class: result.class, Duration: result.duration}
			d.RetryAfter = result.retryAfter
		}
		s.postInput(owner, func() {
			s.activeRequests = slices.DeleteFunc(s.activeRequests, func(other *scheduler.Delivery) bool { return other == d })
			if d.Attempt == nil {
				e.removeUnrecorded(d)
			}
			owner.CompleteResults([]*scheduler.Delivery{d})
		})
	})
}

func (s *simulation) recordDelivery(d *scheduler.Delivery) {
	e, owner := s.getEndpoint(d.Pending.Endpoint), s.scheduler
	s.runAfter(s.randomDuration(25*time.Millisecond), func() {
		d.IsApplied = d.Worker == s.lease && e.applyResult(&d.Result)
		s.checkResult(e, d)
		s.postInput(owner, func() { owner.FinishDeliveries([]*scheduler.Delivery{d}) })
	})
}

func (s *simulation) storeHealth(change scheduler.HealthChange) {
	e := s.getEndpoint(change.Target.Endpoint.ID)
	if e.Health.Epoch != change.State.Epoch {
		return
	}
	e.Health = change.State
	if change.DisabledReason != "" {
		e.DisabledReason = change.DisabledReason
		s.commitEdit(e)
	}
	if change.HasRecovered {
		s.counts["outage ended"]++
		e.expediteRetries(s.now)
		s.notify(e, model.ClassRetry, s.now)
	}
}
