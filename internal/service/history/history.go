// Package history holds the use cases that read what was sent: messages, deliveries, attempts, dead letters and counts.
//
// The work and memory for a page are bounded, so a page may be short or empty without being Done.
package history

import (
	"github.com/surehook/surehook/internal/model/clock"
	"github.com/surehook/surehook/internal/service/applications"
	"github.com/surehook/surehook/internal/store"
	"github.com/surehook/surehook/internal/store/configdb"
	"github.com/surehook/surehook/internal/store/counters"
	"github.com/surehook/surehook/internal/store/historydb"
	"github.com/surehook/surehook/internal/store/queuedb"
)

type Dependencies struct {
	DB           store.Querier
	Clock        *clock.Clock
	Config       *configdb.Store
	Queue        *queuedb.Store
	History      *historydb.Store
	Counters     *counters.Aggregator
	Applications *applications.Service
}

type Service struct{ deps Dependencies }

func New(deps Dependencies) *Service { return &Service{deps: deps} }
