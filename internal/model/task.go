package model

import (
	"time"

	"github.com/surehook/surehook/internal/model/id"
)

// Task is a background job that the workers run in short steps.
type Task struct {
	ID     id.ID
	Tenant id.ID
	// App is zero for a task about the whole tenant.
	App    id.ID
	Kind   TaskKind
	Status TaskStatus
	// State is JSON in the form that Kind defines: the parameters and the checkpoint.
	State []byte
	// Count is the number of messages processed so far.
	Count int64
	// Failures counts consecutive failed steps.
	Failures  int
	UpdatedAt time.Time
}

type TaskKind string

// The kinds of task that users start and see.
const (
	TaskRecover       TaskKind = "endpoint.recover"
	TaskReplayMissing TaskKind = "endpoint.replay"
	TaskBulkReplay    TaskKind = "endpoint.bulk-replay"
	TaskPurgeContent  TaskKind = "application.purge_content"
)

// The kinds of task that Surehook starts for itself. They are retried indefinitely, and deleted when finished.
const (
	// TaskExpedite reschedules the retries of a recovered endpoint to now.
	TaskExpedite TaskKind = "endpoint.expedite"
	// TaskEraseApplication removes all data of a deleted application.
	TaskEraseApplication TaskKind = "application.erase"
	// TaskEraseTenant removes all data of a deleted tenant.
	TaskEraseTenant TaskKind = "tenant.erase"
	// TaskEraseResponses erases the responses to attempts of erased messages.
	TaskEraseResponses TaskKind = "responses.erase"
	// TaskEmail sends a notice about an endpoint.
	TaskEmail TaskKind = "notice.email"
)

// ListPublicTaskKinds lists the kinds that users see.
func ListPublicTaskKinds() []TaskKind {
	return []TaskKind{TaskRecover, TaskReplayMissing, TaskBulkReplay, TaskPurgeContent}
}

type TaskStatus string

const (
	TaskRunning  TaskStatus = "running"
	TaskFinished TaskStatus = "finished"
	TaskFailed   TaskStatus = "failed"
)

// TaskFilter narrows a list of tasks. An empty field matches all.
type TaskFilter struct {
	Status TaskStatus
	Kind   TaskKind
}
