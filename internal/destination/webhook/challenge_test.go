package webhook

import (
	"net/http"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/destination"
	"github.com/surehook/surehook/internal/model"
)

func TestChallenge(t *testing.T) {
	t.Parallel()
	receiverSecret, otherSecret := model.Secret("the secret that the receiver has"), model.Secret("some other secret of an endpoint")
	receiver, err := standardwebhooks.NewWebhookRaw(receiverSecret)
	require.NoError(t, err)
	challenges := make(chan string, 10)
	startReceiver := func(status, headerCount int, respond func(string) string) string {
		return startServer(t, plainHTTP1, func(w http.ResponseWriter, r *http.Request) {
			challenge := r.Header.Get("webhook-challenge")
			challenges <- challenge
			for range headerCount {
				w.Header().Add("webhook-challenge-response", respond(challenge))
			}
			w.WriteHeader(status)
		}).URL
	}
	client := newTestClient(t, newTestOptions())
	sendChallenge := func(rawURL string, secret model.Secret, oldSecrets ...model.OldSecret) error {
		target := newTarget(t, rawURL, model.EndpointAuth{})
		target.Credentials = model.Credentials{Secret: secret, OldSecrets: oldSecrets}
		return client.SendChallenge(t.Context(), target, longTimeout, destination.Envelope{Headers: map[string]string{}, Body: []byte(`{}`)})
	}
	sign, echo := receiver.EndpointVerificationResponse, func(challenge string) string { return challenge }

	require.NoError(t, sendChallenge(startReceiver(204, 1, sign), receiverSecret))
	unexpired := model.OldSecret{Secret: receiverSecret, ExpiresAt: time.Now().Add(time.Hour)}
	require.NoError(t, sendChallenge(startReceiver(200, 1, sign), otherSecret, unexpired), "an unexpired old secret is accepted")
	first, second := <-challenges, <-challenges
	assert.Len(t, first, 44)
	assert.NotEqual(t, first, second)

	assert.ErrorIs(t, sendChallenge(startReceiver(204, 1, sign), otherSecret), errWrongChallengeResponse)
	assert.ErrorIs(t, sendChallenge(startReceiver(204, 1, echo), receiverSecret), errWrongChallengeResponse)
	assert.ErrorIs(t, sendChallenge(startReceiver(204, 2, sign), receiverSecret), errWrongChallengeResponse)
	assert.ErrorIs(t, sendChallenge(startReceiver(204, 0, sign), receiverSecret), errNoChallengeResponse)
	assert.ErrorContains(t, sendChallenge(startReceiver(500, 1, sign), receiverSecret), "answered 500")
}
