package webhook

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"net/http"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/surehook/surehook/internal/destination"
	"github.com/surehook/surehook/internal/model"
)

const challengeBytes = 32

var (
	errNoChallengeResponse    = destination.Errorf(model.FailureStatus, "The endpoint's reply had no webhook-challenge-response header.")
	errWrongChallengeResponse = destination.Errorf(model.FailureStatus, "The endpoint's webhook-challenge-response was not made with its signing secret.")
)

// SendChallenge runs the Standard Webhooks endpoint verification handshake. It returns nil if the endpoint proves
// that it holds one of target's signing secrets, and otherwise an error that may be shown to the endpoint's owner.
//
// envelope should be signed, but must not be a real delivery: the receiver does not process its body.
func (c *Client) SendChallenge(ctx context.Context, target *model.Target, timeout time.Duration, envelope destination.Envelope) error {
	random := make([]byte, challengeBytes)
	_, _ = rand.Read(random) // never fails
	challenge := base64.StdEncoding.EncodeToString(random)
	envelope.Headers[http.CanonicalHeaderKey(standardwebhooks.HeaderWebhookChallenge)] = challenge
	secrets := target.Credentials.ListSigningSecrets(c.dialer.Now())

	result, header := c.newEndpoint(target, timeout).sendEnvelope(ctx, envelope)
	if result.Class != model.ResultSuccess {
		return &destination.Error{Failure: result.Failure, Cause: result.Cause}
	}
	responses := header.Values(standardwebhooks.HeaderWebhookChallengeResponse)
	if len(responses) == 0 {
		return errNoChallengeResponse
	}
	for _, secret := range secrets {
		verifier, err := standardwebhooks.NewWebhookRaw(secret)
		if err != nil {
			return err
		}
		if len(responses) == 1 && verifier.VerifyEndpointVerificationResponse(challenge, responses[0]) == nil {
			return nil
		}
	}
	return errWrongChallengeResponse
}
