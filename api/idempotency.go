package api

import (
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/service/idempotency"
	"github.com/surehook/surehook/internal/service/sending"
)

// getIdempotencyOwner returns the tenant and application whose deletion also deletes the request's idempotency record.
// It is called after the handler, which scopes an operator to the tenant in the path or the one that it creates.
func (r *request) getIdempotencyOwner() idempotency.Owner {
	owner := idempotency.Owner{Tenant: r.Caller.Scope.Tenant, App: r.responseApp}
	if app := r.getAppRef(); app.Kind != model.Operational {
		owner.App = app
	}
	return owner
}

// findBatchApp returns the application of a batch's accepted messages, or the zero value if they have several.
// Deleting the record with one of several would let a retry duplicate the messages of the others.
func findBatchApp(items []sending.Item) model.AppRef {
	var app id.ID
	for i := range items {
		if items[i].Err != nil {
			continue
		}
		if !app.IsZero() && app != items[i].Message.App {
			return model.AppRef{}
		}
		app = items[i].Message.App
	}
	if app.IsZero() {
		return model.AppRef{}
	}
	return model.CustomerApp(id.Application.Format(app))
}
