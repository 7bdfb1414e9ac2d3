package bench

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/surehook/surehook/internal/model/clock"
)

// requestLoad is one kind of request that the noisy tenant repeats, whatever the response.
type requestLoad struct {
	name string
	// maxInFlight is the number of concurrent clients.
	maxInFlight int
	// perSecond is 0 for no pacing.
	perSecond int
	// requestCount is 0 to repeat until the measurement ends.
	requestCount int
	// send makes the request with this index, and returns its HTTP status, or 0 after a transport error.
	send func(ctx context.Context, index int) int

	mu           sync.Mutex
	statusCounts map[int]int
}

// runLoads returns when every load has ended and has no request in flight.
func runLoads(ctx context.Context, loads []*requestLoad, measured <-chan struct{}) {
	var running sync.WaitGroup
	for _, load := range loads {
		running.Go(func() { load.sendRequests(ctx, measured) })
	}
	running.Wait()
}

// sendRequests makes at least one request.
func (l *requestLoad) sendRequests(ctx context.Context, measured <-chan struct{}) {
	l.statusCounts = map[int]int{}
	var clients errgroup.Group
	clients.SetLimit(l.maxInFlight)
	start := time.Now()
	for index := 0; ctx.Err() == nil && !l.isComplete(index, measured); index++ {
		if l.perSecond > 0 {
			_ = clock.Sleep(ctx, time.Until(start.Add(time.Duration(index)*time.Second/time.Duration(l.perSecond))))
		}
		clients.Go(func() error {
			status := l.send(ctx, index)
			l.mu.Lock()
			defer l.mu.Unlock()
			l.statusCounts[status]++
			return nil
		})
	}
	_ = clients.Wait() // no client returns an error
}

func (l *requestLoad) isComplete(sentCount int, measured <-chan struct{}) bool {
	if l.requestCount > 0 {
		return sentCount == l.requestCount
	}
	select {
	case <-measured:
		return sentCount > 0
	default:
		return false
	}
}

func (l *requestLoad) formatStatusCounts() string {
	var entries []string
	for _, status := range slices.Sorted(maps.Keys(l.statusCounts)) {
		label := fmt.Sprint("HTTP ", status)
		if status == 0 {
			label = "transport error"
		}
		entries = append(entries, fmt.Sprintf("%d × %s", l.statusCounts[status], label))
	}
	return strings.Join(entries, ", ")
}
