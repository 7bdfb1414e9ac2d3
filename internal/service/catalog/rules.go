package catalog

import (
	"context"

	"github.com/maypok86/otter/v2"

	"github.com/surehook/surehook/internal/cache"
	"github.com/surehook/surehook/internal/model/apperr"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/store"
	"github.com/surehook/surehook/internal/store/configdb"
)

const (
	rulesCacheBytes = 32 << 20
	// entryBytes is the overhead of one cache entry or map entry.
	entryBytes = 256
)

// Rules are the constraints that a tenant's catalog puts on its messages. They are safe for concurrent use.
// Callers must not retain them beyond a request, so that the cache's size limit covers every copy.
type Rules struct {
	tenant        id.ID
	version       int64
	retainedBytes int
	types         map[string]configdb.EventTypeRule
	validators    *validatorCache
}

func newRulesCache() cache.Of[id.ID, *Rules] {
	return otter.Must(&otter.Options[id.ID, *Rules]{
		MaximumWeight: rulesCacheBytes, Weigher: func(_ id.ID, rules *Rules) uint32 { return uint32(rules.retainedBytes) },
	})
}

// GetRules returns a tenant's rules as of tenantVersion or later. Concurrent calls for one tenant share a query.
func (s *Service) GetRules(ctx context.Context, db store.Querier, tenant id.ID, tenantVersion int64) (*Rules, error) {
	if rules := s.getCachedRules(tenant, tenantVersion); rules != nil {
		return rules, nil
	}
	unlock, err := s.rulesLocks.Acquire(ctx, tenant)
	if err != nil {
		return nil, store.Unavailable(err)
	}
	defer unlock()
	if rules := s.getCachedRules(tenant, tenantVersion); rules != nil {
		return rules, nil
	}

	typeRules, err := s.deps.Config.ListEventTypeRules(ctx, db, tenant)
	if err != nil {
		return nil, err
	}
	rules := &Rules{
		tenant: tenant, version: tenantVersion, retainedBytes: entryBytes,
		types: make(map[string]configdb.EventTypeRule, len(typeRules)), validators: s.validators,
	}
	for _, rule := range typeRules {
		rules.types[rule.Name] = rule
		rules.retainedBytes += entryBytes + len(rule.Name)
	}
	s.rules.Set(tenant, rules)
	return rules, nil
}

func (s *Service) getCachedRules(tenant id.ID, minVersion int64) *Rules {
	if rules, cached := s.rules.GetIfPresent(tenant); cached && rules.version >= minVersion {
		return rules
	}
	return nil
}

// CheckType returns an Invalid error if eventType is archived. An unregistered type is allowed.
func (r *Rules) CheckType(eventType string) error {
	if r.types[eventType].Archived {
		return newArchivedError(eventType)
	}
	return nil
}

func newArchivedError(eventType string) error {
	return apperr.NewInvalidField("eventType", "%q is archived", eventType)
}

// HasSchema reports whether eventType has a schema and the tenant validates payloads.
func (r *Rules) HasSchema(eventType string) bool { return r.types[eventType].SchemasDigest != "" }

// CheckPayload returns an Invalid error if payload violates the newest schema of eventType.
// It returns nil unless HasSchema(eventType).
func (r *Rules) CheckPayload(ctx context.Context, db store.Querier, eventType string, payload []byte) error {
	if !r.HasSchema(eventType) {
		return nil
	}
	return r.validators.checkPayload(ctx, db, r.tenant, r.types[eventType], payload)
}
