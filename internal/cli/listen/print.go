package listen

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"time"
	"unicode/utf8"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/surehook/surehook/internal/cli"
)

type kind string

const (
	kindDelivery  kind = "delivery"
	kindChallenge kind = "challenge"
	kindOther     kind = "other"
)

type signature string

const (
	signatureVerified  signature = "verified"
	signatureInvalid   signature = "invalid"
	signatureUnchecked signature = "unchecked"
)

// entry is what is printed about a request. It leaves out the query and the
// other headers, which can hold the endpoint's credentials.
type entry struct {
	Time        time.Time `json:"time"`
	Kind        kind      `json:"kind"`
	Method      string    `json:"method"`
	Path        string    `json:"path"`
	ID          string    `json:"id,omitempty"`
	EventType   string    `json:"eventType,omitempty"`
	EventID     string    `json:"eventId,omitempty"`
	ContentType string    `json:"contentType,omitempty"`
	Signature   signature `json:"signature,omitempty"`
	Status      int       `json:"status"`
	Note        string    `json:"note"`
	Body        string    `json:"body,omitempty"`
	// BodyBase64 replaces Body if the body is not UTF-8.
	BodyBase64 []byte `json:"bodyBase64,omitempty"`
}

func newEntry(req *http.Request) entry {
	return entry{
		Time:        time.Now(),
		Method:      req.Method,
		Path:        req.URL.EscapedPath(),
		ID:          req.Header.Get(standardwebhooks.HeaderWebhookID),
		EventType:   req.Header.Get("Surehook-Event-Type"),
		EventID:     req.Header.Get("Surehook-Event-Id"),
		ContentType: req.Header.Get("Content-Type"),
	}
}

func (e *entry) setBody(body []byte) {
	if utf8.Valid(body) {
		e.Body = string(body)
	} else {
		e.BodyBase64 = body
	}
}

// formatText indents the body, so that it cannot be mistaken for another entry.
func (e *entry) formatText() string {
	var text strings.Builder
	fmt.Fprintf(&text, "\n%s  %s %s", e.Time.Format(time.TimeOnly), e.Method, e.Path)
	for _, label := range []string{e.EventType, e.ID} {
		if label != "" {
			text.WriteString("  " + label)
		}
	}
	statusLine := strings.TrimSpace(fmt.Sprintf("%d %s", e.Status, http.StatusText(e.Status)))
	fmt.Fprintf(&text, "\n  %s: %s\n", statusLine, e.Note)
	for line := range strings.Lines(e.Body + string(e.BodyBase64)) {
		text.WriteString("    " + strings.TrimSuffix(line, "\n") + "\n")
	}
	return text.String()
}

func (e *entry) formatJSON() string {
	var line strings.Builder
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	// None of an entry's fields can fail to encode.
	_ = encoder.Encode(e)
	return line.String()
}

func (r *Receiver) printEntry(e entry) {
	format := e.formatText
	if r.options.JSON {
		format = e.formatJSON
	}
	r.out.Print(cli.EscapeControlChars(format()))
}
