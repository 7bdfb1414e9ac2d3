package sources_test

import (
	"crypto/sha256"
	"encoding/base64"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/surehook/surehook/internal/test/apptest"
	"github.com/surehook/surehook/internal/test/testkit"
)

// buildLargeJSON returns a JSON object of exactly size bytes that compresses poorly.
func buildLargeJSON(size int) string {
	const prefix, suffix = `{"ref":"main","data":"`, `"}`
	random := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(random)
	return prefix + base64.StdEncoding.EncodeToString(random)[:size-len(prefix)-len(suffix)] + suffix
}

func TestSourceAcceptsPayloadsOverTheAPILimit(t *testing.T) {
	t.Parallel()
	s, receiver := apptest.Start(t, apptest.WithMetrics), testkit.NewReceiver(t, nil)
	source := newMetaSource(s.Client)
	source.NewEndpoint(receiver.URL)
	body := buildStatusBatch(buildLargeJSON(3 << 20))
	postHubSigned(source, secret, body).Expect(200)
	assert.Equal(t, hashText(body), hashText(waitForBodies(t, receiver, 1)[0]), "the delivered body differs")

	// io.MultiReader hides the length, so the request is chunked.
	chunked := buildLargeJSON(2 << 20)
	unsigned := s.NewSource()
	message := unsigned.Call("POST", "", nil, io.MultiReader(strings.NewReader(chunked))).Expect(200).String("id")
	assert.Equal(t, hashText(chunked), hashText(s.Get(unsigned.Path+"/msg/"+message).Expect(200).Get("payload").Raw), "the stored payload differs")

	source.Call("POST", "", nil, io.MultiReader(strings.NewReader(strings.Repeat(" ", 4<<20+1)))).Expect(413)
	assert.Equal(t, 1, s.Get(source.Path).Int("counts.tooLarge"))
	s.WaitMetric("surehook_inbound_too_large_total", 1)
}

func TestLongRunLargestGitHubPayloadIsDeliveredAndReplayed(t *testing.T) {
	t.Parallel()
	s, receiver := apptest.Start(t), testkit.NewReceiver(t, nil)
	source, since := s.NewSource(JSON{"type": "github", "config": JSON{"secret": secret}}), time.Now().Add(-time.Minute)
	endpoint := source.NewEndpoint(receiver.URL)
	body := buildLargeJSON(25 << 20)
	message := postHubSigned(source, secret, body).Expect(200).String("id")
	endpoint.WaitStatus(message, "success")

	s.Post(source.Path+"/msg/"+message+"/endpoint/"+endpoint.ID+"/resend", nil).Expect(202)
	receiver.Wait(t, 2)
	filtered := source.NewEndpoint(receiver.URL, JSON{"filter": `payload.ref == "main"`})
	s.WaitTask(s.Post(filtered.Path+"/replay-missing", JSON{"since": since}))
	for i, delivered := range waitForBodies(t, receiver, 3) {
		assert.Equal(t, hashText(body), hashText(delivered), "the body of request %d differs", i)
	}
	assert.Equal(t, hashText(body), hashText(s.Get(source.Path+"/msg").Expect(200).Get("data.0.payload").Raw), "the listed payload differs")
}

// hashText keeps megabytes out of a failure's message.
func hashText(text string) [sha256.Size]byte { return sha256.Sum256([]byte(text)) }
