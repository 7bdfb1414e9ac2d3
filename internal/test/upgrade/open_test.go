package upgrade_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/app"
	"github.com/surehook/surehook/internal/test/apptest"
	"github.com/surehook/surehook/internal/test/testkit"
	"github.com/surehook/surehook/migrations"
)

var shouldWrite = flag.Bool("write", false, "write the stored database of the current schema version first")

func TestMain(m *testing.M) { testkit.Main(m) }

func TestStoredDatabases(t *testing.T) {
	t.Parallel()
	versions, err := fs.Glob(migrations.Files, "*.sql")
	require.NoError(t, err)
	current := fmt.Sprintf("testdata/schema-%d", len(versions))
	if *shouldWrite {
		writeFixture(t, current)
	}
	require.FileExists(t, current+".sql", "run make fixture")

	dumps, err := filepath.Glob("testdata/*.sql")
	require.NoError(t, err)
	for _, dump := range dumps {
		t.Run(filepath.Base(dump), func(t *testing.T) {
			t.Parallel()
			f := openFixture(t, strings.TrimSuffix(dump, ".sql"))
			f.checkAccess(t)
			f.checkHistory(t)
			f.checkWorkResumes(t)
			f.checkNewWork(t)
		})
	}
}

// fixture is a fixture database, and an API on it. No worker runs at first, so nothing expires or is sent.
type fixture struct {
	manifest
	api       *apptest.Surehook
	client    *apptest.Client
	receiver  *testkit.Receiver
	createdAt time.Time
}

func openFixture(t *testing.T, name string) *fixture {
	s := &fixture{receiver: testkit.NewReceiver(t, nil)}
	encoded, err := os.ReadFile(name + ".json")
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(encoded, &s.manifest))
	s.createdAt = parseMessageTime(t, s.Delivered)

	dump, err := os.ReadFile(name + ".sql")
	require.NoError(t, err)
	database := testkit.NewDatabase(t)
	conn, err := pgx.Connect(t.Context(), database)
	require.NoError(t, err)
	defer conn.Close(t.Context())
	// The dump's endpoint URLs have the port of the receiver that existed when it was written.
	_, err = conn.Exec(t.Context(), strings.ReplaceAll(string(dump), s.Receiver, strings.TrimPrefix(s.receiver.URL, "http://")))
	require.NoError(t, err)

	s.api = apptest.Start(t, apptest.APIOnly, func(o *app.Options) {
		// The shortest retention that keeps the fixture's data.
		o.Database.DatabaseURL, o.Settings.RetentionDays = database, int(time.Since(s.createdAt).Hours()/24)+2
		require.NoError(t, o.Database.SecretKey.UnmarshalText([]byte(s.SecretKey)))
	})
	s.client = s.api.As(s.APIKey)
	return s
}

// isOverlapExpired reports whether the rotated secret and the portal token may have expired.
func (s *fixture) isOverlapExpired() bool { return time.Since(s.createdAt) > overlap-time.Hour }

func (s *fixture) checkAccess(t *testing.T) {
	assert.Equal(t, "gold", s.client.As(s.ReadOnlyKey).Get(appPath).Expect(200).String("metadata.plan"))
	s.client.As(s.ReadOnlyKey).Delete(appPath).Expect(403)
	s.client.As(s.RevokedKey).Get(appPath).Expect(401)
	caller, err := s.api.Server.Services.Auth.Authenticate(t.Context(), s.ConsoleToken)
	require.NoError(t, err)
	assert.Equal(t, "Support", caller.Actor.Name)

	// The error says "expired" only if the token's signature is valid.
	if portal := s.client.As(s.PortalToken).Get(appPath); portal.Status != 200 {
		assert.True(t, s.isOverlapExpired())
		assert.Contains(t, portal.Expect(401).String("detail"), "has expired")
	}

	assert.Equal(t, s.Secret, s.client.Get(s.Endpoint+"/secret").Expect(200).String("key"))
	assert.JSONEq(t, `{"headers":{"X-Team":"billing"},"sensitive":["X-Api-Key"]}`, string(s.client.Get(s.Endpoint+"/headers").Expect(200).Body))

	// A stored credential with no recorded owner is the tenant's, so a portal user cannot redirect it.
	customer := s.client.As(s.client.Post("/auth/app-portal-access/customer", nil).Expect(200).String("token"))
	rejection := customer.Patch(s.Endpoint, apptest.JSON{"url": s.client.Get(s.Endpoint).String("url") + "other"}).ExpectInvalid("body.url")
	assert.Contains(t, rejection.String("detail.0.msg"), "the password in the URL, the header X-Api-Key")
}

