package endpoints

import (
	"context"
	"time"

	"github.com/surehook/surehook/internal/delivery"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/access"
	"github.com/surehook/surehook/internal/model/apperr"
	"github.com/surehook/surehook/internal/store"
)

// MaxChallengeTime is the timeout of a challenge request, which a user waits for.
const MaxChallengeTime = 15 * time.Second

const challengeType = "surehook.challenge"

// Verify challenges an endpoint to prove that it has its secret, and stores the time of success. failure is the reason if
// the handshake failed. It makes an HTTP request, so it must not be called on a Service bound to a transaction.
func (s *Service) Verify(ctx context.Context, caller access.Caller, ref model.EndpointRef) (failure string, err error) {
	endpoint, err := s.loadWithCredentials(ctx, caller, ref, access.ManageEndpoints)
	if err != nil {
		return "", err
	}
	tenant, err := s.deps.Config.GetTenant(ctx, s.deps.DB, endpoint.Tenant)
	if err != nil {
		return "", err
	}
	target := &model.Target{Tenant: tenant, App: endpoint.app, Endpoint: endpoint.Endpoint, Credentials: endpoint.credentials}
	message := &model.Message{ID: s.deps.Clock.NewID(), EventType: challengeType, Payload: []byte(`{"type":"` + challengeType + `"}`), Test: true}
	envelope, err := delivery.BuildEnvelope(target, message, s.deps.Clock.Now())
	if err != nil {
		return "", err
	}
	timeout := min(s.deps.Settings.Effective(tenant.Settings).RequestTimeout, MaxChallengeTime)
	if challengeErr := s.deps.Egress.SendChallenge(ctx, target, timeout, envelope); challengeErr != nil {
		return challengeErr.Error(), nil
	}

	_, err = s.update(ctx, caller, ref, access.ManageEndpoints, "endpoint.verified", func(_ *store.Tx, d *draft) error {
		if d.ID != endpoint.ID || d.getTargetURL() != endpoint.getTargetURL() {
			return apperr.New(apperr.Conflict, "the endpoint's URL changed while it was being verified; try again")
		}
		d.VerifiedAt = d.now
		return nil
	})
	return "", err
}
