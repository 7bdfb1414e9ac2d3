package sources

import (
	"cmp"
	"context"
	"crypto/rand"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/access"
	"github.com/surehook/surehook/internal/model/apperr"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/model/providers"
	"github.com/surehook/surehook/internal/service/applications"
	"github.com/surehook/surehook/internal/store"
	"github.com/surehook/surehook/internal/store/configdb"
)

// Fields are the parts of a source that a caller sets.
type Fields struct {
	Name, UID string
	Metadata  model.Metadata
	// Provider is unchanged if empty. It is required for a new source.
	Provider providers.Name
	// Secret and VerifyToken are write-only, so an empty one keeps the stored value unless Provider changes.
	// A new source may omit Secret, and rejects every request until it has one. A new Secret revokes all old ones.
	Secret, VerifyToken string
	Options             providers.Options
	// KeepOptions, if set, merges the stored options into options. A change of Provider clears the stored ones.
	KeepOptions func(options *providers.Options, stored providers.Options)
}

func (f Fields) applyTo(source *configdb.Source) error {
	source.Name, source.UID, source.Metadata = f.Name, f.UID, f.Metadata
	config := &source.Config
	wasAccepting := config.Provider != "" && !config.IsMissingSecret()
	if f.Provider != "" && f.Provider != config.Provider {
		*config = providers.Config{Provider: f.Provider}
	}
	if f.KeepOptions != nil {
		f.KeepOptions(&f.Options, config.Options)
	}
	config.Options = f.Options
	if f.Secret != "" && f.Secret != config.Secret {
		config.Secret = f.Secret
		config.OldSecrets = nil
	}
	config.VerifyToken = cmp.Or(f.VerifyToken, config.VerifyToken)

	var fieldErrors apperr.FieldErrors
	if err := applications.Check(source.ApplicationFields, model.Source, ""); err != nil {
		fieldErrors = apperr.From(err).FieldErrors
	}
	config.Check(&fieldErrors)
	if wasAccepting && config.IsMissingSecret() {
		fieldErrors.Add("config.secret", "is required to change the provider to %s; without it the source would reject every request", config.Provider)
	}
	return fieldErrors.Err()
}

// Create creates a source. A duplicate uid is a Conflict.
func (s *Service) Create(ctx context.Context, caller access.Caller, fields Fields) (Source, error) {
	if err := caller.Require(access.Administer); err != nil {
		return Source{}, err
	}
	source := configdb.Source{Token: rand.Text()}
	if err := fields.applyTo(&source); err != nil {
		return Source{}, err
	}
	err := s.deps.DB.RunTx(ctx, func(tx *store.Tx) (err error) {
		source.Application, err = s.deps.Config.CreateApplication(ctx, tx, caller.Scope.Tenant, model.Source, source.ApplicationFields)
		if err != nil {
			return err
		}
		return s.saveSource(ctx, tx, caller, source, "source.created")
	})
	if err != nil {
		return Source{}, err
	}
	return s.withURL(s.toView(source)), nil
}

// Put replaces a source, or creates it if name is an unused uid. A new source has defaultProvider unless fields has a Provider.
func (s *Service) Put(ctx context.Context, caller access.Caller, name string, fields Fields, defaultProvider providers.Name) (source Source, created bool, err error) {
	return applications.Upsert[Source]{
		Name: name, Prefix: id.Source, UID: &fields.UID,
		AuthorizeCreate: func() error { return applications.CheckCanCreate(caller, model.Source) },
		Replace:         func() (Source, error) { return s.updateSource(ctx, caller, name, "source.updated", fields.applyTo) },
		Create: func() (Source, error) {
			newFields := fields
			newFields.Provider = cmp.Or(fields.Provider, defaultProvider)
			return s.Create(ctx, caller, newFields)
		},
	}.Run()
}

func (s *Service) updateSource(ctx context.Context, caller access.Caller, name, action string, change func(*configdb.Source) error) (view Source, err error) {
	err = s.deps.DB.RunTx(ctx, func(tx *store.Tx) error {
		app, err := s.deps.Applications.Revise(ctx, tx, caller, model.SourceApp(name), access.Administer)
		if err != nil {
			return err
		}
		source, err := s.deps.Config.GetSource(ctx, tx, caller.Scope, app.PublicID())
		if err != nil {
			return err
		}
		if err := change(&source); err != nil {
			return err
		}
		source.Application, err = s.deps.Config.SaveApplication(ctx, tx, source.Application)
		if err != nil {
			return err
		}
		view = s.toView(source)
		return s.saveSource(ctx, tx, caller, source, action)
	})
	if err != nil {
		return Source{}, err
	}
	return view, nil
}

func (s *Service) saveSource(ctx context.Context, tx *store.Tx, caller access.Caller, source configdb.Source, action string) error {
	if err := s.deps.Config.SaveSource(ctx, tx, source); err != nil {
		return err
	}
	tx.AfterCommit(func() { s.cache.Invalidate(source.ID) })
	return s.deps.Config.InsertAuditEntry(ctx, tx, caller, action, source.PublicID(), source.PublicID())
}
