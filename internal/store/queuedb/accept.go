package queuedb

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/store"
)

// LockMode selects how Accept handles an idempotency key or eventId that another open transaction has claimed.
type LockMode int

const (
	// WaitForLocks waits until that transaction ends.
	WaitForLocks LockMode = iota
	// FailOnLockTimeout fails after 25 ms with an error for which store.IsLockTimeout is true. It is for a group
	// commit, in which one request must not block the others.
	FailOnLockTimeout
)

// Accept durably stores messages and their deliveries, atomically, and returns a result for each.
func (s *Store) Accept(ctx context.Context, db store.Querier, submissions []*model.Submission, mode LockMode) ([]model.AcceptResult, error) {
	results := make([]model.AcceptResult, len(submissions))
	revisions := make(Revisions, len(submissions))
	claims := uniqueClaims{keys: map[id.ID]*uniqueClaim{}, events: map[eventKey]*uniqueClaim{}}
	for i, submission := range submissions {
		revisions[submission.Message.App] = submission.Revision
		if !claims.add(submission) {
			results[i].Status = model.AcceptDeferred
		}
	}
	opening := store.NewIndexScanBatch()
	revisions.queueRefresh(opening)
	limitLockWait := mode == FailOnLockTimeout && len(claims.keys)+len(claims.events) > 0
	if limitLockWait {
		opening.Queue(`SELECT set_config('lock_timeout', '25ms', true)`)
	}
	claims.queueInsert(opening)
	if limitLockWait {
		opening.Queue(`SELECT set_config('lock_timeout', '0', true)`)
	}

	err := db.RunPipelinedTx(ctx, opening, func(tx *store.Tx, closing *pgx.Batch) error {
		if err := claims.readConflicts(ctx, tx); err != nil {
			return err
		}
		accepted := make([]*model.Submission, 0, len(submissions))
		for i, submission := range submissions {
			if results[i].Status == model.AcceptDeferred {
				continue
			}
			results[i] = claims.getResult(submission)
			if results[i].Status != model.AcceptReplayed && revisions[submission.Message.App] != submission.Revision {
				results[i] = model.AcceptResult{Status: model.AcceptStale}
			}
			if results[i].Status == model.AcceptStored {
				accepted = append(accepted, submission)
			} else {
				claims.queueRelease(closing, submission)
			}
		}
		s.queueMessages(tx, closing, accepted)
		return nil
	})
	return results, err
}
