package catalog

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/access"
	"github.com/surehook/surehook/internal/store"
)

// ImportOptions are the options of Import.
type ImportOptions struct {
	DryRun bool
	// ReplaceAll archives the types that the document lacks.
	ReplaceAll bool
}

// Import atomically creates, updates or restores a document's event types. It returns the changed ones, sorted by name.
func (s *Service) Import(ctx context.Context, caller access.Caller, document Document, options ImportOptions) (changed []model.EventType, err error) {
	compare := func(db store.Querier) error {
		stored, err := s.deps.Config.GetCatalog(ctx, db, caller.Scope.Tenant)
		changed = diffEventTypes(stored, document.eventTypes, options.ReplaceAll)
		return err
	}
	if options.DryRun {
		if err := caller.Require(access.Administer); err != nil {
			return nil, err
		}
		err = compare(s.deps.DB)
		return changed, err
	}
	err = s.runCatalogTx(ctx, caller, func(tx *store.Tx) error {
		if err := compare(tx); err != nil || len(changed) == 0 {
			return err
		}
		if _, err := s.saveEventTypes(ctx, tx, caller, changed...); err != nil {
			return err
		}
		return s.deps.Config.InsertAuditEntry(ctx, tx, caller, "event_type.imported", "", "")
	})
	return changed, err
}

func diffEventTypes(stored, imported []model.EventType, archiveOthers bool) (changed []model.EventType) {
	notImported := make(map[string]model.EventType, len(stored))
	for _, eventType := range stored {
		notImported[eventType.Name] = eventType
	}
	for _, after := range imported {
		before, exists := notImported[after.Name]
		delete(notImported, after.Name)
		// Fields that the document omits are kept. Clearing FeatureFlags would make a restricted type visible to everyone.
		after.Description = cmp.Or(after.Description, before.Description)
		after.GroupName = cmp.Or(after.GroupName, before.GroupName)
		if after.FeatureFlags == nil {
			after.FeatureFlags = before.FeatureFlags
		}
		if after.Schemas == nil {
			after.Schemas = before.Schemas
		}
		if !exists || !equalEventTypes(before, after) {
			changed = append(changed, after)
		}
	}
	for _, other := range notImported {
		if archiveOthers && !other.Archived {
			other.Archived = true
			changed = append(changed, other)
		}
	}
	slices.SortFunc(changed, func(a, b model.EventType) int { return strings.Compare(a.Name, b.Name) })
	return changed
}

func equalEventTypes(a, b model.EventType) bool {
	return a.Description == b.Description && a.Archived == b.Archived && a.Deprecated == b.Deprecated &&
		a.GroupName == b.GroupName && slices.Equal(a.FeatureFlags, b.FeatureFlags) && bytes.Equal(a.Schemas, b.Schemas)
}
