package delivery

import (
	"strconv"
	"strings"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/surehook/surehook/internal/destination"
	"github.com/surehook/surehook/internal/model"
)

// signEnvelope sets the Standard Webhooks headers, with one signature for each signing secret.
func signEnvelope(envelope *destination.Envelope, target *model.Target, messageID string, now time.Time) error {
	var signatures []string
	for _, secret := range target.Credentials.ListSigningSecrets(now) {
		signer, err := standardwebhooks.NewWebhookRaw(secret)
		if err != nil {
			return err
		}
		signature, err := signer.Sign(messageID, now, envelope.Body)
		if err != nil {
			return err
		}
		signatures = append(signatures, signature)
	}
	headers := envelope.Headers
	headers["Webhook-Id"] = messageID
	headers["Webhook-Timestamp"] = strconv.FormatInt(now.Unix(), 10)
	headers["Webhook-Signature"] = strings.Join(signatures, " ")
	if target.Tenant.Settings.SvixHeaders {
		headers["Svix-Id"] = messageID
		headers["Svix-Timestamp"] = headers["Webhook-Timestamp"]
		headers["Svix-Signature"] = headers["Webhook-Signature"]
	}
	return nil
}
