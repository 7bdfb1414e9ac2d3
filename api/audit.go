package api

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/surehook/surehook/api/wire"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/access"
	"github.com/surehook/surehook/internal/model/id"
)

const auditExportTimeout = 10 * time.Minute

func (a *API) auditRoutes() []route {
	return []route{
		get(basePath+"/audit-log", a.listAuditLog),
		{method: http.MethodGet, path: basePath + "/audit-log/export", handle: a.exportAuditLog, timeout: auditExportTimeout},
	}
}

func (a *API) listAuditLog(r *request) (response, error) {
	q := r.query()
	period := q.getPeriod("after", "before")
	return respondList(q, descending, func(page model.PageRequest) (model.Page[access.AuditEntry], error) {
		return r.services.Audit.List(r.Ctx, r.Caller, period, page)
	}, toAuditEntryOut)
}

// exportAuditLog can respond with an error until its stream has written the first byte.
func (a *API) exportAuditLog(r *request) (response, error) {
	q := r.query()
	period := q.getPeriod("after", "before")
	resp := response{status: http.StatusOK}
	switch q.getString("format") {
	case "", "jsonl":
		resp.contentType = "application/x-ndjson"
		resp.stream = func(w io.Writer) error {
			lines := jsontext.NewEncoder(w)
			return r.services.Audit.Export(r.Ctx, r.Caller, period, func(entry access.AuditEntry) error { return json.MarshalEncode(lines, toAuditEntryOut(entry)) })
		}
	case "csv":
		resp.contentType = "text/csv; charset=utf-8"
		resp.stream = func(w io.Writer) error { return r.services.Audit.ExportCSV(r.Ctx, r.Caller, period, w) }
	default:
		q.check("format", errors.New("must be jsonl or csv"))
	}
	return resp, q.err()
}

func toAuditEntryOut(entry access.AuditEntry) wire.AuditEntry {
	return wire.AuditEntry{
		ID: id.AuditEntry.Format(entry.ID), Timestamp: entry.ID.Time(), Action: entry.Action, AppID: nilIfZero(entry.App), Target: nilIfZero(entry.Target),
		Actor: wire.AuditActor{Kind: string(entry.Actor.Kind), ID: nilIfZero(entry.Actor.ID), Name: nilIfZero(entry.Actor.Name)},
	}
}
