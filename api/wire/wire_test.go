package wire_test

import (
	"encoding/json/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/api/wire"
)

func TestDecodingKeepsPayloadBytes(t *testing.T) {
	t.Parallel()
	for _, payload := range []string{`{"z":1, "a" :2}`, "[\n\t1.0, 9007199254740993, 1E2 ]", `"<a>&\u00e9\/₹"`, `{}`, `null`} {
		var message wire.MessageIn
		require.NoError(t, json.Unmarshal([]byte(`{"payload": `+payload+` ,"eventType":"a"}`), &message))
		assert.Equal(t, payload, string(message.Payload))
	}
}

func TestPatchDistinguishesAbsentFromNull(t *testing.T) {
	t.Parallel()
	const body = `{"channels":["eu"],"uid":null}`
	var patch wire.EndpointPatch
	require.NoError(t, json.Unmarshal([]byte(body), &patch))
	assert.Equal(t, []string{"eu"}, patch.Channels.MustGet())
	assert.True(t, patch.UID.IsNull())
	assert.False(t, patch.EventTypes.IsSpecified())

	encoded, err := json.Marshal(patch)
	require.NoError(t, err)
	assert.JSONEq(t, body, string(encoded))
}

func TestEmptyFilterDiffersFromNone(t *testing.T) {
	t.Parallel()
	var endpoint wire.EndpointIn
	require.NoError(t, json.Unmarshal([]byte(`{"eventTypes":[],"channels":null}`), &endpoint))
	assert.NotNil(t, endpoint.EventTypes)
	assert.Nil(t, endpoint.Channels)
}

func TestEmptyPageHasDataAndIterator(t *testing.T) {
	t.Parallel()
	encoded, err := json.Marshal(wire.MessageList{Done: true})
	require.NoError(t, err)
	assert.JSONEq(t, `{"data":[],"done":true,"iterator":null}`, string(encoded))
}
