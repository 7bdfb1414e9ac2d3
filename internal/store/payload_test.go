package store_test

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"github.com/jackc/pgx/v5/pgtype"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/store"
)

func TestPayloadRoundTrip(t *testing.T) {
	t.Parallel()
	randomBytes := make([]byte, 1<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(randomBytes)
	text := bytes.Repeat([]byte(`{"a": 1}`), 1<<17)
	frame := store.CompressPayload(text)
	require.NotEmpty(t, frame)
	assert.Less(t, len(frame), 1000)

	for name, payload := range map[string][]byte{
		"erased": nil, "empty": {}, "small": []byte(`{}`), "large": text, "noise": randomBytes,
		"itself a frame": frame, "only the start of one": frame[:4],
	} {
		message := scanPayload(t, payload, store.CompressPayload(payload) != nil, encodePayload(payload))
		assert.False(t, message.PayloadCorrupt, name)
		assert.True(t, bytes.Equal(payload, message.Payload), name)
		assert.Equal(t, payload == nil, message.Payload == nil, name)
	}
}

func encodePayload(payload []byte) []byte {
	if frame := store.CompressPayload(payload); frame != nil {
		return frame
	}
	return payload
}

// scanPayload scans a row whose payload_checksum is NULL, as the first release stored it.
func scanPayload(t *testing.T, original []byte, compressed bool, stored []byte) model.Message {
	message := model.Message{Payload: []byte("left from the row before"), PayloadCorrupt: true}
	targets := store.NewPayloadTargets(&message)
	*targets[0].(*pgtype.Int4) = pgtype.Int4{Int32: int32(len(original)), Valid: compressed}
	require.NoError(t, targets[2].(pgtype.BytesScanner).ScanBytes(stored))
	return message
}

func TestCorruptionOfAFrameIsDetectedAtEveryOffset(t *testing.T) {
	t.Parallel()
	payload := bytes.Repeat([]byte(`{"a": 1}`), 2000)
	frame := store.CompressPayload(payload)
	for offset := range len(frame) - 3 {
		corrupted := bytes.Clone(frame)
		copy(corrupted[offset:], "ZZZZ")
		message := scanPayload(t, payload, true, corrupted)
		assert.True(t, message.PayloadCorrupt, "offset %d", offset)
		assert.Nil(t, message.Payload, "offset %d", offset)
	}
}
