package e2e_test

import (
	"hash/fnv"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/test/testkit"
)

// These tests are not parallel, because they saturate the CPU or measure a rate.

func TestLongRunRatesAndConcurrencyHoldAcrossWorkers(t *testing.T) {
	c := newCluster(t, testkit.NewDatabase(t))
	client, _ := c.startWithThreeWorkers()
	assertRate := func(s *countingReceiver, messages int) {
		t.Helper()
		testkit.WaitUntil(t, "all requests to arrive", func() bool { requests, _, _ := s.getCounts(); return requests == messages })
		times := slices.SortedFunc(slices.Values(s.successTimes), time.Time.Compare)
		// The rate over each window of 100 requests. The median is insensitive to a brief stall of the machine.
		var rates []float64
		for i := range times[100:] {
			rates = append(rates, 100/times[i+100].Sub(times[i]).Seconds())
		}
		slices.Sort(rates)
		assert.InEpsilon(t, 100, rates[len(rates)/2], 0.1)
		assert.Less(t, float64(messages)/times[messages-1].Sub(times[0]).Seconds(), 110.0)
		t.Logf("median %.1f a second, highest %.1f", rates[len(rates)/2], rates[len(rates)-1])
	}

	byEndpoint, byApp := newCountingReceiver(t, nil), newCountingReceiver(t, nil)
	throttled := client.NewApp()
	throttled.NewEndpoint(byEndpoint.url, JSON{"throttleRate": 100})

	// Send one message to each new endpoint, until the leases are spread over several workers.
	shared := client.NewApp()
	warmUp := newCountingReceiver(t, nil)
	var paths []string
	testkit.WaitUntil(t, "the application's endpoint leases to be on several workers", func() bool {
		channel := []string{strconv.Itoa(len(paths)), "all"}
		paths = append(paths, shared.NewEndpoint(warmUp.url, JSON{"channels": channel}).Path)
		warmUp.waitForMessages(t, []string{shared.Send(JSON{"channels": channel[:1]})})
		return len(paths) >= 5 && queryValue[int](c, `SELECT count(DISTINCT worker_id) FROM endpoint_leases`) > 1
	})
	for _, path := range paths {
		client.Patch(path, JSON{"url": byApp.url}).Expect(200)
	}
	client.Patch(shared.Path, JSON{"throttleRate": 100}).Expect(200)

	throttled.SendMany(500, nil)
	perEndpoint := 500 / len(paths)
	shared.SendMany(perEndpoint, func(int) JSON { return JSON{"channels": []string{"all"}} })
	assertRate(byEndpoint, 500)
	assertRate(byApp, perEndpoint*len(paths))

	limited := testkit.NewReceiver(t, func(http.ResponseWriter, *http.Request) { time.Sleep(10 * time.Millisecond) })
	app := client.NewApp()
	app.NewEndpoint(limited.URL, JSON{"maxConcurrency": 7})
	for range 100 {
		app.SendMany(10, nil)
	}
	limited.Wait(t, 1000)
	assert.Equal(t, 7, limited.PeakConcurrency())
}

func TestLongRunKeysStayInOrderThroughFailuresAndAKill(t *testing.T) {
	c := newCluster(t, testkit.NewDatabase(t), "SUREHOOK_RETRY_SCHEDULE="+strings.Repeat("10ms,", 15)+"10ms")
	client, workers := c.startWithThreeWorkers()
	const messages, keys = 10_000, 100

	var mu sync.Mutex
	var outOfOrder []string
	attemptCounts, succeeded := map[int]int{}, map[int]bool{}
	s := newCountingReceiver(t, func(r *http.Request) int {
		n, _ := strconv.Atoi(r.Header.Get("Surehook-Event-Id"))
		mu.Lock()
		defer mu.Unlock()
		if n >= keys && !succeeded[n-keys] || attemptCounts[n+keys] > 0 {
			outOfOrder = append(outOfOrder, r.Header.Get("Surehook-Event-Id"))
		}
		attemptCounts[n]++
		hash := fnv.New32a()
		_, _ = hash.Write([]byte(strconv.Itoa(attemptCounts[n]) + "/" + strconv.Itoa(n)))
		if hash.Sum32()%10 == 0 {
			return http.StatusInternalServerError
		}
		succeeded[n] = true
		return http.StatusOK
	})
	app := client.NewApp()
	endpoint := app.NewEndpoint(s.url, JSON{"ordering": "key", "paused": true})
	sent := app.SendMany(messages, func(n int) JSON { return JSON{"eventId": strconv.Itoa(n), "orderingKey": strconv.Itoa(n % keys)} })
	client.Patch(endpoint.Path, JSON{"paused": false}).Expect(200)

	s.waitForMessages(t, sent[:messages/4])
	leaseHolder := queryValue[int](c, `SELECT count(*) FROM workers WHERE id < (SELECT worker_id FROM endpoint_leases)`)
	workers[leaseHolder].Kill()
	_, atKill, _ := s.getCounts()
	require.Less(t, atKill, messages)

	s.waitForMessages(t, sent)
	assert.Equal(t, 2, queryValue[int](c, `SELECT count(*) FROM workers`), "the lease holder was the one killed")
	assert.Empty(t, outOfOrder)
	requests, _, duplicates := s.getCounts()
	assert.InDelta(t, 0.1, float64(requests-duplicates-messages)/float64(requests), 0.02)
	t.Logf("killed after %d; %d requests, %d duplicates", atKill, requests, duplicates)
}

func TestLongRunDownEndpointReceivesOnlyProbes(t *testing.T) {
	c := newCluster(t, testkit.NewDatabase(t), "SUREHOOK_DOWN_AFTER=3s")
	client, _ := c.startWithThreeWorkers()
	var status atomic.Int64
	status.Store(http.StatusServiceUnavailable)
	s := newCountingReceiver(t, func(*http.Request) int { return int(status.Load()) })
	app := client.NewApp()
	endpoint := app.NewEndpoint(s.url)

	sent := app.SendMany(100_000, nil)
	testkit.WaitUntil(t, "the endpoint to be marked down", func() bool { return queryValue[bool](c, `SELECT bool_or(down) FROM endpoints`) })
	untilDown, _, _ := s.getCounts()
	assert.Less(t, untilDown, 1000)
	// The probe interval grows, so at most four fit in this period. Failure backoff alone would allow ten requests a second.
	time.Sleep(1500 * time.Millisecond)
	requests, _, _ := s.getCounts()
	assert.LessOrEqual(t, requests-untilDown, 6)
	assert.True(t, queryValue[bool](c, `SELECT bool_or(down) FROM endpoints`))

	status.Store(http.StatusOK)
	s.waitForMessages(t, sent)
	endpoint.WaitStats("success", len(sent))
	_, _, duplicates := s.getCounts()
	assert.Zero(t, duplicates)
	t.Logf("%d requests until it was marked down, and %d after", untilDown, requests-untilDown)
}
