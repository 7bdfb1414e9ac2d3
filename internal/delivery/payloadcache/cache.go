// Package payloadcache lets a process that both accepts and delivers skip reading the payloads that it has just stored.
// The pending rows in Postgres alone decide what is sent, and when.
package payloadcache

import (
	"sync"
	"time"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/id"
)

// A message is kept for one or two generations, each of which ends by size or by age.
const (
	generationBytes    = 16 << 20
	generationAge      = time.Second
	entryOverheadBytes = 512
)

// Cache holds recently accepted messages. A nil Cache holds nothing.
type Cache struct {
	mu                sync.Mutex
	current, previous map[id.ID]entry
	currentBytes      int
	rotationTimer     *time.Timer
}

type entry struct {
	// message is a copy, so that the entry does not retain its submission's recipients and their route.
	message  *model.Message
	revision int64
	// remainingTakes starts as the number of recipients.
	remainingTakes int
}

// Put adds messages that are about to be stored. They must not be changed afterwards.
func (c *Cache) Put(submissions []*model.Submission) {
	if c == nil {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, submission := range submissions {
		if c.current == nil || c.currentBytes > generationBytes {
			c.rotateGenerations(map[id.ID]entry{})
		}
		c.current[submission.Message.ID] = entry{new(submission.Message), submission.Revision, len(submission.Recipients)}
		c.currentBytes += entryOverheadBytes + len(submission.Message.Payload)
	}
}

// Take returns a message, or nil if it has to be read. Erasing a payload increments its application's revision,
// so one that was accepted at this same revision has not been erased.
func (c *Cache) Take(message id.ID, revision int64) *model.Message {
	if c == nil {
		return nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, generation := range [...]map[id.ID]entry{c.current, c.previous} {
		if cached, ok := generation[message]; ok && cached.revision == revision {
			cached.remainingTakes--
			if cached.remainingTakes > 0 {
				generation[message] = cached
			} else {
				delete(generation, message)
			}
			return cached.message
		}
	}
	return nil
}

func (c *Cache) rotateGenerations(next map[id.ID]entry) {
	c.previous, c.current = c.current, next
	c.currentBytes = 0
	if c.rotationTimer != nil {
		c.rotationTimer.Stop()
	}
	if c.current != nil || c.previous != nil {
		c.rotationTimer = time.AfterFunc(generationAge, func() {
			c.mu.Lock()
			defer c.mu.Unlock()
			c.rotateGenerations(nil)
		})
	}
}
