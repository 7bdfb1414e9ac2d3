// Package erasure holds the use cases that remove data: on request, on deletion and when retention ends.
//
// It never deletes a pending row. The endpoint's worker does that, because only it knows which are in flight.
package erasure

import (
	"time"

	"github.com/surehook/surehook/internal/config"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/clock"
	"github.com/surehook/surehook/internal/service/applications"
	"github.com/surehook/surehook/internal/service/jobs"
	"github.com/surehook/surehook/internal/store"
	"github.com/surehook/surehook/internal/store/configdb"
	"github.com/surehook/surehook/internal/store/counters"
	"github.com/surehook/surehook/internal/store/historydb"
	"github.com/surehook/surehook/internal/store/queuedb"
)

const (
	// rowsPerBatch keeps each transaction to tens of milliseconds.
	rowsPerBatch        = 1000
	minMessagesPerBatch = 10
	// pollInterval is the delay between the steps of a blocked task.
	pollInterval = 200 * time.Millisecond
)

type Dependencies struct {
	DB           store.Querier
	Clock        *clock.Clock
	Config       *configdb.Store
	Queue        *queuedb.Store
	History      *historydb.Store
	Counters     *counters.Aggregator
	Settings     *config.Settings
	Applications *applications.Service
}

type Service struct{ deps Dependencies }

func New(deps Dependencies) *Service { return &Service{deps: deps} }

// WithTx returns a Service whose use cases run in tx.
func (s *Service) WithTx(tx *store.Tx) *Service {
	bound := *s
	bound.deps.DB = tx
	return &bound
}

// Steps returns the steps of this package's tasks.
func (s *Service) Steps() jobs.Steps {
	deletion := jobs.WithState(s.runDeletionStep)
	return jobs.Steps{
		model.TaskPurgeContent: jobs.WithState(s.runPurgeStep), model.TaskEraseResponses: jobs.WithState(s.runResponsesStep),
		model.TaskEraseApplication: deletion, model.TaskEraseTenant: deletion,
	}
}

// computeBatchSize assumes that each message has an outcome and some attempts at every endpoint.
func computeBatchSize(endpointCount int) int {
	return max(rowsPerBatch/(1+endpointCount), minMessagesPerBatch)
}
