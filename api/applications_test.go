package api_test

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/test/apptest"
)

func TestApplicationLifecycle(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t)

	created := s.Post("/app/", JSON{"name": "Acme <b>", "uid": "acme", "rateLimit": 5, "metadata": JSON{"plan": "pro"}}).Expect(201)
	assert.Equal(t, "Acme <b>", created.String("name"))
	assert.Equal(t, 5, created.Int("throttleRate"))
	assert.Equal(t, created.String("createdAt"), created.String("updatedAt"))
	assert.Equal(t, created.Body, s.Get("/app/acme").Expect(200).Body)
	assert.Equal(t, created.Body, s.Get("/app/"+created.String("id")).Expect(200).Body)

	assert.Equal(t, "conflict", s.Post("/app", JSON{"name": "Again", "uid": "acme"}).Expect(409).String("code"))
	assert.Equal(t, created.Body, s.Post("/app?get_if_exists=true", JSON{"name": "Again", "uid": "acme"}).Expect(200).Body)

	patched := s.Patch("/app/acme", JSON{"throttleRate": nil, "contactEmails": []string{"ops@example.com"}}).Expect(200)
	assert.False(t, patched.Get("throttleRate").Exists())
	assert.Equal(t, "pro", patched.String("metadata.plan"))

	replaced := s.Put("/app/acme", JSON{"name": "Replaced"}).Expect(200)
	assert.JSONEq(t, `{}`, replaced.Get("metadata").Raw)
	assert.Equal(t, []string{"ops@example.com"}, replaced.Strings("contactEmails"))
	assert.Equal(t, "acme", replaced.String("uid"))

	s.Delete("/app/acme").Expect(204)
	s.Get("/app/" + created.String("id")).Expect(404)
	recreated := s.Put("/app/acme", JSON{"name": "Reborn"}).Expect(201)
	assert.NotEqual(t, created.String("id"), recreated.String("id"))
	assert.Equal(t, "acme", recreated.String("uid"))
}

func TestInvalidApplicationReportsFieldAndReason(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t)
	for _, bad := range []struct{ body, location, cause string }{
		{``, "body.name", "required"},
		{`{"name": 5}`, "body.name", "string"},
		{`{"name": "a\u0000"}`, "body.name", "NUL"},
		{`{"name": "a", "uid": "app_1"}`, "body.uid", "must not start with app_"},
		{`{"name": "a", "uid": "a b"}`, "body.uid", "' '"},
		{`{"name": "a", "throttleRate": 0}`, "body.throttleRate", "from 1 to 65535"},
		{`{"name": "a", "throttleRate": 1.5}`, "body.throttleRate", "whole number"},
		{`{"name": "a", "metadata": {"n": 1}}`, "body.metadata.n", "string"},
		{`{"name": "a", "metadata": {"n": "` + strings.Repeat("x", 5000) + `"}}`, "body.metadata", "4096"},
		{`{"name": "a", "contactEmails": ["A <a@example.com>"]}`, "body.contactEmails", "plain address"},
		{`{"name": "a", "title": "b", "future": null}`, "body.title", "unknown"},
		{`{"name": "a"} {}`, "body", "not valid JSON"},
		{`{"name": "a`, "body", "not valid JSON"},
		{"{\"name\": \"\xff\"}", "body", "UTF-8"},
		{`[]`, "body", "object"},
	} {
		response := s.Post("/app", bad.body).ExpectInvalid(bad.location)
		assert.Contains(t, response.String("detail.0.msg"), bad.cause, bad.body)
	}
	s.Post("/app", "\uFEFF"+`{"name": "a", "future": null}`).Expect(201)
	s.Patch(s.NewApp().Path, JSON{"throttleRate": "fast"}).ExpectInvalid("body.throttleRate")
	for _, name := range []string{"%00", "%ff", "a%2Fb", "app_1", strings.Repeat("x", 300)} {
		s.Get("/app/" + name).Expect(404)
	}
}