func (s *fixture) checkHistory(t *testing.T) {
	assert.Equal(t, payload, s.client.Get(appPath+"/msg/first").Expect(200).Get("payload").Raw)
	assert.Equal(t, []string{s.Delivered}, s.client.Get(appPath+"/msg?tag=a&channel=eu").Expect(200).Strings("data.#.id"))
	deliveries := s.client.Get(s.Endpoint + "/msg?order=ascending").Expect(200)
	assert.Equal(t, []string{s.Delivered, s.Retrying, s.Unsent}, deliveries.Strings("data.#.id"))
	assert.Equal(t, []string{"success", "sending", "pending"}, deliveries.Strings("data.#.statusText"))
	assert.Equal(t, []string{"500"}, s.client.Get(appPath+"/attempt/msg/"+s.Retrying).Expect(200).Strings("data.#.responseStatusCode"))
	assert.Equal(t, []string{s.Failed}, s.client.Get("/dead-letter").Expect(200).Strings("data.#.msgId"))
	assert.Contains(t, s.client.Get("/audit-log").Expect(200).Strings("data.#.action"), "console_link.created")
	s.waitForStats(t, `{"success":1,"sending":1,"pending":1,"fail":0,"canceled":0}`)

	_, err := s.api.DB().Exec(t.Context(), `UPDATE idempotency_keys SET created_at = now()`)
	require.NoError(t, err)
	assert.Equal(t, s.CreatedApp, string(s.client.With("Idempotency-Key", "create").Post("/app", newApp).Expect(201).Body))
	assert.Equal(t, s.Delivered, s.client.With("Idempotency-Key", "send").Post(appPath+"/msg", firstMessage).Expect(202).String("id"))
	assert.Equal(t, s.Delivered, s.client.Post(appPath+"/msg", firstMessage).Expect(409).String("id"))
}

func (s *fixture) waitForStats(t *testing.T, expected string) {
	period := "?since=" + s.createdAt.Add(-time.Hour).Format(time.RFC3339) + "&until=" + s.createdAt.Add(time.Hour).Format(time.RFC3339)
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		assert.JSONEq(c, expected, string(s.client.Get(s.Endpoint+"/stats"+period).Body))
	}, testkit.Timeout, 50*time.Millisecond)
}

func (s *fixture) listRequests(path string) (ids []string, last testkit.Request) {
	for _, request := range s.receiver.Requests() {
		if request.Target == path {
			ids, last = append(ids, request.ID()), request
		}
	}
	return ids, last
}

func (s *fixture) checkWorkResumes(t *testing.T) {
	s.api.Join(apptest.BothRoles)
	s.receiver.Wait(t, 3)
	recovered, _ := s.listRequests("/dead")
	assert.Equal(t, []string{s.Failed}, recovered)
	resumed, request := s.listRequests("/hook")
	assert.Equal(t, []string{s.Retrying, s.Unsent}, resumed)

	assert.Equal(t, payload, string(request.Body))
	assert.NoError(t, request.Verify(s.Secret))
	assert.True(t, request.Verify(s.OldSecret) == nil || s.isOverlapExpired(), "the old secret signs too")
	for name, value := range map[string]string{
		"Authorization": "Basic dXNlcjpwYXNzd29yZA==", "X-Api-Key": "hidden", "X-Team": "billing", "Svix-Id": s.Unsent,
	} {
		assert.Equal(t, value, request.Header.Get(name))
	}
	s.waitForStats(t, `{"success":3,"sending":0,"pending":0,"fail":0,"canceled":0}`)
	testkit.WaitUntil(t, "the recovery to finish", func() bool {
		return s.client.Get("/background-task/"+s.Recovery).String("status") == "finished"
	})
}

// checkNewWork needs partitions for today, however long ago the stored ones end.
func (s *fixture) checkNewWork(t *testing.T) {
	s.client.Post(appPath+"/msg", JSON{"eventType": "invoice.paid", "payload": JSON{}}).Expect(422)
	sent := s.client.Post(appPath+"/msg", laterMessage).Expect(202).String("id")
	assert.Equal(t, sent, s.receiver.Wait(t, 4)[3].ID())

	source := s.client.NewSource()
	source.IngestURL = s.api.URL + s.IngestPath
	postAsGitHub(source, "second", "another secret").Expect(401)
	assert.True(t, postAsGitHub(source, "first", sourceSecret).Expect(200).Get("repeat").Bool())
	postAsGitHub(source, "second", sourceSecret).Expect(200)
	forwarded := s.receiver.Wait(t, 5)[4]
	assert.NoError(t, forwarded.Verify(s.client.Get(s.SourceEndpoint+"/secret").Expect(200).String("key")))
}
