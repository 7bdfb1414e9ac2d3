// Package providers verifies other companies' webhooks and reads their ids and types. It keeps no state and
// does no I/O.
package providers

import (
	"errors"
	"net/http"
	"time"

	"github.com/surehook/surehook/internal/model"
)

// Name identifies a provider's signature scheme.
type Name string

// The providers.
const (
	Stripe           Name = "stripe"
	Razorpay         Name = "razorpay"
	Meta             Name = "meta"
	GitHub           Name = "github"
	Shopify          Name = "shopify"
	StandardWebhooks Name = "standard-webhooks"
	// HMAC is any scheme that Options can describe.
	HMAC Name = "hmac"
	// None verifies nothing: whoever knows the URL may send.
	None Name = "none"
)

// Names lists the providers.
func Names() []Name {
	return []Name{Stripe, Razorpay, Meta, GitHub, Shopify, StandardWebhooks, HMAC, None}
}

// maxMetaBodyBytes is above Meta's documented maximum of 3 MB, and bounds the cost of splitting a batch.
const maxMetaBodyBytes = 4 << 20

// MaxBodyBytes returns the size limit of the provider's requests.
func (n Name) MaxBodyBytes() int64 {
	if n == Meta {
		return maxMetaBodyBytes
	}
	return model.MaxSourcePayloadBytes
}

// Request is a webhook as it arrived.
type Request struct {
	Header http.Header
	Body   []byte
	Time   time.Time
}

// Event is the content of a verified request.
type Event struct {
	// ID is a valid eventId for deduplication, or empty if the request has none.
	ID string
	// Fingerprint is an optional second deduplication key. It is never a valid eventId.
	Fingerprint string
	// Type is a valid event type.
	Type     string
	Channels []string
	// ChallengeResponse is set for a Standard Webhooks handshake, which gets this response and is not stored.
	ChallengeResponse string
	// Updates is set for a batch. Each is stored as a message of its own, and the request's body is not.
	Updates []Update
}

// Update is one event of a batch.
type Update struct {
	// ID and Type are as for Event.
	ID, Type string
	// Body is the provider's envelope with only this update in it.
	Body []byte
}

// The verification errors. None of them quotes the request.
var (
	ErrUnsigned    = errors.New("the signature or a header that it covers is missing or malformed")
	ErrSignature   = errors.New("the signature matches none of the source's secrets")
	ErrTimestamp   = errors.New("the signature is right, but its timestamp is too far from now")
	ErrNoSecret    = errors.New("the source has no secret yet; set the provider's signing secret")
	ErrVerifyToken = errors.New("the handshake's hub.verify_token is not the source's verifyToken")
)

// Verify checks the signature over the raw body, and then parses the request. A signed body that cannot be parsed is still an
// event.
func (c *Config) Verify(r Request) (Event, error) {
	if c.IsMissingSecret() {
		return Event{}, ErrNoSecret
	}
	event, err := c.readEvent(r)
	if err != nil {
		return Event{}, err
	}
	event.ID, event.Type = normalizeEventID(event.ID), normalizeEventType(event.Type)
	if model.CheckChannels(event.Channels) != nil {
		event.Channels = nil
	}
	// An id outside the signed content can be altered in a replayed request, but the body cannot. Razorpay's bodies contain the event,
	// the entity and a timestamp, so equal bodies are duplicates.
	if c.UniqueBodies || c.Provider == Razorpay {
		event.Fingerprint = "body:" + hashSHA256(r.Body)
	}
	return event, nil
}

func (c *Config) readEvent(r Request) (Event, error) {
	switch c.Provider {
	case Stripe:
		return c.readStripe(r)
	case Razorpay:
		return c.readRazorpay(r)
	case Meta:
		return c.readMeta(r)
	case GitHub:
		return c.readGitHub(r)
	case Shopify:
		return c.readShopify(r)
	case StandardWebhooks:
		return c.readStandard(r)
	case HMAC:
		return c.readHMAC(r)
	case None:
		return c.readIdentity(r), nil
	default:
		return Event{}, ErrSignature
	}
}
