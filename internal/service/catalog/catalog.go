// Package catalog holds the use cases of a tenant's event types.
package catalog

import (
	"context"

	"github.com/surehook/surehook/internal/cache"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/access"
	"github.com/surehook/surehook/internal/model/apperr"
	"github.com/surehook/surehook/internal/model/flowcontrol"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/store"
	"github.com/surehook/surehook/internal/store/configdb"
)

const (
	maxDescriptionLength = 16 << 10
	maxFeatureFlags      = 10
	// An import reads the tenant's whole catalog into memory.
	maxEventTypes   = 10_000
	maxCatalogBytes = 32 << 20
)

// Dependencies are what a Service uses.
type Dependencies struct {
	DB     store.Querier
	Config *configdb.Store
}

// Service carries out the use cases.
type Service struct {
	deps  Dependencies
	rules cache.Of[id.ID, *Rules]
	// rulesLocks coalesces the loads of a tenant's rules.
	rulesLocks *flowcontrol.KeyedSemaphore[id.ID]
	validators *validatorCache
	// parsePermit limits OpenAPI parsing to one document at a time, because each can allocate 30 times its size.
	parsePermit chan struct{}
}

// New returns a Service.
func New(deps Dependencies) *Service {
	return &Service{
		deps: deps, rules: newRulesCache(), rulesLocks: flowcontrol.NewKeyedSemaphore[id.ID](1), validators: newValidatorCache(deps.Config),
		parsePermit: make(chan struct{}, 1),
	}
}

// WithTx returns a Service whose use cases run in tx.
func (s *Service) WithTx(tx *store.Tx) *Service {
	bound := *s
	bound.deps.DB = tx
	return &bound
}

// Filter selects the event types of a list.
type Filter = configdb.EventTypeFilter

// Fields are the parts of an event type that a caller sets.
type Fields struct {
	Description  string
	Archived     bool
	Deprecated   bool
	Schemas      Schemas
	FeatureFlags []string
	GroupName    string
}

// Get returns an event type, archived or not.
func (s *Service) Get(ctx context.Context, caller access.Caller, name string) (model.EventType, error) {
	if err := caller.Require(access.Read); err != nil {
		return model.EventType{}, err
	}
	return s.deps.Config.GetEventType(ctx, s.deps.DB, caller, name)
}

// List returns a page of event types.
func (s *Service) List(ctx context.Context, caller access.Caller, filter Filter, page model.PageRequest) (model.Page[model.EventType], error) {
	if err := caller.Require(access.Read); err != nil {
		return model.Page[model.EventType]{}, err
	}
	return s.deps.Config.ListEventTypes(ctx, s.deps.DB, caller, filter, page)
}

// Create creates an event type, or restores an archived one. The name of an active one is a Conflict.
func (s *Service) Create(ctx context.Context, caller access.Caller, name string, fields Fields) (model.EventType, error) {
	return s.writeEventType(ctx, caller, name, func(stored *model.EventType) (Fields, error) {
		if stored != nil && !stored.Archived {
			return fields, apperr.New(apperr.Conflict, "the event type %q already exists", name)
		}
		return fields, nil
	})
}

// Put replaces or creates an event type.
func (s *Service) Put(ctx context.Context, caller access.Caller, name string, fields Fields) (saved model.EventType, created bool, err error) {
	saved, err = s.writeEventType(ctx, caller, name, func(stored *model.EventType) (Fields, error) {
		created = stored == nil
		if err := model.CheckName(name); err != nil {
			return fields, apperr.NewInvalidAt([]string{"path", "name"}, "%s", err)
		}
		return fields, nil
	})
	return saved, created, err
}

// Update changes an event type.
func (s *Service) Update(ctx context.Context, caller access.Caller, name string, change func(*Fields)) (model.EventType, error) {
	return s.writeEventType(ctx, caller, name, func(stored *model.EventType) (Fields, error) {
		if stored == nil {
			return Fields{}, apperr.NewNotFound("event type")
		}
		fields := Fields{
			Description: stored.Description, Archived: stored.Archived, Deprecated: stored.Deprecated,
			Schemas: DecodeSchemas(*stored), FeatureFlags: stored.FeatureFlags, GroupName: stored.GroupName,
		}
		change(&fields)
		return fields, nil
	})
}

