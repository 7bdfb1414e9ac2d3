package rekey_test

import (
	"fmt"
	"log/slog"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/app"
	"github.com/surehook/surehook/internal/cli/rekey"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/store/configdb"
	"github.com/surehook/surehook/internal/store/keyring"
	"github.com/surehook/surehook/internal/test/apptest"
	"github.com/surehook/surehook/internal/test/testkit"
)

type JSON = apptest.JSON

func TestMain(m *testing.M) { testkit.Main(m) }

func withKeys(primary keyring.Key, others ...keyring.Key) apptest.Option {
	return func(o *app.Options) { o.Database.SecretKey, o.Database.OtherSecretKeys = primary, others }
}

// openComponents simulates the startup of a process with these keys.
func openComponents(t *testing.T, s *apptest.Surehook, primary keyring.Key, others ...keyring.Key) (*app.Components, error) {
	options := s.Options
	options.Log = slog.New(slog.DiscardHandler)
	withKeys(primary, others...)(&options)
	c, err := app.Open(t.Context(), options)
	if err == nil {
		t.Cleanup(c.Close)
	}
	return c, err
}

func ignoreProgress(string, int) {}

func TestRotationPreservesAllValues(t *testing.T) {
	t.Parallel()
	old, next := keyring.NewKey(), keyring.NewKey()
	first, receiver := apptest.Start(t, withKeys(old, next)), testkit.NewReceiver(t, testkit.RespondWith(200))
	app := first.NewApp()
	endpoint := app.NewEndpoint(receiver.URL)
	portal := first.Post("/auth/app-portal-access/"+app.ID, nil).Expect(200).String("token")
	stored := first.With("Idempotency-Key", "once").Post("/app", JSON{"name": "Once"}).Expect(201)
	source := first.Post("/ingest/api/v1/source", JSON{"name": "Open", "uid": "open", "type": "generic-webhook"}).Expect(201)
	assertWorks := func(node *apptest.Surehook) {
		assert.Equal(t, source.String("provider"), node.Get("/ingest/api/v1/source/open").Expect(200).String("provider"))
		assert.Equal(t, endpoint.Secret, node.As(portal).Get(endpoint.Path+"/secret").Expect(200).String("key"))
		assert.Equal(t, stored.Body, node.With("Idempotency-Key", "once").Post("/app", JSON{"name": "Once"}).Expect(201).Body)
		before := receiver.Count()
		node.Post(app.Path+"/msg", JSON{"eventType": "invoice.paid", "payload": 1}).Expect(202)
		assert.NoError(t, receiver.Wait(t, before+1)[before].Verify(endpoint.Secret))
	}
	insertIdempotencyRecords(t, first, old, 1200)

	_, err := openComponents(t, first, next)
	require.ErrorContains(t, err, fmt.Sprintf("wrong secret key: this database is encrypted with the key whose id is %x", old.ID()))

	swapped := first.Join(withKeys(next, old))
	first.Server.Stop()
	assertWorks(swapped)
	c, err := openComponents(t, first, next, old)
	require.NoError(t, err)
	counts := map[string]int{}
	retired, err := rekey.Run(t.Context(), c.Pools.Requests, c.Config, func(kind string, count int) {
		counts[kind] = count
		assertWorks(swapped)
	})
	require.NoError(t, err)
	assert.Equal(t, map[string]int{"signing keys": 1, "endpoint credentials": 1, "source secrets": 1, "remembered replies": 1201}, counts)
	assert.Equal(t, []string{fmt.Sprintf("%x", old.ID())}, retired)

	retired, err = rekey.Run(t.Context(), c.Pools.Requests, c.Config, func(_ string, count int) { assert.Zero(t, count) })
	require.NoError(t, err)
	assert.Empty(t, retired)

	swapped.Server.Stop()
	assertWorks(swapped.Join(withKeys(next)))
	_, err = openComponents(t, first, old)
	assert.ErrorContains(t, err, "wrong secret key")
}

// insertIdempotencyRecords stores n encrypted responses.
func insertIdempotencyRecords(t *testing.T, s *apptest.Surehook, key keyring.Key, n int) {
	ring, err := keyring.New(key)
	require.NoError(t, err)
	owners, responses := make([]id.ID, n), make([][]byte, n)
	for i := range n {
		owners[i] = id.New()
		responses[i] = ring.Encrypt([]byte("reply"), owners[i][:])
	}
	_, err = s.DB().Exec(t.Context(), `
		INSERT INTO idempotency_keys (key, request_hash, response) SELECT key, key, response FROM unnest($1::uuid[], $2::bytea[]) u (key, response)`, owners, responses)
	require.NoError(t, err)
}

