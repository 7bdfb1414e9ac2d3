package payloadcache_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/surehook/surehook/internal/delivery/payloadcache"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/id"
)

func putMessage(cache *payloadcache.Cache, recipientCount, payloadBytes int) id.ID {
	message := model.Message{ID: id.New(), Payload: make([]byte, payloadBytes)}
	cache.Put([]*model.Submission{{Revision: 7, Message: message, Recipients: make([]model.Recipient, recipientCount)}})
	return message.ID
}

func TestAMessageIsTakenOnceForEachRecipientAtItsRevision(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cache := &payloadcache.Cache{}
		message := putMessage(cache, 2, 10)
		assert.Nil(t, cache.Take(message, 8))
		assert.Equal(t, message, cache.Take(message, 7).ID)
		assert.NotNil(t, cache.Take(message, 7))
		assert.Nil(t, cache.Take(message, 7))
	})
}

func TestEntriesAreEvictedBySizeAndByAge(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cache := &payloadcache.Cache{}
		first := putMessage(cache, 1, 10)
		for range 40 {
			putMessage(cache, 1, 1<<20)
		}
		assert.Nil(t, cache.Take(first, 7))

		last := putMessage(cache, 2, 10)
		assert.NotNil(t, cache.Take(last, 7))
		time.Sleep(2100 * time.Millisecond)
		assert.Nil(t, cache.Take(last, 7))
	})
}
