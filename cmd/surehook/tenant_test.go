package main

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/surehook/surehook/internal/app"
	"github.com/surehook/surehook/internal/config"
	"github.com/surehook/surehook/internal/store/keyring"
	"github.com/surehook/surehook/internal/test/apptest"
	"github.com/surehook/surehook/internal/test/testkit"
)

// operatorShell runs the program with only the database URL and the secret keys in its environment.
type operatorShell struct {
	t        *testing.T
	database config.Database
}

func (o operatorShell) tryRun(args ...string) (stdout, stderr string, err error) {
	command := exec.CommandContext(o.t.Context(), testkit.BuildBinary(o.t), args...)
	command.Env = []string{"SUREHOOK_DATABASE_URL=" + o.database.DatabaseURL, "SUREHOOK_SECRET_KEY=" + o.database.SecretKey.Reveal()}
	for _, other := range o.database.OtherSecretKeys {
		command.Env = append(command.Env, "SUREHOOK_OTHER_SECRET_KEYS="+other.Reveal())
	}
	var stderrText strings.Builder
	command.Stderr = &stderrText
	output, err := command.Output()
	return string(output), stderrText.String(), err
}

func (o operatorShell) run(args ...string) string {
	o.t.Helper()
	stdout, stderr, err := o.tryRun(args...)
	require.NoError(o.t, err, stderr)
	return stdout
}

func (o operatorShell) runExpectingError(args ...string) string {
	o.t.Helper()
	_, stderr, err := o.tryRun(args...)
	require.Error(o.t, err)
	return stderr
}

func TestTenantCommands(t *testing.T) {
	t.Parallel()
	shell := operatorShell{t, config.Database{DatabaseURL: testkit.NewDatabase(t), SecretKey: keyring.NewKey()}}
	created := gjson.Parse(shell.run("tenant", "create", "Acme", "--json"))
	assert.Equal(t, `["id","apiKey"]`, created.Get("@keys").Raw)
	tenant := created.Get("id").String()
	s := apptest.Start(t, apptest.APIOnly, func(o *app.Options) { o.Database = shell.database })
	s.As(created.Get("apiKey").String()).Get("/app").Expect(200)

	shell.run("tenant", "limit", tenant, "--max-endpoints=5", "--max-backlog=9")
	limited := shell.run("tenant", "limit", tenant, "--requests-per-second=100", "--max-backlog=0", "--json")
	assert.JSONEq(t, `{"requestsPerSecond":100,"maxEndpoints":5}`, gjson.Get(limited, "limits").Raw)
	assert.JSONEq(t, string(s.Admin().Get("/admin/tenant/"+tenant).Body), limited)
	assert.Contains(t, shell.runExpectingError("tenant", "limit", tenant, "--max-endpoints=-1"), "must be from 1 to")

	key := gjson.Parse(shell.run("tenant", "key", "create", tenant, "red\x1b[31m", "--kind=read-only", "--expires-in=1h", "--json"))
	reader := s.As(key.Get("apiKey").String())
	shell.run("tenant", "suspend", tenant)
	assert.Regexp(t, tenant+` +Acme +production +suspended +100 +5 +unlimited\n`, shell.run("tenant", "list"))
	reader.Get("/app").Expect(403)
	shell.run("tenant", "resume", tenant)
	reader.Get("/app").Expect(200)
	reader.Post("/app", `{"name":"No"}`).Expect(403)

	assert.Regexp(t, `"red\\x1b\[31m" +read-only +\S+ +active until`, shell.run("tenant", "key", "list", tenant))
	shell.run("tenant", "key", "revoke", tenant, key.Get("id").String())
	keys := strings.Split(shell.run("tenant", "key", "list", tenant, "--json"), "\n")
	assert.JSONEq(t, s.Admin().Get("/admin/tenant/"+tenant+"/api-key").Get("data.0").Raw, keys[1])
	assert.True(t, gjson.Get(keys[1], "revokedAt").Exists())

	assert.Contains(t, shell.runExpectingError("tenant", "delete", tenant), `erase "Acme"`)
	_, logged, err := shell.tryRun("tenant", "delete", tenant, "--yes")
	require.NoError(t, err, logged)
	assert.Empty(t, logged)
	assert.Contains(t, shell.runExpectingError("tenant", "resume", tenant), "tenant not found")
}

func TestRekeyCommand(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t, apptest.APIOnly)
	s.NewApp().NewEndpoint("https://example.com/hook")
	old := operatorShell{t, s.Options.Database}
	next, both := old, old
	next.database.SecretKey = keyring.NewKey()
	both.database.SecretKey, both.database.OtherSecretKeys = next.database.SecretKey, []keyring.Key{old.database.SecretKey}

	assert.Contains(t, next.runExpectingError("rekey"), "wrong secret key")
	assert.Contains(t, both.run("rekey"), "Re-encrypted endpoint credentials: 1\n")
	next.run("tenant", "list")
	assert.Contains(t, old.runExpectingError("tenant", "list"), "wrong secret key")
}
