// Package tenant implements `surehook tenant`, which manages tenants, API keys and console links in the database.
package tenant

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strconv"
	"time"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/access"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/service/tenants"
)

// Command runs the subcommands of `surehook tenant`.
type Command struct {
	Service *tenants.Service
	// Operator is scoped to the target tenant, except for Create and List.
	Operator access.Caller
	Out      io.Writer
	// JSON prints one object per line instead of text.
	JSON bool
}

// Create creates a tenant and prints its first API key.
func (c Command) Create(ctx context.Context, tenant model.Tenant) error {
	created, token, err := c.Service.Create(ctx, tenant)
	if err != nil {
		return err
	}
	return c.printNewKey("Tenant", id.Tenant.Format(created.ID), token)
}

// List prints all tenants, oldest first.
func (c Command) List(ctx context.Context) error {
	return printList(ctx, c, tenantHeadings, c.Service.List, newTenantRow)
}

// Update applies change to the tenant and prints the result.
func (c Command) Update(ctx context.Context, change func(*tenants.OperatorFields)) error {
	tenant, err := c.Service.Update(ctx, c.Operator, change)
	if err != nil {
		return err
	}
	return c.printRows(tenantHeadings, newTenantRow(tenant))
}

// SetLimits updates each limit that is not nil. 0 removes a limit.
func (c Command) SetLimits(ctx context.Context, requestsPerSecond, maxEndpoints *int, maxBacklog *int64) error {
	return c.Update(ctx, func(fields *tenants.OperatorFields) {
		limits := &fields.Limits
		limits.RequestsPerSecond = *cmp.Or(requestsPerSecond, &limits.RequestsPerSecond)
		limits.MaxEndpoints = *cmp.Or(maxEndpoints, &limits.MaxEndpoints)
		limits.MaxBacklog = *cmp.Or(maxBacklog, &limits.MaxBacklog)
	})
}

// Delete deletes the tenant if isConfirmed, and otherwise returns an error that names it.
func (c Command) Delete(ctx context.Context, isConfirmed bool) error {
	tenant, err := c.Service.Get(ctx, c.Operator)
	if err != nil {
		return err
	}
	if !isConfirmed {
		return fmt.Errorf("this would permanently erase %q and all of its data; add --yes to confirm", tenant.Name)
	}
	if err := c.Service.Delete(ctx, c.Operator); err != nil {
		return err
	}
	_, err = fmt.Fprintf(c.Out, "Deleted %q. The workers are erasing its data.\n", tenant.Name)
	return err
}

const tenantHeadings = "ID\tNAME\tENVIRONMENT\tSTATE\tREQUESTS/S\tENDPOINTS\tBACKLOG"

// tenantRow has the fields of the admin API's tenant.
type tenantRow struct {
	ID          string            `json:"id"`
	Name        string            `json:"name"`
	Environment model.Environment `json:"environment"`
	Suspended   bool              `json:"suspended"`
	Limits      tenantRowLimits   `json:"limits"`
	CreatedAt   time.Time         `json:"createdAt"`
}

type tenantRowLimits struct {
	RequestsPerSecond int   `json:"requestsPerSecond,omitzero"`
	MaxEndpoints      int   `json:"maxEndpoints,omitzero"`
	MaxBacklog        int64 `json:"maxBacklog,omitzero"`
}

func newTenantRow(tenant model.Tenant) row {
	return tenantRow{
		ID: id.Tenant.Format(tenant.ID), Name: tenant.Name, Environment: tenant.Environment, Suspended: tenant.Suspended,
		Limits: tenantRowLimits(tenant.Limits), CreatedAt: tenant.ID.Time(),
	}
}

func (r tenantRow) formatCells() []string {
	cells := []string{r.ID, r.Name, string(r.Environment), "active"}
	if r.Suspended {
		cells[3] = "suspended"
	}
	for _, limit := range []int64{int64(r.Limits.RequestsPerSecond), int64(r.Limits.MaxEndpoints), r.Limits.MaxBacklog} {
		if limit == 0 {
			cells = append(cells, "unlimited")
		} else {
			cells = append(cells, strconv.FormatInt(limit, 10))
		}
	}
	return cells
}
