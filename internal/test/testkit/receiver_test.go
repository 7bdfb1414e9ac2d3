package testkit_test

import (
	"io"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/test/testkit"
)

// postToReceiver returns the response status, or 0 after a transport error.
func postToReceiver(r *testkit.Receiver, body io.Reader, header http.Header) int {
	req, err := http.NewRequest(http.MethodPost, r.URL+"/hook?a=1", body)
	if err != nil {
		return 0
	}
	req.Header = header
	response, err := r.Server.Client().Do(req)
	if err != nil {
		return 0
	}
	defer response.Body.Close()
	return response.StatusCode
}

func TestReceiverRecordsAndVerifies(t *testing.T) {
	t.Parallel()
	const secret, body = "whsec_c2VjcmV0", `{"s":"₹"}`
	webhook, err := standardwebhooks.NewWebhook(secret)
	require.NoError(t, err)
	now := time.Now()
	signature, err := webhook.Sign("msg_1", now, []byte(body))
	require.NoError(t, err)

	r := testkit.NewReceiver(t, nil)
	assert.Equal(t, 200, postToReceiver(r, strings.NewReader(body), http.Header{
		"Webhook-Id":        {"msg_1"},
		"Webhook-Timestamp": {strconv.FormatInt(now.Unix(), 10)},
		"Webhook-Signature": {signature},
	}))
	postToReceiver(r, io.MultiReader(strings.NewReader(body)), nil)

	requests := r.Wait(t, 2)
	signed, chunked := requests[0], requests[1]
	assert.NoError(t, signed.Verify(secret))
	assert.ErrorIs(t, signed.Verify("whsec_b3RoZXIh"), standardwebhooks.ErrNoMatchingSignature)
	assert.Equal(t, "msg_1", signed.ID())
	assert.Equal(t, "/hook?a=1", signed.Target)
	assert.Equal(t, body, string(signed.Body))
	assert.EqualValues(t, len(body), signed.ContentLength)
	assert.Equal(t, []string{"chunked"}, chunked.TransferEncoding)
	assert.Equal(t, 1, r.Connections())
}

func TestReceiverHandlerCanBeReplaced(t *testing.T) {
	t.Parallel()
	r := testkit.NewTLSReceiver(t, testkit.FailFirst(2))
	assert.Equal(t, []int{500, 500, 200}, []int{postToReceiver(r, nil, nil), postToReceiver(r, nil, nil), postToReceiver(r, nil, nil)})
	r.Respond(testkit.RespondWith(410))
	assert.Equal(t, 410, postToReceiver(r, nil, nil))
	assert.Equal(t, "HTTP/2.0", r.Requests()[0].Proto)
}

func TestReceiverCountsConcurrency(t *testing.T) {
	t.Parallel()
	release, statuses := make(chan struct{}), make(chan int)
	r := testkit.NewReceiver(t, testkit.BlockUntil(release))
	for range 3 {
		go func() { statuses <- postToReceiver(r, nil, nil) }()
	}
	r.Wait(t, 3)
	assert.Equal(t, 3, r.Active())
	close(release)
	assert.Equal(t, []int{200, 200, 200}, []int{<-statuses, <-statuses, <-statuses})
	assert.Zero(t, r.Active())
	assert.Equal(t, 3, r.PeakConcurrency())
	assert.Equal(t, 3, r.Connections())
}

func TestHangAbortsRequestsWhenTheTestEnds(t *testing.T) {
	t.Parallel()
	status := make(chan int, 1)
	t.Run("user", func(t *testing.T) {
		r := testkit.NewReceiver(t, testkit.Hang())
		go func() { status <- postToReceiver(r, nil, nil) }()
		r.Wait(t, 1)
	})
	assert.Zero(t, <-status)
}
