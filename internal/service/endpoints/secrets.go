package endpoints

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/access"
	"github.com/surehook/surehook/internal/model/apperr"
	"github.com/surehook/surehook/internal/store"
)

const (
	defaultGraceSeconds = 24 * 60 * 60
	maxGraceSeconds     = 7 * defaultGraceSeconds
	maxOldSecrets       = 10
)

// GetSecret returns an endpoint's signing secret, after writing an audit entry.
func (s *Service) GetSecret(ctx context.Context, caller access.Caller, ref model.EndpointRef) (model.Secret, error) {
	d, err := s.loadWithCredentials(ctx, caller, ref, access.ReadSecrets)
	if err != nil {
		return nil, err
	}
	if err := s.insertAuditEntry(ctx, s.deps.DB, &d, "endpoint.secret.viewed"); err != nil {
		return nil, err
	}
	return d.credentials.Secret, nil
}

// Rotation says how to replace a secret.
type Rotation struct {
	// Key is nil for a random one.
	Key *string
	// GraceSeconds is how long the old secret still signs, or nil for a day. Zero ends every old secret.
	GraceSeconds *int
}

// RotateSecret replaces an endpoint's secret and returns the new one, or nil to a caller who may not read secrets.
func (s *Service) RotateSecret(ctx context.Context, caller access.Caller, ref model.EndpointRef, rotation Rotation) (secret model.Secret, err error) {
	_, err = s.update(ctx, caller, ref, access.ManageSecrets, "endpoint.secret.rotated", func(_ *store.Tx, d *draft) (err error) {
		graceSeconds := *cmp.Or(rotation.GraceSeconds, new(defaultGraceSeconds))
		if err := model.CheckRange(graceSeconds, 0, maxGraceSeconds); err != nil {
			return apperr.NewInvalidField("gracePeriodSeconds", "%s", err)
		}
		secret, err = parseOrGenerateSecret(rotation.Key, "key")
		if err != nil {
			return err
		}
		return d.rotateSecret(secret, time.Duration(graceSeconds)*time.Second)
	})
	if err != nil || !caller.Can(access.ReadSecrets) {
		return nil, err
	}
	return secret, nil
}

func (d *draft) rotateSecret(secret model.Secret, gracePeriod time.Duration) error {
	var old []model.OldSecret
	if gracePeriod > 0 {
		old = slices.Insert(d.credentials.ListUnexpiredOldSecrets(d.now), 0, model.OldSecret{Secret: d.credentials.Secret, ExpiresAt: d.now.Add(gracePeriod)})
		old = slices.DeleteFunc(old, func(old model.OldSecret) bool { return bytes.Equal(old.Secret, secret) })
	}
	if len(old) > maxOldSecrets {
		return apperr.New(apperr.BadRequest, "the endpoint has %d old secrets that still sign, which is the most; "+
			"wait for one to expire, end them, or rotate with a grace period of 0", maxOldSecrets)
	}
	d.credentials.Secret, d.credentials.OldSecrets = secret, old
	return nil
}

// RevokeOldSecrets stops every secret but the current one from signing.
func (s *Service) RevokeOldSecrets(ctx context.Context, caller access.Caller, ref model.EndpointRef) error {
	_, err := s.update(ctx, caller, ref, access.ManageSecrets, "endpoint.secret.previous_ended", func(_ *store.Tx, d *draft) error {
		d.credentials.OldSecrets = nil
		return nil
	})
	return err
}

func parseOrGenerateSecret(encoded *string, field string) (model.Secret, error) {
	if encoded == nil {
		return model.NewSecret(), nil
	}
	secret, err := model.ParseSecret(*encoded)
	if err != nil {
		return nil, apperr.NewInvalidField(field, "%s", err)
	}
	return secret, nil
}

// ListOldSecretExpiries returns when each of the old secrets that still sign will stop, newest secret first.
func (s *Service) ListOldSecretExpiries(ctx context.Context, caller access.Caller, ref model.EndpointRef) (expiries []time.Time, err error) {
	d, err := s.loadWithCredentials(ctx, caller, ref, access.Read)
	for _, old := range d.credentials.ListUnexpiredOldSecrets(s.deps.Clock.Now()) {
		expiries = append(expiries, old.ExpiresAt)
	}
	return expiries, err
}
