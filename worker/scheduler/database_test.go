package scheduler_test

import (
	"cmp"
	"slices"
	"time"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/worker/scheduler"
)

// fakeRow is a row of the pending table.
type fakeRow struct {
	model.PendingSend
	notBefore time.Time
}

// fakeEndpoint is an endpoint's stored configuration, pending rows and lease. Its methods follow queuedb's SQL.
type fakeEndpoint struct {
	model.Endpoint
	app  *fakeApp
	rows []*fakeRow
	// deadLetters are the failed deliveries that a recovery may requeue.
	deadLetters []model.PendingSend

	isLeased bool
	release  model.EndpointRelease
}

type fakeApp struct {
	model.Application
	revision      int64
	reservedUntil time.Time
}

func (e *fakeEndpoint) loadTarget() *scheduler.Target {
	target := &model.Target{Endpoint: e.Endpoint}
	target.Revision = e.app.revision
	target.App = e.app.Application
	target.Tenant.ID = e.Tenant
	settings := model.Settings{RetrySchedule: retrySchedule, RequestTimeout: requestTimeout}
	return &scheduler.Target{Target: target, Settings: settings, MaxConcurrency: e.MaxConcurrency}
}

func (e *fakeEndpoint) findRow(message id.ID, sendNumber model.SendNumber) *fakeRow {
	for _, row := range e.rows {
		if row.Message == message && row.SendNumber == sendNumber {
			return row
		}
	}
	return nil
}

// hasPredecessor reports whether an earlier row has the same ordering key.
func (e *fakeEndpoint) hasPredecessor(row *model.PendingSend) bool {
	return row.OrderKey != nil && slices.ContainsFunc(e.rows, func(other *fakeRow) bool {
		return *other.OrderKey == *row.OrderKey && other.Seq < row.Seq
	})
}

func (e *fakeEndpoint) runScan(scan *model.Scan) {
	var rows []*fakeRow
	for _, row := range e.rows {
		if row.Class == scan.Class && row.Compare(scan.From) >= 0 {
			rows = append(rows, row)
		}
	}
	slices.SortFunc(rows, func(a, b *fakeRow) int { return a.Compare(b.Position) })
	for _, row := range rows[:min(len(rows), scan.Limit)] {
		scan.Rows = append(scan.Rows, row.PendingSend)
	}
}

func (e *fakeEndpoint) runKeyHead(head *model.KeyHead) {
	for _, row := range e.rows {
		switch {
		case *row.OrderKey != head.Key || row.Seq < head.MinSeq:
		case len(head.Rows) == 0 || row.Seq < head.Rows[0].Seq:
			head.Rows = []model.PendingSend{row.PendingSend}
		case row.Seq == head.Rows[0].Seq:
			head.Rows = append(head.Rows, row.PendingSend)
		}
	}
}

func (e *fakeEndpoint) runProbe(query *model.ProbeQuery, now time.Time) {
	for _, row := range slices.SortedFunc(slices.Values(e.rows), func(a, b *fakeRow) int {
		return cmp.Or(id.Compare(a.Message, b.Message), cmp.Compare(a.SendNumber, b.SendNumber))
	}) {
		hasResend := slices.ContainsFunc(e.rows, func(other *fakeRow) bool {
			return other.Message == row.Message && other.SendNumber > model.SendReplay
		})
		isEligible := row.Class != model.ClassManual && !row.notBefore.After(now) && !hasResend && !e.hasPredecessor(&row.PendingSend)
		candidate := model.ProbeCandidate{PendingSend: row.PendingSend, Eligible: isEligible}
		query.Newest = []model.ProbeCandidate{candidate}
		if len(query.Oldest) < model.ProbePageSize {
			query.Oldest = append(query.Oldest, model.ProbeCandidate{PendingSend: row.PendingSend})
		}
		if len(query.Page) < model.ProbePageSize && id.Compare(row.Message, query.After) > 0 {
			query.Page = append(query.Page, candidate)
		}
	}
}

func (a *fakeApp) reserveRate(reservation *model.RateReservation, now time.Time) {
	reservation.Start = now.Add(-50 * time.Millisecond)
	if a.reservedUntil.After(reservation.Start) {
		reservation.Start = a.reservedUntil
	}
	a.reservedUntil = reservation.Start.Add(reservation.Duration)
}

// applyResult returns false if the row has changed since it was fetched.
func (e *fakeEndpoint) applyResult(result *model.Result) bool {
	row := e.findRow(result.Pending.Message, result.Pending.SendNumber)
	isSuccess := result.Retry == nil && result.Reason == model.ReasonSucceeded
	isUnchanged := row != nil && (row.Due.Equal(result.Pending.Due) || isSuccess && row.Seq == result.Pending.Seq)
	if !isUnchanged || result.Reason == model.ReasonEndpointDisabled && !e.Disabled() {
		return false
	}
	if retry := result.Retry; retry != nil {
		row.Class = retry.Class
		row.Due = retry.Due
		row.Attempts = retry.Attempts
		row.notBefore = retry.NotBefore
		return true
	}
	e.rows = slices.DeleteFunc(e.rows, func(other *fakeRow) bool {
		return other == row || isSuccess && row.SendNumber > model.SendReplay && other.Message == row.Message && other.SendNumber <= model.SendReplay
	})
	if !isSuccess && row.SendNumber == model.SendOriginal {
		e.deadLetters = append(e.deadLetters, row.PendingSend)
	}
	return true
}

// expediteRetries makes the retries due, except for those with a Retry-After.
func (e *fakeEndpoint) expediteRetries(now time.Time) {
	for _, row := range e.rows {
		if row.Class == model.ClassRetry && row.Due.After(now) && !row.notBefore.After(now) {
			row.Due = now
		}
	}
}
