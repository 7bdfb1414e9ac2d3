package chaos

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/test/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }

// Seed 174 produces a short wave in which a worker is suspended for longer than its lease.
func TestLongRunConcurrentFaultsOfEveryTypeLoseNothing(t *testing.T) {
	t.Parallel()
	report, err := Run(t.Context(), Options{
		Seed: 174, Messages: 2000, Rate: 250, Waves: 1, FaultsPerWave: len(listFaultTypes()),
		Binary: testkit.BuildBinary(t), Dir: t.TempDir(), StallTimeout: testkit.Timeout, Timeout: 4 * time.Minute,
	}, t.Output())
	require.NoError(t, err)
	report.Print(t.Output())
	require.NoError(t, report.Err())
	assert.Equal(t, 2000, report.Messages)
	assert.Len(t, listFaultTypes(), report.Faults)
	assert.Positive(t, report.ReceiverFailures)
}

func TestSeedDeterminesTheSchedule(t *testing.T) {
	t.Parallel()
	generateWaves := func(seed uint64) (all []*wave) {
		schedule := newSchedule(seed, 0, listFaultTypes())
		for range 20 {
			all = append(all, schedule.nextWave())
		}
		return all
	}
	first := generateWaves(1)
	assert.Equal(t, first, generateWaves(1))
	assert.NotEqual(t, first, generateWaves(2))
}

func TestTrackerDetectsEachViolation(t *testing.T) {
	t.Parallel()
	app := &application{}
	to, otherAppEndpoint := &endpoint{app: app, ordered: true}, &endpoint{app: &application{}}
	app.endpoints = []*endpoint{to}
	type request struct {
		n        int
		to       *endpoint
		id       string
		failures int
	}
	first, second := request{0, to, "a", 0}, request{1, to, "b", 0}
	for name, c := range map[string]struct {
		requests []request
		fault    faultType
		expected []ViolationKind
	}{
		"no violation":              {requests: []request{first, second}},
		"duplicate after a kill":    {requests: []request{first, second, first}, fault: faultType{action: kill, role: workerRole}},
		"duplicate after a restart": {[]request{first, second, first}, faultType{action: restart, role: workerRole}, []ViolationKind{unexplainedDuplicate}},
		"missing":                   {requests: []request{first}, expected: []ViolationKind{lost}},
		"never retried":             {requests: []request{first, {1, to, "b", 1}}, expected: []ViolationKind{lost}},
		"reordered":                 {requests: []request{second, first}, expected: []ViolationKind{outOfOrder}},
		"reordered during a retry":  {requests: []request{{0, to, "a", 1}, second, first}, expected: []ViolationKind{outOfOrder}},
		"stored twice":              {requests: []request{first, second, {1, to, "c", 0}}, expected: []ViolationKind{conflictingIDs}},
		"wrong application":         {requests: []request{first, second, {0, otherAppEndpoint, "a", 0}}, expected: []ViolationKind{misrouted}},
	} {
		injectedAt := time.Now().Add(-time.Second)
		r := &run{violations: &violationLog{}}
		r.tracker = newDeliveryTracker(2, r.violations)
		r.tracker.addMessage(app, noMessage)
		r.tracker.addMessage(app, 0)
		r.tracker.recordAccepted([]int{0, 1}, []string{"a", "b"})
		for _, request := range c.requests {
			r.tracker.recordRequest(request.n, request.to, request.id, request.failures)
		}
		r.tracker.reportMissing(2)
		r.attributeDuplicates([]*wave{{faults: []*fault{{faultType: c.fault, injectedAt: injectedAt, clearedAt: time.Now()}}}})

		var actual []ViolationKind
		for _, violation := range r.violations.snapshot() {
			actual = append(actual, violation.Kind)
		}
		assert.Equal(t, c.expected, actual, name)
	}
}
