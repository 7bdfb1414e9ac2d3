package check

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"
)

const (
	idPlaceholder   = "{{id}}"
	textPlaceholder = "{{text}}"

	// Characters of two, three and four bytes, and an accent that Unicode
	// normalisation would merge with its letter.
	nonASCIIText = "Zoë paid ₹500 in 東京 🎉 cafe\u0301"
)

// payload is the template of the events' bodies: a compact JSON object.
type payload string

func newPayload(options Options) (payload, error) {
	if options.Payload == nil {
		// Sorted and compact, so that a receiver that re-serializes the JSON before verifying it fails only the
		// "unusual spacing" scenario.
		eventType, err := json.Marshal(options.EventType)
		return payload(fmt.Sprintf(`{"data":{"id":%q,"text":%q},"timestamp":%q,"type":%s}`,
			idPlaceholder, textPlaceholder, time.Now().UTC().Format(time.RFC3339), eventType)), err
	}
	var compact bytes.Buffer
	if err := json.Compact(&compact, bytes.TrimPrefix(options.Payload, []byte("\uFEFF"))); err != nil {
		return "", fmt.Errorf("--payload is not JSON: %w", err)
	}
	text := compact.String()
	if !strings.HasPrefix(text, "{") || !strings.Contains(text, idPlaceholder) {
		return "", errors.New(`--payload must be a JSON object with {{id}} in a string, such as {"paymentId": "{{id}}"}, so that its events differ`)
	}
	return payload(text), nil
}

func (p payload) buildASCII(id string) []byte { return p.render(id, "surehook check") }

// buildNonASCII adds a member if the template has no {{text}}.
func (p payload) buildNonASCII(id string) []byte {
	if !strings.Contains(string(p), textPlaceholder) {
		p = `{"surehookCheck":"` + textPlaceholder + `",` + p[1:]
	}
	return p.render(id, nonASCIIText)
}

func (p payload) render(id, text string) []byte {
	return []byte(strings.NewReplacer(idPlaceholder, id, textPlaceholder, text).Replace(string(p)))
}
