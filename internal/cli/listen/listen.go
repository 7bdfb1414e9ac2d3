// Package listen implements `surehook listen`: a receiver that verifies and prints each delivery, and can simulate
// failures.
package listen

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/surehook/surehook/internal/model"
)

// maxBodyBytes fits a source's largest payload, 25 MiB, as base64 inside a CloudEvent.
const maxBodyBytes = 34 << 20

// Options configures a Receiver. Its fields are the command's flags.
type Options struct {
	Secrets   []string      `env:"SUREHOOK_LISTEN_SECRET" name:"secret" secret:"" placeholder:"whsec_..." help:"The endpoint's signing secret. Repeat it to accept several, newest first. Without it, signatures are not checked."`
	Status    int           `env:"SUREHOOK_LISTEN_STATUS" default:"200" help:"Respond to deliveries with this HTTP status."`
	FailFirst int           `env:"SUREHOOK_LISTEN_FAIL_FIRST" placeholder:"N" help:"Fail the first N deliveries, with 500 or a failing --status, and accept the rest."`
	Delay     time.Duration `env:"SUREHOOK_LISTEN_DELAY" placeholder:"DURATION" help:"Wait this long before each response, such as 20s to cause a timeout."`
	JSON      bool          `env:"SUREHOOK_LISTEN_JSON" name:"json" help:"Print each request as one line of JSON."`
}

// Receiver is an http.Handler that prints what it gets.
type Receiver struct {
	options    Options
	webhooks   []*standardwebhooks.Webhook
	out        *log.Logger // serializes the writes of concurrent requests
	deliveries atomic.Int64
}

// New returns a receiver that prints to out.
func New(options Options, out io.Writer) (*Receiver, error) {
	switch {
	case options.Status < 200 || options.Status > 599:
		return nil, fmt.Errorf("--status must be from 200 to 599, not %d", options.Status)
	case options.FailFirst < 0:
		return nil, errors.New("--fail-first must not be negative")
	case options.Delay < 0:
		return nil, errors.New("--delay must not be negative")
	}
	r := &Receiver{options: options, out: log.New(out, "", 0)}
	for i, secret := range options.Secrets {
		key, err := model.ParseSecret(secret)
		if err != nil {
			return nil, fmt.Errorf("--secret number %d %w", i+1, err)
		}
		webhook, err := standardwebhooks.NewWebhookRaw(key)
		if err != nil {
			return nil, err
		}
		r.webhooks = append(r.webhooks, webhook)
	}
	return r, nil
}

// Serve writes a startup banner to notices, then serves requests until ctx is canceled.
func (r *Receiver) Serve(ctx context.Context, listener net.Listener, notices io.Writer) error {
	fmt.Fprint(notices, r.formatBanner(listener.Addr()))
	server := &http.Server{Handler: r, ReadHeaderTimeout: 10 * time.Second}
	stop := context.AfterFunc(ctx, func() { _ = server.Close() })
	defer stop()
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

func (r *Receiver) formatBanner(address net.Addr) string {
	lines := []string{fmt.Sprintf("Listening for webhooks at http://%s/", address)}
	if len(r.webhooks) == 0 {
		lines = append(lines, "No --secret was given, so signatures are not checked.")
	}
	if first, rest := r.getStatuses(); r.options.FailFirst > 0 {
		lines = append(lines, fmt.Sprintf("Answering the first %d with %d, and the rest with %d.", r.options.FailFirst, first, rest))
	} else if rest != http.StatusOK {
		lines = append(lines, fmt.Sprintf("Answering every delivery with %d.", rest))
	}
	if r.options.Delay > 0 {
		lines = append(lines, fmt.Sprintf("Waiting %s before each answer.", r.options.Delay))
	}
	return strings.Join(lines, "\n") + "\n"
}

// getStatuses returns the status codes for the first FailFirst deliveries and for the rest. The first get Status if that
// is 300 or above, and otherwise 500.
func (r *Receiver) getStatuses() (first, rest int) {
	if r.options.FailFirst > 0 && r.options.Status >= 300 {
		return r.options.Status, http.StatusOK
	}
	return http.StatusInternalServerError, r.options.Status
}

func (r *Receiver) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	entry := newEntry(req)
	switch challenge := req.Header.Get(standardwebhooks.HeaderWebhookChallenge); {
	case challenge != "":
		r.handleChallenge(w, challenge, &entry)
	case req.Method != http.MethodPost:
		w.Header().Set("Allow", http.MethodPost)
		entry.Kind, entry.Status, entry.Note = kindOther, http.StatusMethodNotAllowed, "not a webhook: those come by POST"
	default:
		r.handleDelivery(http.MaxBytesReader(w, req.Body, maxBodyBytes), req.Header, &entry)
	}
	r.printEntry(entry)

	if entry.Kind == kindDelivery {
		select {
		case <-time.After(r.options.Delay):
		case <-req.Context().Done():
			// Returning would send 200.
			panic(http.ErrAbortHandler)
		}
	}
	// The sender stores the response body, so the note also appears in its list of attempts.
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	w.WriteHeader(entry.Status)
	fmt.Fprintln(w, entry.Note)
}

