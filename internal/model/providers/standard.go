package providers

import (
	"errors"
	"net/http"
	"strings"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
)

// newStandardVerifier takes a secret with or without its prefix and padding.
func newStandardVerifier(secret string) (*standardwebhooks.Webhook, error) {
	key, err := Base64.decode(strings.TrimPrefix(secret, "whsec_"))
	if err != nil || len(key) == 0 {
		return nil, errors.New("must be whsec_ followed by base64")
	}
	return standardwebhooks.NewWebhookRaw(key)
}

// readStandard reads the webhook-* headers, or their svix-* equivalents.
func (c *Config) readStandard(r Request) (Event, error) {
	prefix := "Webhook-"
	if r.Header.Get(standardwebhooks.HeaderWebhookSignature) == "" {
		prefix = "Svix-"
	}
	signed := http.Header{}
	for _, name := range []string{"Id", "Timestamp", "Signature"} {
		signed.Set("Webhook-"+name, r.Header.Get(prefix+name))
	}
	for _, secret := range ListValidSecrets(c.Secret, c.OldSecrets, r.Time) {
		verifier, err := newStandardVerifier(secret)
		if err != nil {
			continue
		}
		// The library's tolerance is fixed, and it reads the clock.
		if err := verifier.VerifyIgnoringTimestamp(r.Body, signed); errors.Is(err, standardwebhooks.ErrNoMatchingSignature) {
			continue
		} else if err != nil {
			return Event{}, ErrUnsigned
		}
		event := Event{ID: signed.Get(standardwebhooks.HeaderWebhookID), Type: c.readEventType(r)}
		if challenge := r.Header.Get(standardwebhooks.HeaderWebhookChallenge); challenge != "" {
			event.ChallengeResponse = verifier.EndpointVerificationResponse(challenge)
		}
		return event, c.checkTimestamp(signed.Get(standardwebhooks.HeaderWebhookTimestamp), r.Time)
	}
	return Event{}, ErrSignature
}