func TestKeyInUseIsNotRetired(t *testing.T) {
	t.Parallel()
	old, next := keyring.NewKey(), keyring.NewKey()
	outdatedNode := apptest.Start(t, apptest.APIOnly, withKeys(old, next))
	app := outdatedNode.NewApp()
	c, err := openComponents(t, outdatedNode, next, old)
	require.NoError(t, err)
	requireOldKeyNeeded := func() {
		_, err := openComponents(t, outdatedNode, next)
		require.ErrorContains(t, err, "wrong secret key")
	}

	retired, err := rekey.Run(t.Context(), c.Pools.Requests, c.Config, func(kind string, _ int) {
		if kind == "endpoint credentials" {
			app.NewEndpoint("https://example.com/behind-the-run")
		}
	})
	require.ErrorContains(t, err, "a process is still encrypting with the key")
	assert.Empty(t, retired)
	requireOldKeyNeeded()

	retired, err = rekey.Run(t.Context(), c.Pools.Requests, c.Config, ignoreProgress)
	require.NoError(t, err)
	assert.Len(t, retired, 1)
	outdatedNode.With("Idempotency-Key", "after the run").Post("/app", JSON{"name": "Late"}).Expect(201)
	requireOldKeyNeeded()
}

func TestLockedOrCorruptRowIsNotSkipped(t *testing.T) {
	t.Parallel()
	old, next := keyring.NewKey(), keyring.NewKey()
	s := apptest.Start(t, apptest.APIOnly, withKeys(old, next))
	app, db, holder := s.NewApp(), s.DB(), s.DB()
	app.NewEndpoint("https://example.com/busy")
	app.NewEndpoint("https://example.com/free")
	c, err := openComponents(t, s, next, old)
	require.NoError(t, err)
	exec := func(conn *pgx.Conn, sql string) {
		_, err := conn.Exec(t.Context(), sql)
		require.NoError(t, err)
	}
	countOldRows := func() (n int) {
		key := old.ID()
		require.NoError(t, db.QueryRow(t.Context(), `SELECT count(*) FROM endpoints WHERE substring(credentials FOR 8) = $1`, key[:]).Scan(&n))
		return n
	}

	exec(db, `UPDATE endpoints SET credentials = credentials || '!' WHERE url LIKE '%busy'`)
	_, err = rekey.Run(t.Context(), c.Pools.Requests, c.Config, ignoreProgress)
	require.ErrorContains(t, err, "decrypt endpoints.credentials where id = ")
	_, err = openComponents(t, s, next)
	require.ErrorContains(t, err, "wrong secret key")
	exec(db, `UPDATE endpoints SET credentials = substring(credentials FOR length(credentials) - 1) WHERE url LIKE '%busy'`)

	exec(holder, `BEGIN; SELECT FROM endpoints WHERE url LIKE '%busy' FOR UPDATE`)
	finished := make(chan error, 1)
	go func() {
		_, err := rekey.Run(t.Context(), c.Pools.Requests, c.Config, ignoreProgress)
		finished <- err
	}()
	testkit.WaitUntil(t, "the free row to be done", func() bool { return countOldRows() == 1 })
	exec(holder, `ROLLBACK`)
	require.NoError(t, <-finished)
	assert.Zero(t, countOldRows())
}

func TestEveryEncryptedColumnHasTrigger(t *testing.T) {
	t.Parallel()
	rows, err := apptest.Start(t, apptest.APIOnly).DB().Query(t.Context(), `
		SELECT tgrelid::regclass || '.' || encode(rtrim(tgargs, '\x00'), 'escape') FROM pg_trigger WHERE tgfoid = 'register_secret_key'::regproc`)
	require.NoError(t, err)
	triggered, err := pgx.CollectRows(rows, pgx.RowTo[string])
	require.NoError(t, err)
	var listed []string
	for _, column := range configdb.ListEncryptedColumns() {
		listed = append(listed, column.Table+"."+column.Column)
	}
	assert.ElementsMatch(t, triggered, listed)
}
