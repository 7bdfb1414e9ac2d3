package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/test/apptest"
	"github.com/surehook/surehook/internal/test/testkit"
)

func TestConsoleLinkCommands(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t, apptest.APIOnly)
	shell, tenant := operatorShell{t, s.Options.Database}, id.Tenant.Format(s.TenantID)

	created := gjson.Parse(shell.run("tenant", "link", "create", tenant, "Night shift", "--role", "support", "--public-url", "https://example.com/hooks/", "--json"))
	token, found := strings.CutPrefix(created.Get("url").String(), "https://example.com/hooks/console/"+tenant+"#")
	require.True(t, found, created.Raw)
	linkClient := s.As(token)
	linkClient.Get("/app").Expect(200)
	linkClient.Post("/app", `{"name":"Not for support"}`).Expect(403)
	assert.Contains(t, shell.runExpectingError("tenant", "link", "create", tenant, "Late", "--expires-in=-1h"), "must be in the future")

	shell.run("tenant", "link", "revoke", tenant, created.Get("id").String())
	testkit.WaitUntil(t, "the link to stop working", func() bool { return linkClient.Get("/app").Status == 401 })
	assert.Regexp(t, `Night shift +support .* revoked`, shell.run("tenant", "link", "list", tenant))
}
