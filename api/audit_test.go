package api_test

import (
	"bytes"
	"encoding/csv"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/test/apptest"
)

func TestAuditLog(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t, apptest.APIOnly)
	backdate := func(t *testing.T, tenant *apptest.Client, n int, age time.Duration) {
		ids := make([]id.ID, n)
		for i := range ids {
			ids[i] = id.At(time.Now().Add(-age))
		}
		_, err := s.DB().Exec(t.Context(), `INSERT INTO audit_log SELECT $1, unnest($2::uuid[]), 'operator', '', '', 'old', '', ''`, tenant.TenantID, ids)
		require.NoError(t, err)
	}

	t.Run("an entry names the key or the session", func(t *testing.T) {
		tenant := s.NewTenant("Audited").For(t)
		app := tenant.NewApp()
		portal := newPortalClient(tenant, app, JSON{"sessionId": "ann"})
		portal.Post("/auth/logout", nil).Expect(204)

		log := tenant.Get("/audit-log?limit=3").Expect(200)
		assert.Equal(t, []string{"portal_token.revoked", "portal_token.created", "application.created"}, log.Strings("data.#.action"))
		token, key := parsePortalClaims(t, portal.Token).ID, tenant.Get("/api-key").String("data.0.id")
		assert.Equal(t, []string{"portal", token, "ann", app.ID, token}, log.Strings("data.0.[actor.kind,actor.id,actor.name,appId,target]"))
		assert.Equal(t, []string{"api-key", key, "first", app.ID, token}, log.Strings("data.1.[actor.kind,actor.id,actor.name,appId,target]"))

		rest := tenant.Get("/audit-log?iterator=" + log.String("iterator")).Expect(200)
		assert.Equal(t, []string{"api_key.created", "tenant.created"}, rest.Strings("data.#.action"))
		between := "?after=" + log.String("data.1.timestamp") + "&before=" + log.String("data.0.timestamp")
		assert.Equal(t, []string{"portal_token.created"}, tenant.Get("/audit-log"+between).Strings("data.#.action"))
		assert.JSONEq(t, log.Get("data.1").Raw, string(tenant.Get("/audit-log/export"+between).Body))
	})

	t.Run("an export contains every entry once, oldest first", func(t *testing.T) {
		tenant := s.NewTenant("Exporting").For(t)
		backdate(t, tenant, 2500, time.Hour)

		export := tenant.Get("/audit-log/export").Expect(200)
		assert.Equal(t, "application/x-ndjson", export.Header.Get("Content-Type"))
		var ids []string
		for line := range strings.Lines(string(export.Body)) {
			require.True(t, gjson.Valid(line), line)
			ids = append(ids, gjson.Get(line, "id").String())
		}
		assert.True(t, slices.IsSorted(ids))
		assert.Len(t, slices.Compact(ids), 2502)
		assert.Equal(t, 2503, bytes.Count(tenant.Get("/audit-log/export?format=csv").Expect(200).Body, []byte("\n")))
		assert.Empty(t, tenant.Get("/audit-log/export?before=2001-01-01T00:00:00Z").Expect(200).Body)
		tenant.Get("/audit-log/export?format=xml").ExpectInvalid("query.format")
	})

	t.Run("formulas in CSV are escaped", func(t *testing.T) {
		tenant := s.NewTenant("Spreadsheet").For(t)
		app := tenant.NewApp()
		for name, cell := range map[string]string{
			"=1+1": "'=1+1", "+1": "'+1", "-1": "'-1", "@SUM(A1)": "'@SUM(A1)", " =1": "' =1", "＝1": "'＝1", "\t=1": "'\t'=1",
			"a;=1": "a;'=1", "a\n=1": "a\n'=1", `a,"=1`: `a,'"=1`, "ann-marie@example.com": "ann-marie@example.com", `Ann, "A"`: `Ann, "A"`,
		} {
			newPortalClient(tenant, app, JSON{"sessionId": name}).Post("/auth/logout", nil).Expect(204)
			rows, err := csv.NewReader(bytes.NewReader(tenant.Get("/audit-log/export?format=csv").Expect(200).Body)).ReadAll()
			require.NoError(t, err)
			assert.Equal(t, cell, rows[len(rows)-1][slices.Index(rows[0], "actorName")])
		}
		sender := tenant.As(tenant.Post("/api-key", JSON{"name": "sender", "kind": "send-only"}).String("token"))
		sender.Get("/audit-log/export?format=csv").Expect(403)
	})

	t.Run("entries are kept for the log's own retention", func(t *testing.T) {
		tenants := []*apptest.Client{s.NewTenant("One").For(t), s.NewTenant("Two").For(t)}
		for _, tenant := range tenants {
			backdate(t, tenant, 2100, 401*24*time.Hour)
			backdate(t, tenant, 1, 399*24*time.Hour)
		}
		require.NoError(t, s.Server.Services.Audit.PeriodicJobs()[0].Run(t.Context()))
		for _, tenant := range tenants {
			assert.Equal(t, []string{"api_key.created", "tenant.created", "old"}, tenant.Get("/audit-log").Strings("data.#.action"))
		}
	})
}