// Archive rejects new messages and subscriptions of an event type. Existing subscriptions are kept.
func (s *Service) Archive(ctx context.Context, caller access.Caller, name string) error {
	_, err := s.Update(ctx, caller, name, func(fields *Fields) { fields.Archived = true })
	return err
}

// Erase deletes an event type. Its name can then be sent like any unregistered type.
func (s *Service) Erase(ctx context.Context, caller access.Caller, name string) error {
	return s.runCatalogTx(ctx, caller, func(tx *store.Tx) error {
		if _, err := s.deps.Config.GetEventType(ctx, tx, caller, name); err != nil {
			return err
		}
		if err := s.deps.Config.DeleteEventType(ctx, tx, caller.Scope.Tenant, name); err != nil {
			return err
		}
		return s.deps.Config.InsertAuditEntry(ctx, tx, caller, "event_type.deleted", "", name)
	})
}

// writeEventType stores the fields that computeFields returns for the stored event type, which is nil if none exists.
func (s *Service) writeEventType(ctx context.Context, caller access.Caller, name string, computeFields func(*model.EventType) (Fields, error)) (written model.EventType, err error) {
	err = s.runCatalogTx(ctx, caller, func(tx *store.Tx) error {
		var stored *model.EventType
		if found, err := s.deps.Config.GetEventType(ctx, tx, caller, name); err == nil {
			stored = &found
		} else if !apperr.Is(err, apperr.NotFound) {
			return err
		}
		fields, err := computeFields(stored)
		if err != nil {
			return err
		}
		written, err = buildEventType(name, fields)
		if err != nil {
			return err
		}
		saved, err := s.saveEventTypes(ctx, tx, caller, written)
		if err != nil {
			return err
		}
		written = saved[0]
		return s.deps.Config.InsertAuditEntry(ctx, tx, caller, getAuditAction(stored, written), "", name)
	})
	return written, err
}

func getAuditAction(before *model.EventType, after model.EventType) string {
	switch {
	case before == nil:
		return "event_type.created"
	case after.Archived && !before.Archived:
		return "event_type.archived"
	default:
		return "event_type.updated"
	}
}

// runCatalogTx runs change in a transaction that locks the tenant and increments its version.
func (s *Service) runCatalogTx(ctx context.Context, caller access.Caller, change func(*store.Tx) error) error {
	if err := caller.Require(access.Administer); err != nil {
		return err
	}
	return s.deps.DB.RunTx(ctx, func(tx *store.Tx) error {
		if _, err := s.deps.Config.ReviseTenant(ctx, tx, caller.Scope.Tenant); err != nil {
			return err
		}
		return change(tx)
	})
}

func (s *Service) saveEventTypes(ctx context.Context, tx *store.Tx, caller access.Caller, eventTypes ...model.EventType) ([]model.EventType, error) {
	saved, err := s.deps.Config.SaveEventTypes(ctx, tx, caller.Scope.Tenant, eventTypes...)
	if err != nil {
		return nil, err
	}
	size, err := s.deps.Config.GetCatalogSize(ctx, tx, caller.Scope.Tenant)
	if err != nil {
		return nil, err
	}
	return saved, checkCatalogSize(size.Types, size.SchemaBytes)
}

func checkCatalogSize(typeCount, schemaBytes int) error {
	if typeCount <= maxEventTypes && schemaBytes <= maxCatalogBytes {
		return nil
	}
	return apperr.New(apperr.BadRequest, "the catalog would have %d event types and %d bytes of schemas; the limit is %d event types, including archived ones, and %d MiB",
		typeCount, schemaBytes, maxEventTypes, maxCatalogBytes>>20)
}

// buildEventType validates fields and converts them to the stored form.
func buildEventType(name string, fields Fields) (model.EventType, error) {
	var fieldErrors apperr.FieldErrors
	fieldErrors.Check("name", model.CheckName(name))
	fieldErrors.Check("description", model.CheckText(fields.Description, 0, maxDescriptionLength))
	fieldErrors.Check("featureFlags", model.CheckLabels(fields.FeatureFlags, maxFeatureFlags))
	fieldErrors.Check("groupName", model.CheckText(fields.GroupName, 0, model.MaxNameLength))
	schemas := fields.Schemas.encode(&fieldErrors)
	return model.EventType{
		Name: name, Description: fields.Description, Archived: fields.Archived, Deprecated: fields.Deprecated,
		Schemas: schemas, FeatureFlags: fields.FeatureFlags, GroupName: fields.GroupName,
	}, fieldErrors.Err()
}
