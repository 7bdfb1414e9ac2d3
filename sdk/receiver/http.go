package receiver

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/jackc/pgx/v5"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
)

const (
	// storeTimeout is well below Surehook's default request timeout of 15 seconds.
	storeTimeout = 5 * time.Second
	// maxKeyBytes is well below the size limit of a Postgres index entry.
	maxKeyBytes       = 1024
	retryAfterSeconds = "5"

	// synchronous_commit makes a 204 mean that the event is durable, regardless of the database's default. The timeout
	// releases the key's lock if this process is suspended.
	beginStore = `BEGIN ISOLATION LEVEL READ COMMITTED;
		SET LOCAL synchronous_commit = on;
		SET LOCAL idle_in_transaction_session_timeout = '10s'`
)

// ServeHTTP responds with 204 once a delivery is stored or if it is a duplicate, and with 503 if it cannot be stored. It
// also responds to the sender's endpoint verification challenge. Middleware must not read or change the body.
func (r *Receiver) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	if challenge := req.Header.Get(standardwebhooks.HeaderWebhookChallenge); challenge != "" {
		w.Header().Set(standardwebhooks.HeaderWebhookChallengeResponse, r.verifiers[0].EndpointVerificationResponse(challenge))
		w.WriteHeader(http.StatusNoContent)
		return
	}
	if req.Method != http.MethodPost {
		w.Header().Set("Allow", http.MethodPost)
		http.Error(w, "the method must be POST", http.StatusMethodNotAllowed)
		return
	}
	body := &meteredBody{ReadCloser: req.Body, slots: r.largeBodySlots}
	defer body.releaseSlot()
	event, status, err := r.readEvent(w, req, body)
	if err != nil {
		// err is not logged, because an error from Config.Key may quote the body.
		r.config.Logger.WarnContext(req.Context(), "receiver: refused a delivery", "status", status)
		http.Error(w, err.Error(), status)
		return
	}
	if err := r.storeEvent(req.Context(), event); err != nil {
		r.config.Logger.ErrorContext(req.Context(), "receiver: could not store an event", "webhook_id", event.ID, "error", err)
		w.Header().Set("Retry-After", retryAfterSeconds)
		http.Error(w, "the event could not be stored; send it again", http.StatusServiceUnavailable)
		return
	}
	w.WriteHeader(http.StatusNoContent)
}

// readEvent returns the verified event, or the HTTP status and error of the rejection.
func (r *Receiver) readEvent(w http.ResponseWriter, req *http.Request, reader io.ReadCloser) (Event, int, error) {
	var body []byte
	var err error
	if req.ContentLength <= r.config.MaxBody {
		body, err = io.ReadAll(http.MaxBytesReader(w, reader, r.config.MaxBody))
	}
	if req.ContentLength > r.config.MaxBody || errors.As(err, new(*http.MaxBytesError)) {
		return Event{}, http.StatusRequestEntityTooLarge, fmt.Errorf("the body is over %d bytes", r.config.MaxBody)
	}
	if errors.Is(err, errTooManyLargeBodies) {
		w.Header().Set("Retry-After", retryAfterSeconds)
		return Event{}, http.StatusServiceUnavailable, err
	}
	if err != nil {
		return Event{}, http.StatusBadRequest, fmt.Errorf("read the body: %w", err)
	}
	if err := r.verifySignature(body, req.Header); err != nil {
		return Event{}, http.StatusUnauthorized, err
	}
	id := req.Header.Get(standardwebhooks.HeaderWebhookID)
	key, err := r.deriveKey(id, body)
	if err != nil {
		return Event{}, http.StatusUnprocessableEntity, err
	}
	return Event{ID: id, Key: key, Body: body, Unsigned: Unsigned{
		ContentType: req.Header.Get("Content-Type"),
		EventType:   req.Header.Get("Surehook-Event-Type"),
		EventID:     req.Header.Get("Surehook-Event-Id"),
		CreatedAt:   req.Header.Get("Surehook-Created-At"),
		Test:        req.Header.Get("Surehook-Test") != "",
	}}, 0, nil
}

func (r *Receiver) verifySignature(body []byte, header http.Header) (err error) {
	for _, verifier := range r.verifiers {
		err = verifier.Verify(body, header)
		if !errors.Is(err, standardwebhooks.ErrNoMatchingSignature) {
			break
		}
	}
	return err
}

func (r *Receiver) deriveKey(id string, body []byte) (key string, err error) {
	if r.config.Key != nil {
		key, err = r.config.Key(body)
		if err != nil {
			return "", fmt.Errorf("derive the event's key: %w", err)
		}
	}
	for _, text := range []string{id, key} {
		if len(text) > maxKeyBytes || !utf8.ValidString(text) || strings.ContainsRune(text, 0) {
			return "", fmt.Errorf("the webhook-id and the key must each be UTF-8 text of at most %d bytes, without NUL", maxKeyBytes)
		}
	}
	return cmp.Or(key, id), nil
}

// storeEvent inserts and enqueues a new event. A duplicate has no effect, except that a duplicate of a dead letter replays
// it.
func (r *Receiver) storeEvent(ctx context.Context, event Event) error {
	unsigned, err := json.Marshal(event.Unsigned)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	return pgx.BeginTxFunc(ctx, r.pool, pgx.TxOptions{BeginQuery: beginStore}, func(tx pgx.Tx) error {
		// ON CONFLICT handles concurrent duplicates. The check against seen keeps a later duplicate from blocking on a
		// running handler, whose transaction has updated the row.
		var isNew bool
		var unfinishedKey *string
		err := tx.QueryRow(ctx, r.expandSQL(`
			WITH seen AS (
				SELECT key, done_at FROM {schema}.events WHERE key = $1 OR webhook_id = $2
			), stored AS (
				INSERT INTO {schema}.events (key, webhook_id, body, unsigned)
				SELECT $1, $2, $3::bytea, $4::json WHERE NOT EXISTS (SELECT FROM seen)
				ON CONFLICT DO NOTHING RETURNING key
			)
			SELECT EXISTS (SELECT FROM stored), (SELECT min(key) FROM seen WHERE done_at IS NULL)`),
			event.Key, event.ID, event.Body, string(unsigned)).Scan(&isNew, &unfinishedKey)
		switch {
		case err != nil:
			return err
		case isNew:
			return r.enqueue(ctx, tx, event.Key)
		case unfinishedKey != nil:
			return r.requeue(ctx, tx, *unfinishedKey, jobIsDead)
		}
		return nil
	})
}
