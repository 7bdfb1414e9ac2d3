package upgrade_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/app"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/test/apptest"
	"github.com/surehook/surehook/internal/test/testkit"
)

type JSON = apptest.JSON

// manifest holds the credentials and ids of a stored database. Its field names are the keys of the JSON file.
type manifest struct {
	SecretKey, APIKey, RevokedKey, ReadOnlyKey, PortalToken, ConsoleToken string
	// Receiver is the address that the endpoints have.
	Receiver                   string
	Secret, OldSecret          string
	Endpoint                   string
	IngestPath, SourceEndpoint string
	// Each of these messages is in the state that its name says, at Endpoint. Failed has failed at another.
	Delivered, Retrying, Unsent, Failed string
	// Recovery is a task that has not begun, to send Failed again.
	Recovery string
	// CreatedApp is the response that is stored for an Idempotency-Key.
	CreatedApp string
}

// The contents of every stored database.
const (
	appPath      = "/app/customer"
	payload      = `{"z":1.0, "a":"<₹&>","big":9007199254740993}`
	firstMessage = `{"eventType":"invoice.paid","eventId":"first","channels":["eu"],"tags":["a"],"orderingKey":"k","payload":` + payload + `}`
	laterMessage = `{"eventType":"invoice.paid","channels":["eu"],"orderingKey":"k","payload":` + payload + `}`
	newApp       = `{"name":"Customer","uid":"customer","metadata":{"plan":"gold"}}`
	sourceSecret = "the provider's secret"
	overlap      = 7 * 24 * time.Hour
)

func postAsGitHub(source apptest.Source, delivery, secret string) apptest.Response {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write([]byte(payload))
	return source.Ingest(map[string]string{
		"Content-Type": "application/json", "X-GitHub-Event": "push", "X-GitHub-Delivery": delivery,
		"X-Hub-Signature-256": fmt.Sprintf("sha256=%x", mac.Sum(nil)),
	}, payload)
}

// writeFixture populates a database through the API, and writes name.sql and name.json.
func writeFixture(t *testing.T, name string) {
	// A short retention has few partitions.
	s := apptest.Start(t, apptest.RetrySchedule(5*time.Second, 5*time.Second), func(o *app.Options) { o.Settings.RetentionDays = 1 })
	receiver := testkit.NewReceiver(t, nil)
	n := manifest{SecretKey: s.Options.Database.SecretKey.Reveal(), APIKey: s.Token, Receiver: strings.TrimPrefix(receiver.URL, "http://")}
	writeAccess(t, s, &n)

	s.Post("/event-type", JSON{"name": "invoice.paid", "description": "Paid", "schemas": JSON{"1": JSON{"required": []string{"z"}}}}).Expect(201)
	s.Patch("/settings", JSON{"svixHeaders": true, "validatePayloads": true}).Expect(200)
	customer := s.NewApp(JSON{"uid": "other"})
	dead := customer.NewEndpoint(receiver.URL+"/dead", JSON{"disabled": true})
	n.Failed = customer.Send(JSON{"payload": json.RawMessage(`{"z":0}`)})

	n.OldSecret = model.NewSecret().Reveal()
	n.Endpoint = appPath + "/endpoint/" + s.Post(appPath+"/endpoint", JSON{
		"url": "http://user:password@" + n.Receiver + "/hook", "secret": n.OldSecret, "ordering": "key", "filter": "has(payload.z)",
		"eventTypes": []string{"invoice.paid"}, "channels": []string{"eu"}, "headers": JSON{"X-Api-Key": "hidden", "X-Team": "billing"},
	}).Expect(201).String("id")
	n.Secret = s.Post(n.Endpoint+"/secret/rotate", JSON{"gracePeriodSeconds": overlap.Seconds()}).Expect(200).String("key")

	source := s.NewSource(JSON{"type": "github", "config": JSON{"secret": sourceSecret}})
	n.IngestPath, n.SourceEndpoint = strings.TrimPrefix(source.IngestURL, s.URL), source.NewEndpoint(receiver.URL+"/forwarded").Path
	postAsGitHub(source, "first", sourceSecret).Expect(200)

	n.Delivered = s.With("Idempotency-Key", "send").Post(appPath+"/msg", firstMessage).Expect(202).String("id")
	receiver.Wait(t, 2)
	testkit.WaitUntil(t, "the delivery to be counted", func() bool { return s.Get(n.Endpoint+"/stats").Int("success") == 1 })
	receiver.Respond(testkit.RespondWith(500))
	n.Retrying = s.Post(appPath+"/msg", laterMessage).Expect(202).String("id")
	receiver.Wait(t, 3)
	s.Server.Stop()

	// This process has no worker and stops before it rolls up its counter deltas, so it leaves unfinished work.
	last := s.Join(apptest.APIOnly)
	last.Patch(dead.Path, JSON{"disabled": false}).Expect(200)
	n.Recovery = last.Post(dead.Path+"/recover", JSON{"since": parseMessageTime(t, n.Failed).Add(-time.Minute)}).Expect(202).String("id")
	n.Unsent = last.Post(appPath+"/msg", laterMessage).Expect(202).String("id")
	last.Server.Stop()

	dump := testkit.RunPostgresTool(t, "pg_dump", "--no-owner", "--inserts", s.Options.Database.DatabaseURL)
	for _, table := range []string{"counter_deltas", "tasks", "pending", "notification_outbox", "endpoint_leases", "attempts_", "endpoint_hourly_stats"} {
		require.Positive(t, strings.Count(dump, "INSERT INTO public."+table), "nothing was left in %s", table)
	}
	// Remove comments, psql commands and settings that some Postgres versions reject.
	dump = regexp.MustCompile(`(?m)^(--.*|\\.*|SET \w+_timeout .*|)\n`).ReplaceAllString(dump, "")
	require.NoError(t, os.WriteFile(name+".sql", []byte("-- Written by `make fixture`. Its keys open nothing else.\n"+dump), 0o644))
	encoded, err := json.MarshalIndent(n, "", "  ")
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(name+".json", append(encoded, '\n'), 0o644))
}

func writeAccess(t *testing.T, s *apptest.Surehook, n *manifest) {
	n.CreatedApp = string(s.With("Idempotency-Key", "create").Post("/app", newApp).Expect(201).Body)
	n.ReadOnlyKey = s.Post("/api-key", JSON{"name": "Reader", "kind": "read-only"}).Expect(201).String("token")
	revoked := s.Post("/api-key", JSON{"name": "Leaked"}).Expect(201)
	s.Delete("/api-key/" + revoked.String("id")).Expect(204)
	n.RevokedKey = revoked.String("token")
	n.PortalToken = s.Post("/auth/app-portal-access/customer", JSON{"expiry": overlap.Seconds()}).Expect(200).String("token")

	caller, err := s.Server.Services.Auth.Authenticate(t.Context(), s.Token)
	require.NoError(t, err)
	_, link, err := s.Server.Services.Tenants.CreateLink(t.Context(), caller, model.ConsoleLink{Name: "Support", Role: model.RoleViewer})
	require.NoError(t, err)
	_, n.ConsoleToken, _ = strings.Cut(link, "#")
}

func parseMessageTime(t *testing.T, message string) time.Time {
	parsed, ok := id.Message.Parse(message)
	require.True(t, ok)
	return parsed.Time()
}
