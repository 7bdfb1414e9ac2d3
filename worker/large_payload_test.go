package worker_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/test/apptest"
	"github.com/surehook/surehook/internal/test/testkit"
)

func TestLargePayloadIsStoredCompressedAndSentUnchanged(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t, apptest.APIOnly)
	receiver := testkit.NewReceiver(t, nil)
	app := s.NewApp()
	app.NewEndpoint(receiver.URL)
	payload := `[ "` + strings.Repeat("₹ ", 100_000) + `" ]`
	s.Post(app.Path+"/msg", `{"eventType":"a","payload":`+payload+`}`).Expect(202)

	var stored, size int
	require.NoError(t, s.DB().QueryRow(t.Context(), `SELECT octet_length(payload), uncompressed_size FROM messages WHERE uncompressed_size > 0`).Scan(&stored, &size))
	assert.Less(t, stored, 1000)
	assert.Equal(t, len(payload), size)

	s.Join(apptest.BothRoles)
	assert.Equal(t, payload, string(receiver.Wait(t, 1)[0].Body))
}
