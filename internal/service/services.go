// Package service gathers the use cases, which are all that the API and the web pages may call.
package service

import (
	"context"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/clock"
	"github.com/surehook/surehook/internal/service/applications"
	"github.com/surehook/surehook/internal/service/audit"
	"github.com/surehook/surehook/internal/service/auth"
	"github.com/surehook/surehook/internal/service/catalog"
	"github.com/surehook/surehook/internal/service/endpoints"
	"github.com/surehook/surehook/internal/service/erasure"
	"github.com/surehook/surehook/internal/service/history"
	"github.com/surehook/surehook/internal/service/idempotency"
	"github.com/surehook/surehook/internal/service/portalaccess"
	"github.com/surehook/surehook/internal/service/replay"
	"github.com/surehook/surehook/internal/service/sending"
	"github.com/surehook/surehook/internal/service/sources"
	"github.com/surehook/surehook/internal/service/tenants"
	"github.com/surehook/surehook/internal/store"
)

// Services are the use cases, by area. Each authorises its caller, validates, transacts and audits.
type Services struct {
	// Clock is the time that handlers compare stored times with.
	Clock        *clock.Clock
	Applications *applications.Service
	Audit        *audit.Service
	Auth         *auth.Service
	Catalog      *catalog.Service
	Endpoints    *endpoints.Service
	Erasure      *erasure.Service
	History      *history.Service
	Idempotency  *idempotency.Service
	PortalAccess *portalaccess.Service
	Replay       *replay.Service
	Sending      *sending.Service
	Sources      *sources.Service
	Tenants      *tenants.Service
}

// RunOnce is idempotency.Service.RunOnce for work that calls use cases. work must call only those that it is given,
// which are bound to the transaction of the idempotency key. Audit, Auth, History and Idempotency are nil there.
func (s *Services) RunOnce(
	ctx context.Context, request model.Idempotency, getOwner func() idempotency.Owner, work func(*Services) ([]byte, error),
) ([]byte, error) {
	return s.Idempotency.RunOnce(ctx, request, getOwner, func(tx *store.Tx) ([]byte, error) {
		return work(&Services{
			Clock:        s.Clock,
			Applications: s.Applications.WithTx(tx),
			Catalog:      s.Catalog.WithTx(tx),
			Endpoints:    s.Endpoints.WithTx(tx),
			Erasure:      s.Erasure.WithTx(tx),
			PortalAccess: s.PortalAccess.WithTx(tx),
			Replay:       s.Replay.WithTx(tx),
			Sending:      s.Sending.WithTx(tx),
			Sources:      s.Sources.WithTx(tx),
			Tenants:      s.Tenants.WithTx(tx),
		})
	})
}
