package sources

import (
	"context"
	"crypto/subtle"
	"encoding/json/jsontext"
	"net/http"
	"net/url"
	"strings"

	"github.com/surehook/surehook/internal/cache"
	"github.com/surehook/surehook/internal/model/apperr"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/model/providers"
	"github.com/surehook/surehook/internal/service/sending"
	"github.com/surehook/surehook/internal/store/configdb"
)

// Handle is a source whose id and token a request has presented.
type Handle struct {
	service *Service
	source  *configdb.Source
}

// Tenant is the source's owner.
func (h Handle) Tenant() id.ID { return h.source.Tenant }

// Open returns the source with the id and token of an ingest URL.
// A wrong token is NotFound too, so that a response does not reveal which ids exist.
func (s *Service) Open(ctx context.Context, name, token string) (Handle, error) {
	sourceID, ok := id.Source.Parse(name)
	if !ok {
		return Handle{}, apperr.NewNotFound("source")
	}
	source, err := s.cache.Get(ctx, sourceID, func(ctx context.Context, isUrgent bool) (*configdb.Source, cache.RefreshGroup, error) {
		db := s.unboundDB
		if isUrgent {
			db = s.deps.AcceptDB
		}
		source, err := s.deps.Config.GetSourceByID(ctx, db, sourceID)
		return &source, cache.RefreshGroup{Tenant: source.Tenant, IsUrgent: true}, err
	})
	if err != nil {
		return Handle{}, err
	}
	for _, validToken := range providers.ListValidSecrets(source.Token, source.OldTokens, s.deps.Clock.Now()) {
		if subtle.ConstantTimeCompare([]byte(token), []byte(validToken)) == 1 {
			return Handle{s, source}, nil
		}
	}
	return Handle{}, apperr.NewNotFound("source")
}

// IngestResult is the result of a verified request.
type IngestResult struct {
	// MessageID is the stored message: the original for a duplicate, and the first new one for a batch.
	MessageID string
	// Duplicate is true if the request contained no new event.
	Duplicate bool
	// ChallengeResponse is set instead, for a Standard Webhooks handshake.
	ChallengeResponse string
}

// Ingest verifies a webhook, and returns once it is durably stored or known to be a duplicate.
func (h Handle) Ingest(ctx context.Context, header http.Header, body []byte) (IngestResult, error) {
	event, err := h.source.Config.Verify(providers.Request{Header: header, Body: body, Time: h.service.deps.Clock.Now()})
	if err != nil {
		return IngestResult{}, h.rejectRequest(apperr.Unauthenticated, err)
	}
	if event.ChallengeResponse != "" {
		return IngestResult{ChallengeResponse: event.ChallengeResponse}, nil
	}
	if encoding := header.Get("Content-Encoding"); encoding != "" && !strings.EqualFold(encoding, "identity") {
		return IngestResult{}, apperr.New(apperr.BadRequest, "Content-Encoding %.50q is not supported; send the body uncompressed", encoding)
	}
	if body == nil {
		body = []byte{} // nil is an erased payload
	}

	return h.storeItems(ctx, h.buildItems(event, body, resolveContentType(header, body)))
}

// MaxBodyBytes returns the size limit of the source's requests.
func (h Handle) MaxBodyBytes() int64 { return h.source.Config.Provider.MaxBodyBytes() }

func (h Handle) rejectRequest(code apperr.Code, reason error) error {
	h.addCounts(Counts{Rejected: 1, LastRejectedAt: h.service.deps.Clock.Now(), LastRejection: reason.Error()})
	h.service.deps.Telemetry.CountSignatureFailure()
	return apperr.New(code, "%s", reason)
}

// resolveContentType returns the request's Content-Type. A missing or invalid one is inferred, so that the event is not lost.
func resolveContentType(header http.Header, body []byte) string {
	if declared := header.Get("Content-Type"); declared != "" && sending.CheckContentType(declared) == nil {
		return declared
	}
	if jsontext.Value(body).IsValid(jsontext.AllowDuplicateNames(true)) {
		return "application/json"
	}
	return "application/octet-stream"
}

// CountTooLarge counts a request that was rejected because its body exceeds MaxBodyBytes.
func (h Handle) CountTooLarge() {
	h.addCounts(Counts{TooLarge: 1})
	h.service.deps.Telemetry.CountInboundTooLarge()
}

// HandleHandshake responds to a GET: Meta's handshake, or for any other provider a check that the URL is valid.
func (h Handle) HandleHandshake(query url.Values) (string, error) {
	if h.source.Config.Provider != providers.Meta {
		return "This URL takes webhooks by POST.\n", nil
	}
	challenge, err := h.source.Config.HandleMetaHandshake(query)
	if err != nil {
		return "", h.rejectRequest(apperr.Forbidden, err)
	}
	return challenge, nil
}
