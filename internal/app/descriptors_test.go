package app

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/config"
	"github.com/surehook/surehook/internal/httpserver/admission"
	"github.com/surehook/surehook/internal/store"
)

func TestDescriptorBudgetFitsLimit(t *testing.T) {
	t.Parallel()
	defaults, err := config.Defaults()
	require.NoError(t, err)
	largest := defaults
	largest.DatabaseConnections, largest.MaxConnections, largest.Concurrency = 1000, 1_000_000, 1_000_000

	for _, settings := range []config.Settings{defaults, largest} {
		for _, roles := range []Roles{{API: true}, {Worker: true}, {API: true, Worker: true}} {
			for _, limit := range []int{256, 1024, 4096, 65536} {
				budget, err := divideDescriptors(limit, &settings, roles)
				require.NoError(t, err)
				used := budget.databaseConnections + store.FixedConnections + admission.CountDescriptors(budget.inboundConnections) + budget.outboundSockets
				assert.LessOrEqual(t, used, limit-reservedDescriptors)
				if roles.Worker {
					assert.Less(t, 2*budget.concurrency, budget.outboundSockets)
				}
				lowered := settings
				lowered.DatabaseConnections, lowered.MaxConnections, lowered.Concurrency = budget.databaseConnections, budget.inboundConnections, budget.concurrency
				assert.NoError(t, lowered.Check(), "limit=%d roles=%+v", limit, roles)
			}
		}
	}

	budget, err := divideDescriptors(20_000, &defaults, Roles{API: true, Worker: true})
	require.NoError(t, err)
	assert.Equal(t, []int{16, 2048, 8192}, []int{budget.databaseConnections, budget.inboundConnections, budget.concurrency})
	budget, err = divideDescriptors(1024, &defaults, Roles{API: true, Worker: true})
	require.NoError(t, err)
	assert.Equal(t, []int{16, 295, 243}, []int{budget.databaseConnections, budget.inboundConnections, budget.concurrency})
	_, err = divideDescriptors(255, &defaults, Roles{API: true})
	assert.EqualError(t, err, "the limit on open files (ulimit -n) is 255, and must be at least 256")
}
