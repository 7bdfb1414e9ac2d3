// Package delivery turns a stored message into the envelope that a destination sends.
package delivery

import (
	"net/textproto"
	"time"

	"github.com/surehook/surehook/internal/destination"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/id"
)

// typicalHeaderCount is the number of headers in a request without custom ones.
const typicalHeaderCount = 8

// BuildEnvelope returns the envelope for an attempt made at now. It fails if target has no usable signing secret.
//
// The stages run in order, and a later stage's header replaces an earlier one. message is shared between endpoints,
// so a stage that transforms the payload must pass a copy to formatMessage. Signing is last, since it covers the body.
func BuildEnvelope(target *model.Target, message *model.Message, now time.Time) (destination.Envelope, error) {
	if target.CredentialsErr != nil {
		return destination.Envelope{}, target.CredentialsErr
	}
	messageID := id.Message.Format(message.ID)
	envelope := destination.Envelope{Headers: make(map[string]string, typicalHeaderCount+len(target.Credentials.Headers))}
	for _, header := range target.Credentials.Headers {
		envelope.Headers[textproto.CanonicalMIMEHeaderKey(header.Name)] = header.Value
	}
	if err := formatMessage(&envelope, target, message, messageID); err != nil {
		return destination.Envelope{}, err
	}
	if err := signEnvelope(&envelope, target, messageID, now); err != nil {
		return destination.Envelope{}, err
	}
	return envelope, nil
}
