package endpoints

import (
	"context"
	"encoding/pem"
	"errors"

	"github.com/surehook/surehook/internal/destination/webhook"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/access"
	"github.com/surehook/surehook/internal/model/apperr"
	"github.com/surehook/surehook/internal/store"
)

// GetAuth returns an endpoint's OAuth2 and TLS settings, without the client's secret and key.
func (s *Service) GetAuth(ctx context.Context, caller access.Caller, ref model.EndpointRef) (model.EndpointAuth, error) {
	d, err := s.loadWithCredentials(ctx, caller, ref, access.Read)
	return redactAuth(d.credentials.Auth), err
}

// SetAuth replaces the settings, and returns them as GetAuth does. The zero value removes them. No stored secret is kept,
// so a caller cannot redirect one to another token URL.
func (s *Service) SetAuth(ctx context.Context, caller access.Caller, ref model.EndpointRef, auth model.EndpointAuth) (model.EndpointAuth, error) {
	_, err := s.update(ctx, caller, ref, access.ManageEndpoints, "endpoint.auth.updated", func(_ *store.Tx, d *draft) error {
		err := webhook.CheckAuth(s.deps.Settings.EgressPolicy(), auth)
		if fieldErr, ok := errors.AsType[*webhook.FieldError](err); ok {
			return apperr.NewInvalidField(fieldErr.Field, "%s", fieldErr.Reason)
		}
		d.credentials.Auth, d.credentials.AuthByCustomer = auth, d.isCustomerEdit()
		return err
	})
	return redactAuth(auth), err
}

func redactAuth(auth model.EndpointAuth) model.EndpointAuth {
	redacted := model.EndpointAuth{ClientCertificate: extractPEMBlocks(auth.ClientCertificate), CACertificate: extractPEMBlocks(auth.CACertificate)}
	if auth.OAuth2 != nil {
		redacted.OAuth2 = new(*auth.OAuth2)
		redacted.OAuth2.ClientSecret = ""
	}
	return redacted
}

// extractPEMBlocks drops the text outside PEM blocks, which could be a malformed private key.
func extractPEMBlocks(text string) string {
	var blocks []byte
	for block, rest := pem.Decode([]byte(text)); block != nil; block, rest = pem.Decode(rest) {
		blocks = append(blocks, pem.EncodeToMemory(block)...)
	}
	return string(blocks)
}
