package api_test

import (
	"fmt"
	"net/url"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/store/historydb"
	"github.com/surehook/surehook/internal/test/apptest"
	"github.com/surehook/surehook/internal/test/testkit"
)

func TestQueueListings(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t, apptest.APIOnly)

	t.Run("blocked keys", func(t *testing.T) {
		c := s.For(t)
		app := c.NewApp()
		ordered := func(ordering string) string {
			return app.NewEndpoint("http://"+testkit.ReserveAddress(t), JSON{"ordering": ordering}).Path + "/blocked"
		}
		byKey, strict, unordered := ordered("key"), ordered("strict"), ordered("none")
		keys := []string{"b", "alone", "a", "b", "a", "b", "₹", "₹"}
		sent := app.SendMany(len(keys), func(i int) JSON { return JSON{"orderingKey": keys[i]} })

		page := c.Get(byKey + "?limit=2").Expect(200)
		assert.Equal(t, []string{"a", "b"}, page.Strings("data.#.orderingKey"))
		assert.Equal(t, []string{sent[2], sent[0]}, page.Strings("data.#.msgId"))
		assert.Equal(t, []string{"1", "2"}, page.Strings("data.#.waiting"))
		assert.False(t, page.Get("done").Bool())
		last := c.Get(byKey + "?limit=2&iterator=" + page.String("iterator"))
		assert.Equal(t, []string{"₹"}, last.Strings("data.#.orderingKey"))
		assert.True(t, last.Get("done").Bool())
		assert.Equal(t, page.String("data"), c.Get(byKey+"?limit=2&iterator="+last.String("prevIterator")).String("data"))
		assert.Equal(t, []string{sent[0]}, c.Get(byKey+"?ordering_key=b").Strings("data.#.msgId"))
		assert.Empty(t, c.Get(byKey+"?ordering_key=alone").Expect(200).Strings("data"))

		page = c.Get(strict).Expect(200)
		assert.Equal(t, []string{sent[0], "7", "0"}, page.Strings("data.0.[msgId,waiting,attempts,orderingKey]"))
		assert.Empty(t, c.Get(strict+"?iterator="+page.String("iterator")).Expect(200).Strings("data"))
		assert.Empty(t, c.Get(unordered).Expect(200).Strings("data"))
	})

	t.Run("a long queue after many unblocked keys", func(t *testing.T) {
		c := s.For(t)
		endpoint := c.NewApp().NewEndpoint("http://"+testkit.ReserveAddress(t), JSON{"ordering": "key"})
		_, err := s.DB().Exec(t.Context(), `
			INSERT INTO pending (endpoint_id, message_id, due_at, started_at, size, queue_class, order_key)
			SELECT $1, gen_random_uuid(), now(), now(), 2, 0, CASE WHEN n <= 3000 THEN n::text ELSE 'long' END FROM generate_series(1, 13500) n`,
			mustParseID(t, id.Endpoint, endpoint.ID))
		require.NoError(t, err)

		first := c.Get(endpoint.Path + "/blocked").Expect(200)
		assert.Empty(t, first.Strings("data"))
		assert.False(t, first.Get("done").Bool())
		rest := c.Get(endpoint.Path + "/blocked?iterator=" + first.String("iterator")).Expect(200)
		assert.Equal(t, []string{"long", fmt.Sprint(historydb.MaxWaiting)}, rest.Strings("data.0.[orderingKey,waiting]"))
		assert.True(t, rest.Get("done").Bool())
	})

	t.Run("dead letters before and after those of a deleted endpoint", func(t *testing.T) {
		c := s.For(t)
		app := c.NewApp()
		disabled := func() apptest.Endpoint {
			return app.NewEndpoint("http://"+testkit.ReserveAddress(t), JSON{"disabled": true})
		}
		first, second, deleted := disabled(), disabled(), disabled()
		c.Delete(deleted.Path).Expect(204)
		early, between, late := app.Send(), id.New(), app.Send()
		_, err := s.DB().Exec(t.Context(), `
			INSERT INTO outcomes (endpoint_id, message_id, tenant_id, app_id, status, reason)
			SELECT $1, (left($2::uuid::text, 28) || lpad(to_hex(n), 8, '0'))::uuid, $3, $4, 2, 'exhausted' FROM generate_series(1, 5000) n`,
			mustParseID(t, id.Endpoint, deleted.ID), between, c.TenantID, mustParseID(t, id.Application, app.ID))
		require.NoError(t, err)

		expected := []string{late + second.ID, late + first.ID, early + second.ID, early + first.ID}
		for _, limit := range []string{"1", "3", "50"} {
			checkPaging(t, c, app.Path+"/dead-letter", url.Values{"limit": {limit}}, expected, 10)
		}
	})

	t.Run("tasks", func(t *testing.T) {
		c := s.NewTenant("Tasks").For(t)
		mine, other, deleted := c.NewApp(), c.NewApp(), c.NewApp()
		purge := c.Post(other.Path+"/msg/expunge-all-contents", nil).Expect(202).String("id")
		recovery := c.Post(mine.NewEndpoint("http://"+testkit.ReserveAddress(t)).Path+"/recover", JSON{"since": id.New().Time().AddDate(0, 0, -1)}).Expect(202).String("id")
		c.Delete(deleted.Path).Expect(204)
		db := s.DB()
		_, err := db.Exec(t.Context(), `UPDATE tasks SET status = 'finished', count = 7 WHERE id = $1`, mustParseID(t, id.Task, purge))
		require.NoError(t, err)

		for query, expected := range map[string][]string{
			"": {recovery, purge}, "order=ascending": {purge, recovery}, "status=finished": {purge}, "status=failed": {}, "task=endpoint.recover": {recovery},
		} {
			assert.Equal(t, expected, c.Get("/background-task?"+query).Expect(200).Strings("data.#.id"), query)
		}
		assert.JSONEq(t, `{"messagesPurged":7}`, c.Get("/background-task/"+purge).String("data"))
		assert.JSONEq(t, `{"messagesSent":0}`, c.Get("/background-task/"+recovery).String("data"))

		var erasure id.ID
		require.NoError(t, db.QueryRow(t.Context(), `SELECT id FROM tasks WHERE kind = 'application.erase'`).Scan(&erasure))
		c.Get("/background-task/" + id.Task.Format(erasure)).Expect(404)

		portal := newPortalClient(c, mine, JSON{})
		assert.Equal(t, []string{recovery}, portal.Get("/background-task").Expect(200).Strings("data.#.id"))
		portal.Get("/background-task/" + purge).Expect(404)
		assert.Empty(t, s.For(t).Get("/background-task").Expect(200).Strings("data"))
	})
}
