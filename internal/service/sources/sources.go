// Package sources holds the use cases of inbound sources: URLs that receive a provider's webhooks. These are verified,
// stored and then delivered like any other message.
package sources

import (
	"context"
	"time"

	"github.com/surehook/surehook/internal/cache"
	"github.com/surehook/surehook/internal/config"
	"github.com/surehook/surehook/internal/lists"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/access"
	"github.com/surehook/surehook/internal/model/clock"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/model/providers"
	"github.com/surehook/surehook/internal/service/applications"
	"github.com/surehook/surehook/internal/service/sending"
	"github.com/surehook/surehook/internal/store"
	"github.com/surehook/surehook/internal/store/configdb"
	"github.com/surehook/surehook/internal/telemetry"
)

// IngestPath is followed by a source's id and its token, in the URL that its provider is given.
const IngestPath = "/ingest/in"

// Dependencies are what a Service uses.
type Dependencies struct {
	DB store.Querier
	// AcceptDB runs the queries that accepting a message waits for.
	AcceptDB     store.Querier
	Clock        *clock.Clock
	Config       *configdb.Store
	Settings     *config.Settings
	Telemetry    *telemetry.Telemetry
	Applications *applications.Service
	Sending      *sending.Service
}

// Service carries out the use cases.
type Service struct {
	deps Dependencies
	// unboundDB is deps.DB before WithTx. Cache loads and saved counts are shared between requests, so they must not use a transaction.
	unboundDB store.Querier
	cache     *cache.Revalidating[id.ID, *configdb.Source]
	counter   *counter
}

// New returns a Service.
func New(deps Dependencies) *Service {
	return &Service{
		deps: deps, unboundDB: deps.DB, cache: cache.NewRevalidating[id.ID, *configdb.Source](), counter: newCounter(),
	}
}

// WithTx returns a Service whose use cases run in tx.
func (s *Service) WithTx(tx *store.Tx) *Service {
	bound := *s
	bound.deps.DB = tx
	return &bound
}

// Source is the view of a source that callers get. It never includes the secret.
type Source struct {
	model.Application
	Provider providers.Name
	Options  providers.Options
	// HasSecret is false for an unsigned source, and for one that rejects every request until its secret is set.
	HasSecret bool
	// IngestURL is a credential. It is set only by RevealURLs and by the use cases that create a URL.
	IngestURL string
	// OldSecretsUntil and OldURLsUntil are the latest expiry of the retired values, or zero if all have expired.
	OldSecretsUntil, OldURLsUntil time.Time
	Counts                        Counts

	token string
}

func (s *Service) toView(stored configdb.Source) Source {
	return Source{
		Application: stored.Application, Provider: stored.Config.Provider, Options: stored.Config.Options, Counts: stored.Counts,
		OldSecretsUntil: s.findLatestExpiry(stored.Config.OldSecrets), OldURLsUntil: s.findLatestExpiry(stored.OldTokens), token: stored.Token,
		HasSecret: stored.Config.Secret != "",
	}
}

func (s *Service) withURL(source Source) Source {
	source.IngestURL = s.deps.Settings.PublicURL + IngestPath + "/" + source.PublicID() + "/" + source.token
	return source
}

// RevealURLs returns sources with their IngestURL set, and writes an audit entry for each.
func (s *Service) RevealURLs(ctx context.Context, caller access.Caller, sources ...Source) (revealed []Source, err error) {
	if err := caller.Require(access.Administer); err != nil {
		return nil, err
	}
	err = s.deps.DB.RunTx(ctx, func(tx *store.Tx) error {
		for _, source := range sources {
			if err := s.deps.Config.InsertAuditEntry(ctx, tx, caller, "source.token.viewed", source.PublicID(), source.PublicID()); err != nil {
				return err
			}
			revealed = append(revealed, s.withURL(source))
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return revealed, nil
}

// Get returns a source by id or uid. Like List, it must not be called inside a transaction.
func (s *Service) Get(ctx context.Context, caller access.Caller, name string) (Source, error) {
	if err := s.SaveCounts(ctx); err != nil {
		return Source{}, err
	}
	stored, err := s.deps.Config.GetSource(ctx, s.deps.DB, caller.Scope, name)
	if err := applications.Authorize(caller, model.SourceApp(name), access.Read, err); err != nil {
		return Source{}, err
	}
	return s.toView(stored), nil
}

// List returns a page of the tenant's sources.
func (s *Service) List(ctx context.Context, caller access.Caller, page model.PageRequest) (view model.Page[Source], err error) {
	if err := caller.Require(access.ReadTenant); err != nil {
		return view, err
	}
	if err := s.SaveCounts(ctx); err != nil {
		return view, err
	}
	stored, err := s.deps.Config.ListSources(ctx, s.deps.DB, caller.Scope, page)
	return model.Page[Source]{Items: lists.Map(stored.Items, s.toView), Next: stored.Next, Previous: stored.Previous, Done: stored.Done}, err
}

// Delete disables a source's URL, deletes its secrets, cancels its deliveries, and starts the erasure of its data.
func (s *Service) Delete(ctx context.Context, caller access.Caller, name string) error {
	return s.deps.DB.RunTx(ctx, func(tx *store.Tx) error {
		app, err := s.deps.Applications.Resolve(ctx, tx, caller, model.SourceApp(name), access.Administer)
		if err != nil {
			return err
		}
		if err := s.deps.Applications.WithTx(tx).Delete(ctx, caller, app.Ref()); err != nil {
			return err
		}
		tx.AfterCommit(func() { s.cache.Invalidate(app.ID) })
		return s.deps.Config.EraseSource(ctx, tx, app.ID)
	})
}
