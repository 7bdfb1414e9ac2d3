package flowcontrol_test

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/model/flowcontrol"
	"github.com/surehook/surehook/internal/model/id"
)

func TestWindowGrowsOnlyWhileUsedAndWithoutQueueing(t *testing.T) {
	const timeout = 4 * time.Second
	var w flowcontrol.Window
	require.Equal(t, 4, w.Size(100))
	for range 50 {
		w.RecordSuccess(time.Millisecond, timeout, 1)
		w.RecordSuccess(2*time.Second, timeout, 4)
	}
	require.Equal(t, 4, w.Size(100))
	for range 200 {
		w.RecordSuccess(time.Millisecond, timeout, w.Size(100))
	}
	require.Equal(t, 100, w.Size(100))

	var alwaysSlow flowcontrol.Window
	alwaysSlow.RecordSuccess(3*time.Second, timeout, alwaysSlow.Size(100))
	assert.Equal(t, 5, alwaysSlow.Size(100))
}

func TestWindowHalvesOnceForConcurrentFailures(t *testing.T) {
	var w flowcontrol.Window
	for range 60 {
		w.RecordSuccess(time.Millisecond, time.Minute, w.Size(64))
	}
	sent := time.Now()
	for range 64 {
		w.RecordOverload(sent, sent.Add(time.Second))
	}
	require.Equal(t, 32, w.Size(64))
	for range 33 {
		w.RecordSuccess(time.Millisecond, time.Minute, 32)
	}
	require.Equal(t, 33, w.Size(64), "above the threshold it grows by one for each round trip")
	for i := range 10 {
		later := sent.Add(time.Duration(i+2) * time.Second)
		w.RecordOverload(later, later)
	}
	assert.Equal(t, 1, w.Size(64))
}

func TestBudgetIsSharedFairlyAndNeverExceeded(t *testing.T) {
	const capacity = 1000
	random := rand.New(rand.NewPCG(3, 4))
	budget := flowcontrol.NewBudget(capacity)
	tenants, held := []id.ID{id.New(), id.New(), id.New()}, make([]int, 3)
	fill := func(i int) {
		available := budget.Available(tenants[i], flowcontrol.Background, 0)
		budget.Reserve(tenants[i], flowcontrol.Background, available)
		held[i] += available
	}
	fill(0)
	require.Equal(t, capacity/2*4/5, held[0])

	// The first tenant is always offered a freed slot first, and still gets only its share.
	for range 20_000 {
		if i := random.IntN(3); held[i] > 0 {
			budget.Reserve(tenants[i], flowcontrol.Background, -1)
			held[i]--
		}
		for i := range tenants {
			fill(i)
		}
		require.LessOrEqual(t, held[0]+held[1]+held[2], capacity/2)
	}
	assert.InDelta(t, held[0], held[2], 10)
	assert.Positive(t, budget.Available(id.New(), flowcontrol.Background, 0))
	assert.Greater(t, budget.Available(tenants[0], flowcontrol.Foreground, 0), capacity/3)
}

func TestOneEndpointCannotUseItsTenantsWholeShare(t *testing.T) {
	budget, tenant, held := flowcontrol.NewBudget(100), id.New(), 0
	for ; budget.Available(tenant, flowcontrol.Foreground, held) > 0; held++ {
		budget.Reserve(tenant, flowcontrol.Foreground, 1)
	}
	assert.Less(t, held, 50)
	assert.Greater(t, budget.Available(tenant, flowcontrol.Foreground, 0), 30)
	assert.Equal(t, 65, flowcontrol.CountSlots(1<<20))
}
