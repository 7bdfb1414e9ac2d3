package api_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/surehook/surehook/internal/test/apptest"
)

func TestDeliveryReportPagesAreComplete(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t, apptest.APIOnly)
	rows := s.NewInspector(s.Client)
	first, deleted := s.NewApp(), s.NewApp()
	// More empty applications than one page scans.
	rows.MustExec(`INSERT INTO applications (id, tenant_id, kind, name)
		SELECT (left($1::uuid::text, 24) || lpad(n::text, 12, '0'))::uuid, $2, 'customer', 'Idle' FROM generate_series(1, 2500) n`,
		rows.StoredID(deleted.ID), s.TenantID)
	last := s.NewApp()
	endpoint := last.NewEndpoint("https://receiver.example/hook")

	everyOther := func(i int) JSON { return JSON{"eventType": []string{"a", "b"}[i%2]} }
	late := last.SendMany(4, everyOther)
	early := first.SendMany(3, everyOther)
	deleted.Send()
	s.Delete(deleted.Path).Expect(204)

	listAllIDs := func(path string) (ids []string) {
		for iterator, done := "", false; !done; {
			page := s.Get(path + "&iterator=" + iterator).Expect(200)
			ids = append(ids, page.Strings("data.#.msgId")...)
			iterator = page.String("iterator")
			done = page.Get("done").Bool()
		}
		return ids
	}
	for _, limit := range []string{"1", "3", "10000"} {
		assert.Equal(t, append(early, late...), listAllIDs("/ledger?limit="+limit))
		assert.Equal(t, []string{early[1], late[1], late[3]}, listAllIDs("/ledger?event_types=b&limit="+limit))
		assert.Equal(t, late, listAllIDs(last.Path+"/ledger?limit="+limit))
	}
	assert.JSONEq(t, `{"appId": "`+last.ID+`", "msgId": "`+late[0]+`", "succeeded": 0,
		"undelivered": [{"endpointId": "`+endpoint.ID+`", "statusText": "pending"}]}`, s.Get(last.Path+"/ledger").Get("data.0").Raw)

	s.Get("/ledger?limit=10001").ExpectInvalid("query.limit")
	s.Get("/ledger?iterator=" + s.Get("/app?limit=1").String("iterator")).ExpectInvalid("query.iterator")
}