func (r *Receiver) handleChallenge(w http.ResponseWriter, challenge string, entry *entry) {
	entry.Kind = kindChallenge
	if len(r.webhooks) == 0 {
		entry.Status, entry.Note = http.StatusUnauthorized, "challenge not answered: no --secret was given"
		return
	}
	w.Header().Set(standardwebhooks.HeaderWebhookChallengeResponse, r.webhooks[0].EndpointVerificationResponse(challenge))
	entry.Status, entry.Note = http.StatusNoContent, "challenge answered"
}

func (r *Receiver) handleDelivery(body io.Reader, header http.Header, entry *entry) {
	payload, err := io.ReadAll(body)
	if err != nil {
		entry.Kind, entry.Status, entry.Note = kindOther, http.StatusBadRequest, "the body could not be read: "+err.Error()
		if errors.As(err, new(*http.MaxBytesError)) {
			entry.Status, entry.Note = http.StatusRequestEntityTooLarge, fmt.Sprintf("the body is over %d MiB", maxBodyBytes>>20)
		}
		return
	}
	entry.Kind = kindDelivery
	entry.setBody(payload)
	entry.Signature, entry.Note = r.verify(payload, header)
	if entry.Signature == signatureInvalid {
		entry.Status = http.StatusUnauthorized
		return
	}

	first, rest := r.getStatuses()
	entry.Status = rest
	if r.deliveries.Add(1) <= int64(r.options.FailFirst) {
		entry.Status = first
	}
	if entry.Status >= 300 {
		entry.Note += "; failing on purpose"
	}
}

func (r *Receiver) verify(payload []byte, header http.Header) (result signature, note string) {
	if len(r.webhooks) == 0 {
		return signatureUnchecked, "signature not checked: no --secret was given"
	}
	var err error
	for _, webhook := range r.webhooks {
		err = webhook.Verify(payload, header)
		if err == nil {
			return signatureVerified, "signature verified"
		}
	}
	switch {
	case errors.Is(err, standardwebhooks.ErrRequiredHeaders):
		return signatureInvalid, "not signed: webhook-id, webhook-timestamp or webhook-signature is missing"
	case errors.Is(err, standardwebhooks.ErrInvalidHeaders):
		return signatureInvalid, "wrong signature: webhook-timestamp is not a number of seconds"
	case errors.Is(err, standardwebhooks.ErrMessageTooOld), errors.Is(err, standardwebhooks.ErrMessageTooNew):
		return signatureInvalid, "wrong signature: webhook-timestamp is over 5 minutes from this machine's clock"
	default:
		return signatureInvalid, "wrong signature: it was made with another secret, or the body was changed"
	}
}
