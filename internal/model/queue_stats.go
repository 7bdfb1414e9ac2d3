package model

import "time"

// QueueStats is the state of the whole cluster's queue.
type QueueStats struct {
	// The delivery counts are as of the last roll-up.
	Untried, Retrying, DeadLetters int64
	Disabled                       map[DisabledReason]int64
	Workers                        int64
	FailingTasks, OverdueTasks     int64
	// UnassignedAge is the age of the oldest due work that no worker has loaded. Workers report the rest themselves.
	UnassignedAge time.Duration
}
