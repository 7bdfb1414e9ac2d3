package history

import (
	"cmp"
	"context"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/access"
)

// MaxDeliveryReportPage is the maximum number of messages in a page of the delivery report.
const MaxDeliveryReportPage = 10_000

// GetDeliveryReport returns a page of the messages of all the tenant's applications, with the state of their deliveries.
func (s *Service) GetDeliveryReport(ctx context.Context, caller access.Caller, query model.DeliveryReportQuery, page model.PageRequest) (zero model.Page[model.DeliveryReportEntry], err error) {
	if err := cmp.Or(caller.Require(access.ReadTenant), checkFilter(model.MessageFilter{EventTypes: query.EventTypes})); err != nil {
		return zero, err
	}
	return s.deps.History.GetDeliveryReport(ctx, s.deps.DB, caller.Scope, query, page)
}

// GetApplicationDeliveryReport is GetDeliveryReport for one application.
func (s *Service) GetApplicationDeliveryReport(ctx context.Context, caller access.Caller, ref model.AppRef, query model.DeliveryReportQuery, page model.PageRequest) (zero model.Page[model.DeliveryReportEntry], err error) {
	app, err := s.deps.Applications.Resolve(ctx, s.deps.DB, caller, ref, access.Read)
	if err := cmp.Or(err, checkFilter(model.MessageFilter{EventTypes: query.EventTypes})); err != nil {
		return zero, err
	}
	return s.deps.History.GetDeliveryReport(ctx, s.deps.DB, model.Scope{Tenant: app.Tenant, App: app.ID}, query, page)
}