func TestConcurrentCreatesMakeOneApplication(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t)
	race := func(call func() apptest.Response) (statuses map[int]int, ids map[string]bool) {
		responses := make([]apptest.Response, 20)
		var calls sync.WaitGroup
		for i := range responses {
			calls.Go(func() { responses[i] = call() })
		}
		calls.Wait()
		statuses, ids = map[int]int{}, map[string]bool{}
		for _, response := range responses {
			statuses[response.Status]++
			if response.Status < 300 {
				ids[response.String("id")] = true
			}
		}
		return statuses, ids
	}

	statuses, _ := race(func() apptest.Response { return s.Post("/app", JSON{"name": "A", "uid": "one"}) })
	assert.Equal(t, map[int]int{201: 1, 409: 19}, statuses)

	statuses, ids := race(func() apptest.Response { return s.Put("/app/two", JSON{"name": "A"}) })
	assert.Equal(t, map[int]int{201: 1, 200: 19}, statuses)
	assert.Len(t, ids, 1)

	statuses, ids = race(func() apptest.Response { return s.With("Idempotency-Key", "k").Post("/app", JSON{"name": "A"}) })
	assert.Equal(t, map[int]int{201: 20}, statuses)
	assert.Len(t, ids, 1)
	assert.Equal(t, 3, s.Get("/app").Int("data.#"))
}

func TestIdempotencyKeyStoresOnlySuccessPerTenant(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t)
	keyed := s.With("Idempotency-Key", "k")

	keyed.Post("/app", JSON{}).ExpectInvalid("body.name")
	first := keyed.Post("/app", JSON{"name": "A secret name"}).Expect(201)
	assert.Equal(t, first.Body, keyed.Post("/app", JSON{"name": "A secret name"}).Expect(201).Body)
	keyed.Post("/app", JSON{"name": "B"}).ExpectInvalid("header.Idempotency-Key")
	other := s.NewTenant("Other").With("Idempotency-Key", "k").Post("/app", JSON{"name": "A secret name"}).Expect(201)
	assert.NotEqual(t, first.String("id"), other.String("id"))

	var plaintextCount int
	require.NoError(t, s.DB().QueryRow(t.Context(), `SELECT count(*) FROM idempotency_keys WHERE position('secret name' IN response) > 0`).Scan(&plaintextCount))
	assert.Zero(t, plaintextCount)

	_, err := s.DB().Exec(t.Context(), `UPDATE idempotency_keys SET created_at = created_at - interval '25 hours'`)
	require.NoError(t, err)
	assert.Equal(t, "B", keyed.Post("/app", JSON{"name": "B"}).Expect(201).String("name"))
}

func TestApplicationsPageInBothDirections(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t)
	var ids []string
	for i := range 5 {
		ids = append(ids, s.NewApp(JSON{"name": fmt.Sprint(i)}).ID)
	}

	first := s.Get("/app?limit=2").Expect(200)
	second := s.Get("/app?limit=2&iterator=" + first.String("iterator"))
	last := s.Get("/app?limit=2&iterator=" + second.String("iterator"))
	assert.Equal(t, ids, slices.Concat(first.Strings("data.#.id"), second.Strings("data.#.id"), last.Strings("data.#.id")))
	assert.False(t, second.Get("done").Bool())
	assert.True(t, last.Get("done").Bool())
	assert.Equal(t, ids[2:4], s.Get("/app?limit=2&iterator="+last.String("prevIterator")).Strings("data.#.id"))
	assert.Equal(t, []string{ids[4], ids[3]}, s.Get("/app?limit=2&order=descending").Strings("data.#.id"))

	s.Get("/app?limit=251").ExpectInvalid("query.limit")
	s.Get("/app?limit=many").ExpectInvalid("query.limit")
	s.Get("/app?iterator=nonsense!").ExpectInvalid("query.iterator")
	s.Get("/app?iterator=00").ExpectInvalid("query.iterator")
}

func TestRouterErrorsAreJSON(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t)
	assert.Equal(t, "not_found", s.Get("/nothing").Expect(404).String("code"))
	assert.Equal(t, "method_not_allowed", s.Delete("/app").Expect(405).String("code"))
	assert.Contains(t, s.Get("/app/a/integration/1").Expect(404).String("detail"), "not supported")
	assert.Equal(t, "authentication_failed", s.As("").Get("/app").Expect(401).String("code"))
	s.As("shk_wrong").Get("/app").Expect(401)
	s.As("").Get("/health").Expect(204)
}
