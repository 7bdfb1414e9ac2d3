package sending

import (
	"context"
	"sync"
	"time"

	"github.com/surehook/surehook/internal/lists"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/apperr"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/store"
	"github.com/surehook/surehook/internal/store/queuedb"
)

// The size of a commit is limited, so that a request does not wait long for the previous one.
const (
	maxRowsPerCommit  = 1000
	maxBytesPerCommit = 4 << 20
	// secondLoopThresholdBytes is the queued payload size at which a second commit runs concurrently, so that one writes its
	// payloads while the other waits for fsync.
	secondLoopThresholdBytes = 1 << 20
	maxCommitLoops           = 2
	commitTimeout            = 3500 * time.Millisecond
)

// A message with more than maxSharedRecipients is stored by its tenant's own committer, so that other tenants do
// not wait for its rows.
const (
	maxSharedRecipients    = 100
	maxRowsPerFanOutCommit = 2000
	// maxFanOutCommits is for the whole process. A tenant runs one at a time, so it cannot block another's.
	maxFanOutCommits = 2
	maxFanOutDelay   = 250 * time.Millisecond
)

// committer implements group commit: the requests that arrive during one commit share the next. There is no timer,
// so a request on an idle committer is committed immediately.
type committer struct {
	// deps is never bound to a transaction: a commit is shared by many requests.
	deps              Dependencies
	maxRows, maxLoops int
	// permits, if not nil, is a FIFO semaphore that bounds the concurrent commits of all committers that share it.
	permits chan struct{}

	mu sync.Mutex
	// queues holds each tenant's waiting requests, and roundRobin the tenants that have any.
	queues     map[id.ID][]*commitRequest
	roundRobin []id.ID
	// loopCount is the number of running commit loops, and queuedBytes the size of the payloads in queues.
	loopCount, queuedBytes int
}

type commitRequest struct {
	submission *model.Submission
	// canceled is closed when the caller stops waiting, and done when result and err are set.
	canceled <-chan struct{}
	done     chan struct{}
	result   model.AcceptResult
	err      error
}

func newCommitter(deps Dependencies) *committer {
	return &committer{deps: deps, maxRows: maxRowsPerCommit, maxLoops: maxCommitLoops, queues: map[id.ID][]*commitRequest{}}
}

func newFanOutCommitter(deps Dependencies, permits chan struct{}) *committer {
	return &committer{deps: deps, maxRows: maxRowsPerFanOutCommit, maxLoops: 1, permits: permits, queues: map[id.ID][]*commitRequest{}}
}

// commit returns once the result is durable. After an error the message may or may not be stored.
func (c *committer) commit(ctx context.Context, submission *model.Submission) (model.AcceptResult, error) {
	request := &commitRequest{submission: submission, canceled: ctx.Done(), done: make(chan struct{})}
	if c.enqueueRequest(request) {
		go c.runCommitLoop(context.Background()) //nolint:contextcheck // the commit is shared by many requests
	}
	select {
	case <-request.done:
	case <-ctx.Done():
		return model.AcceptResult{}, store.Unavailable(ctx.Err())
	}
	if request.err == nil || apperr.Is(request.err, apperr.Unavailable) && !store.IsLockTimeout(request.err) {
		return request.result, request.err
	}
	// One request of the group failed, or needs a key that another transaction has locked. Each request is retried in
	// its own transaction, so that only that one fails or waits.
	var results []model.AcceptResult
	err := c.deps.DB.RunTx(ctx, func(tx *store.Tx) (err error) {
		results, err = c.acceptSubmissions(ctx, tx, []*model.Submission{submission}, queuedb.WaitForLocks)
		return err
	})
	if err != nil {
		return model.AcceptResult{}, err
	}
	return results[0], nil
}

// acceptSubmissions stores submissions, and updates the metrics after the commit.
func (c *committer) acceptSubmissions(ctx context.Context, db store.Querier, submissions []*model.Submission, mode queuedb.LockMode) ([]model.AcceptResult, error) {
	c.deps.PayloadCache.Put(submissions)
	results, err := c.deps.Queue.Accept(ctx, db, submissions, mode)
	if err == nil {
		db.AfterCommit(func() { c.deps.Telemetry.CountAccepted(submissions, results) })
	}
	return results, err
}

// enqueueRequest appends a request to its tenant's queue, and reports whether to start a commit loop.
func (c *committer) enqueueRequest(request *commitRequest) (start bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	tenant := request.submission.Tenant
	if c.queues[tenant] == nil {
		c.roundRobin = append(c.roundRobin, tenant)
	}
	c.queues[tenant] = append(c.queues[tenant], request)
	c.queuedBytes += len(request.submission.Message.Payload)
	start = c.loopCount < c.getTargetLoopCount()
	if start {
		c.loopCount++
	}
	return start
}

// getTargetLoopCount returns the number of commit loops that the queued payloads justify.
func (c *committer) getTargetLoopCount() int {
	if c.queuedBytes >= secondLoopThresholdBytes {
		return c.maxLoops
	}
	return 1
}

func (c *committer) runCommitLoop(ctx context.Context) {
	for began := time.Now(); c.commitNextBatch(ctx); began = time.Now() {
		// Back-to-back fan-outs write rows several times faster than they can be delivered, and take the CPU and the disk
		// from deliveries and from other tenants. So they get about half of the time.
		if c.permits != nil {
			time.Sleep(min(time.Since(began), maxFanOutDelay))
		}
	}
}

// commitNextBatch returns false if the loop must end.
func (c *committer) commitNextBatch(ctx context.Context) bool {
	if c.permits != nil {
		c.permits <- struct{}{}
		defer func() { <-c.permits }()
	}
	batch := c.takeBatch()
	if batch != nil {
		c.commitBatch(ctx, batch)
	}
	return batch != nil
}

// takeBatch takes requests from the tenants round-robin, so that one tenant's burst does not delay the others.
func (c *committer) takeBatch() (batch []*commitRequest) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.loopCount > c.getTargetLoopCount() {
		c.loopCount--
		return nil
	}
	for rows, bytes := 0, 0; len(c.roundRobin) > 0 && rows < c.maxRows && bytes < maxBytesPerCommit; {
		tenant := c.roundRobin[0]
		queue := c.queues[tenant]
		c.roundRobin = c.roundRobin[1:]
		if len(queue) > 1 {
			c.queues[tenant] = queue[1:]
			c.roundRobin = append(c.roundRobin, tenant)
		} else {
			delete(c.queues, tenant)
		}
		request := queue[0]
		queue[0] = nil
		c.queuedBytes -= len(request.submission.Message.Payload)
		select {
		case <-request.canceled:
		default:
			batch = append(batch, request)
			rows += 1 + len(request.submission.Recipients)
			bytes += len(request.submission.Message.Payload)
		}
	}
	if batch == nil {
		c.loopCount--
	}
	return batch
}

func (c *committer) commitBatch(ctx context.Context, batch []*commitRequest) {
	submissions := lists.Map(batch, func(request *commitRequest) *model.Submission { return request.submission })
	ctx, cancel := context.WithTimeout(ctx, commitTimeout)
	defer cancel()
	results, err := c.acceptSubmissions(ctx, c.deps.AcceptDB, submissions, queuedb.FailOnLockTimeout)
	for i, request := range batch {
		request.result, request.err = results[i], err
		close(request.done)
	}
}
