package sending

import (
	"errors"
	"mime"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/apperr"
	"github.com/surehook/surehook/internal/model/id"
)

const (
	maxRetentionDays = 3650
	maxRetention     = maxRetentionDays * 24 * time.Hour
	// maxDelay limits deliverAt, so that a mistyped year is rejected.
	maxDelay = 366 * 24 * time.Hour
)

// Request is a message as a caller submits it.
type Request struct {
	App model.AppRef
	// NewApp, if set, is created if App does not exist.
	NewApp *model.ApplicationFields
	// Message has no ID, App or ExpiresAt yet. Unless it has a ContentType, its payload is known to be JSON.
	Message model.Message
	// RetentionDays and RetentionHours, where set, erase the payload sooner than the tenant's retention would.
	RetentionDays, RetentionHours *int
	// Fingerprint, if set, deduplicates messages like an eventId. It must not be a valid eventId.
	Fingerprint string
	// IgnoreBacklogLimit accepts the message even if the tenant's backlog is at its limit.
	IgnoreBacklogLimit bool
}

// buildMessage validates the request and returns its message.
func (r *Request) buildMessage(now time.Time) (model.Message, error) {
	m := r.Message
	maxBytes := model.MaxPayloadBytes
	if r.App.Kind == model.Source {
		maxBytes = model.MaxSourcePayloadBytes
	}
	if len(m.Payload) > maxBytes {
		return m, apperr.New(apperr.TooLarge, "the payload has %d bytes, and at most %d are accepted", len(m.Payload), maxBytes)
	}
	var fieldErrors apperr.FieldErrors
	fieldErrors.Check("eventType", model.CheckName(m.EventType))
	if m.ContentType == "" && (len(m.Payload) == 0 || string(m.Payload) == "null") {
		fieldErrors.Add("payload", "is required, and may be any JSON value but null")
	} else if m.ContentType == "" && model.ExceedsMaxDepth(m.Payload) {
		fieldErrors.Add("payload", "must be nested at most %d deep", model.MaxPayloadDepth)
	}
	fieldErrors.Check("transformationsParams.headers.content-type", CheckContentType(m.ContentType))
	fieldErrors.Check("eventId", model.CheckUID(m.EventID, id.Message))
	fieldErrors.Check("channels", model.CheckChannels(m.Channels))
	fieldErrors.Check("tags", model.CheckLabels(m.Tags, model.MaxTags))
	fieldErrors.Check("orderingKey", model.CheckText(m.OrderingKey, 0, model.MaxNameLength))
	if !m.DeliverAt.IsZero() && (m.DeliverAt.Sub(now) > maxDelay || m.DeliverAt.Before(model.MinTime)) {
		fieldErrors.Add("deliverAt", "must be after 1970 and at most a year from now, not %s", m.DeliverAt.Format(time.RFC3339))
	}
	if r.RetentionDays != nil {
		fieldErrors.Check("payloadRetentionPeriod", model.CheckRange(*r.RetentionDays, 1, maxRetentionDays))
	}
	if r.RetentionHours != nil {
		fieldErrors.Check("payloadRetentionHours", model.CheckRange(*r.RetentionHours, 1, int(maxRetention.Hours())))
	}
	return m, fieldErrors.Err()
}

// getRetention returns the payload retention that the sender requested.
func (r *Request) getRetention() time.Duration {
	retention := maxRetention
	if r.RetentionDays != nil {
		retention = time.Duration(*r.RetentionDays) * 24 * time.Hour
	}
	if r.RetentionHours != nil {
		retention = min(retention, time.Duration(*r.RetentionHours)*time.Hour)
	}
	return retention
}

// CheckContentType checks the media type of a raw payload. Empty means a JSON one.
func CheckContentType(contentType string) error {
	if contentType == "" {
		return nil
	}
	_, _, err := mime.ParseMediaType(contentType)
	if err != nil || !httpguts.ValidHeaderFieldValue(contentType) || model.CheckText(contentType, 1, model.MaxNameLength) != nil {
		return errors.New("must be a media type, such as text/plain; charset=utf-8")
	}
	return nil
}

// isJSON reports whether a content type is application/json, or one built on it such as application/ld+json.
func isJSON(contentType string) bool {
	mediaType, _, _ := strings.Cut(contentType, ";")
	mediaType = strings.ToLower(strings.TrimSpace(mediaType))
	return mediaType == "application/json" || strings.HasSuffix(mediaType, "+json")
}
