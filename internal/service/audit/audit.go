// Package audit holds the use cases that read the audit log, and its retention.
package audit

import (
	"context"
	"time"

	"github.com/surehook/surehook/internal/config"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/access"
	"github.com/surehook/surehook/internal/model/clock"
	"github.com/surehook/surehook/internal/service/jobs"
	"github.com/surehook/surehook/internal/store"
	"github.com/surehook/surehook/internal/store/configdb"
)

const (
	exportPageSize = 1000
	// pageTimeout applies to each page, because a whole export may take minutes.
	pageTimeout = 4 * time.Second
)

type Dependencies struct {
	DB       store.Querier
	Clock    *clock.Clock
	Config   *configdb.Store
	Settings *config.Settings
}

type Service struct{ deps Dependencies }

func New(deps Dependencies) *Service { return &Service{deps: deps} }

// List returns a page of the tenant's entries within a period.
func (s *Service) List(ctx context.Context, caller access.Caller, period model.Period, page model.PageRequest) (model.Page[access.AuditEntry], error) {
	if err := caller.Require(access.ReadTenant); err != nil {
		return model.Page[access.AuditEntry]{}, err
	}
	return s.deps.Config.ListAuditEntries(ctx, s.deps.DB, caller.Scope.Tenant, period, page)
}

// Export calls visit for each of the tenant's entries in period, oldest first. No connection is held while visit runs.
func (s *Service) Export(ctx context.Context, caller access.Caller, period model.Period, visit func(access.AuditEntry) error) error {
	for pageRequest := (model.PageRequest{Limit: exportPageSize}); ; {
		pageCtx, cancel := context.WithTimeout(ctx, pageTimeout)
		page, err := s.List(pageCtx, caller, period, pageRequest)
		cancel()
		if err != nil {
			return err
		}
		for _, entry := range page.Items {
			if err := visit(entry); err != nil {
				return err
			}
		}
		if page.Done {
			return nil
		}
		pageRequest.Cursor = page.Next
	}
}

// PeriodicJobs returns the retention job of the audit log.
func (s *Service) PeriodicJobs() []jobs.PeriodicJob {
	return []jobs.PeriodicJob{{Name: "delete expired audit entries", Interval: time.Hour, Run: func(ctx context.Context) error {
		return s.deps.Config.DeleteExpiredAuditEntries(ctx, s.deps.DB, s.deps.Clock.Now().AddDate(0, 0, -s.deps.Settings.AuditRetentionDays))
	}}}
}
