package scheduler

import (
	"slices"
	"time"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/flowcontrol"
	"github.com/surehook/surehook/internal/model/id"
)

// probe is the state of the probing of an endpoint that is down.
type probe struct {
	state probeState
	// dueAt is when the next probe is due, or zero for immediately.
	dueAt time.Time
	// newestMessage is the highest message id that has been probed as the newest.
	// The other messages are probed in id order, from afterMessage.
	newestMessage, afterMessage id.ID
}

type probeState uint8

const (
	probeIdle     probeState = iota
	probeWrapped             // the search for a candidate has reached the end and restarted
	probeInFlight            // until FinishDeliveries
)

// admitProbe sends one candidate, and ends the candidates whose retry window is over.
func (s *Scheduler) admitProbe(q *endpointQueue, query *model.ProbeQuery) {
	canSend := func(c model.ProbeCandidate) bool {
		return c.Eligible && q.deliveries[c.Message] == nil && !q.keys.isInFlight(c.OrderKey)
	}
	// The newest message is preferred, because an older one may fail for its content.
	candidates, lastProbed := query.Newest, &q.probe.newestMessage
	if len(candidates) == 0 || !canSend(candidates[0]) || id.Compare(candidates[0].Message, *lastProbed) <= 0 {
		candidates, lastProbed = query.Page, &q.probe.afterMessage
	}
	switch i := slices.IndexFunc(candidates, canSend); {
	case i >= 0:
		if s.admitRequest(q, candidates[i].PendingSend, kindProbe, flowcontrol.Background, 1) != rowHandled {
			return
		}
		q.probe.state = probeInFlight
		*lastProbed = candidates[i].Message
	case len(candidates) == model.ProbePageSize:
		q.probe.afterMessage = candidates[len(candidates)-1].Message
		return
	case !q.probe.afterMessage.IsZero() && q.probe.state != probeWrapped:
		q.probe.afterMessage = id.ID{}
		q.probe.state = probeWrapped
		return
	default:
		q.probe.state = probeIdle
	}
	q.probe.dueAt = s.now.Add(q.outage.NextProbeDelay(s.config.HealthPolicy))
	s.expireCandidates(q, slices.Concat(query.Oldest, query.Page))
}

func (s *Scheduler) expireCandidates(q *endpointQueue, candidates []model.ProbeCandidate) {
	expiredCount := 0
	for _, c := range candidates {
		if c.Class == model.ClassManual || !q.target.isExpired(c.PendingSend, s.now) || q.deferIfInFlight(c.PendingSend) {
			continue
		}
		expiredCount++
		if s.unsentCount < maxUnsent {
			s.markExhausted(s.endWithoutRequest(q, c.PendingSend, kindExpire, model.ReasonExhausted))
		}
	}
	// More rows may have expired. The duration of the probe limits the rate.
	if expiredCount > model.ProbePageSize/2 {
		q.probe.dueAt = s.now
	}
}
