package sources

import (
	"context"
	"crypto/rand"
	"slices"
	"time"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/access"
	"github.com/surehook/surehook/internal/model/apperr"
	"github.com/surehook/surehook/internal/model/providers"
	"github.com/surehook/surehook/internal/store/configdb"
)

const (
	// defaultGraceSeconds exceeds the 24 hours for which Razorpay signs its retries with the old secret.
	defaultGraceSeconds = 48 * 60 * 60
	// maxGraceSeconds bounds how long a replaced secret or URL stays valid.
	maxGraceSeconds = 30 * 24 * 60 * 60
	maxRetired      = 3
)

// RotateSecret stores the provider's new secret. The old one stays valid for graceSeconds, or 48 hours if that is nil.
// Zero revokes every old secret.
func (s *Service) RotateSecret(ctx context.Context, caller access.Caller, name, secret string, graceSeconds *int) (Source, error) {
	return s.updateSource(ctx, caller, name, "source.secret.rotated", func(source *configdb.Source) error {
		if err := source.Config.Provider.CheckSecret(secret); err != nil {
			return apperr.NewInvalidField("secret", "%s", err)
		}
		return s.rotateCredential(&source.Config.Secret, &source.Config.OldSecrets, secret, graceSeconds, "secrets")
	})
}

// RotateToken gives a source a new ingest URL. graceSeconds is as for RotateSecret.
func (s *Service) RotateToken(ctx context.Context, caller access.Caller, name string, graceSeconds *int) (Source, error) {
	rotated, err := s.updateSource(ctx, caller, name, "source.token.rotated", func(source *configdb.Source) error {
		return s.rotateCredential(&source.Token, &source.OldTokens, rand.Text(), graceSeconds, "URLs")
	})
	if err != nil {
		return Source{}, err
	}
	return s.withURL(rotated), nil
}

func (s *Service) rotateCredential(current *string, retired *[]providers.RetiredSecret, next string, graceSeconds *int, pluralNoun string) error {
	grace := defaultGraceSeconds
	if graceSeconds != nil {
		grace = *graceSeconds
	}
	if err := model.CheckRange(grace, 0, maxGraceSeconds); err != nil {
		return apperr.NewInvalidField("gracePeriodSeconds", "%s", err)
	}
	var kept []providers.RetiredSecret
	if now := s.deps.Clock.Now(); grace > 0 && *current != "" {
		kept = append(providers.FilterUnexpired(*retired, now), providers.RetiredSecret{Secret: *current, ExpiresAt: now.Add(time.Duration(grace) * time.Second)})
		kept = slices.DeleteFunc(kept, func(old providers.RetiredSecret) bool { return old.Secret == next })
	}
	if len(kept) > maxRetired {
		return apperr.New(apperr.BadRequest, "the source has reached the limit of %d unexpired old %s; "+
			"wait for one to expire, or rotate with gracePeriodSeconds=0", maxRetired, pluralNoun)
	}
	*current = next
	*retired = kept
	return nil
}

func (s *Service) findLatestExpiry(retired []providers.RetiredSecret) (last time.Time) {
	for _, old := range providers.FilterUnexpired(retired, s.deps.Clock.Now()) {
		if old.ExpiresAt.After(last) {
			last = old.ExpiresAt
		}
	}
	return last
}
