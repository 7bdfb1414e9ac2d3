// Package idempotency implements Idempotency-Key: a repeated request gets the stored response of the first.
package idempotency

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"fmt"

	"github.com/cespare/xxhash/v2"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/access"
	"github.com/surehook/surehook/internal/model/apperr"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/store"
	"github.com/surehook/surehook/internal/store/configdb"
	"github.com/surehook/surehook/internal/store/keyring"
	"github.com/surehook/surehook/internal/store/queuedb"
	"github.com/surehook/surehook/internal/telemetry"
)

const maxKeyLength = 256

func getKeyLocation() []string { return []string{"header", "Idempotency-Key"} }

// Identify returns the identity of a request with this key, or zero if key is empty. The identity includes the caller's
// scope and permissions, so a response is replayed only to a caller with the same authority.
func Identify(caller access.Caller, path, key string, body []byte) (model.Idempotency, error) {
	if key == "" {
		return model.Idempotency{}, nil
	}
	if len(key) > maxKeyLength {
		return model.Idempotency{}, apperr.NewInvalidAt(getKeyLocation(), "must be at most %d characters long", maxKeyLength)
	}
	keyInput := append(append(make([]byte, 0, 256), caller.Scope.Tenant[:]...), caller.Scope.App[:]...)
	keyInput = binary.BigEndian.AppendUint16(keyInput, uint16(caller.Permissions))
	keyInput = binary.BigEndian.AppendUint16(keyInput, uint16(len(key)))
	keyHash := sha256.Sum256(append(append(keyInput, key...), path...))
	// RequestHash only detects a caller's own mistake, so it need not be cryptographic.
	request := model.Idempotency{Key: [16]byte(keyHash[:])}
	binary.BigEndian.PutUint64(request.RequestHash[:], xxhash.Sum64(body))
	binary.BigEndian.PutUint64(request.RequestHash[8:], uint64(len(body)))
	return request, nil
}

// ErrReused returns the error for a key that was first used with a different body.
func ErrReused() error {
	return apperr.NewInvalidAt(getKeyLocation(), "was already used with a different body; use a new key for a new request")
}

type Dependencies struct {
	DB        store.Querier
	Config    *configdb.Store
	Queue     *queuedb.Store
	Keys      *keyring.Keyring
	Telemetry *telemetry.Telemetry
}

// Service stores and replays responses.
type Service struct{ deps Dependencies }

func New(deps Dependencies) *Service { return &Service{deps: deps} }

// Owner is the tenant and the application whose deletion also deletes an idempotency record.
type Owner struct {
	Tenant id.ID
	// App has no Name if the request concerns no single application.
	App model.AppRef
}

// RunOnce returns the stored response for request, or else runs work and stores its response. work runs in the transaction
// that claims the key, so both commit or neither, and a concurrent duplicate waits. getOwner is called after work, which
// may create the owner.
func (s *Service) RunOnce(
	ctx context.Context, request model.Idempotency, getOwner func() Owner, work func(*store.Tx) ([]byte, error),
) (response []byte, err error) {
	err = s.deps.DB.RunTx(ctx, func(tx *store.Tx) error {
		claimed, err := s.deps.Queue.ClaimKey(ctx, tx, request)
		if err != nil {
			return err
		}
		if !claimed {
			response, err = s.loadResponse(ctx, tx, request)
			return err
		}
		response, err = work(tx)
		if err != nil {
			return err
		}
		return s.storeResponse(ctx, tx, request, getOwner(), response)
	})
	return response, err
}

// storeResponse keeps no record for an owner that was deleted during the request, since its erasure may have finished.
func (s *Service) storeResponse(ctx context.Context, tx *store.Tx, request model.Idempotency, owner Owner, response []byte) (err error) {
	var app model.Application
	if owner.App.Name != "" {
		app, err = s.deps.Config.GetApplication(ctx, tx, model.Scope{Tenant: owner.Tenant}, owner.App)
	}
	if err == nil {
		err = s.deps.Config.SaveIdempotentResponse(ctx, tx, request, model.Scope{Tenant: owner.Tenant, App: app.ID}, response)
	}
	if apperr.Is(err, apperr.NotFound) {
		return s.deps.Queue.ReleaseKey(ctx, tx, request)
	}
	return err
}

func (s *Service) loadResponse(ctx context.Context, tx *store.Tx, request model.Idempotency) ([]byte, error) {
	record, err := s.deps.Queue.GetIdempotencyRecord(ctx, tx, request)
	if err != nil {
		return nil, err
	}
	if record.RequestHash != request.RequestHash {
		return nil, ErrReused()
	}
	response, err := s.deps.Keys.Decrypt(record.Response, request.Key[:])
	if err != nil {
		return nil, fmt.Errorf("decrypt the stored idempotent response: %w", err)
	}
	s.deps.Telemetry.CountIdempotentReplay()
	return response, nil
}
