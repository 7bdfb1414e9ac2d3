package replay_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/surehook/surehook/internal/test/apptest"
)

func TestCorruptPayloadFailsOnlyItsOwnDelivery(t *testing.T) {
	t.Parallel()
	s := startServer(t, apptest.APIOnly)
	f := newFixture(t, s)
	var intact, corrupt []string
	for _, size := range []int{100, 20_000} { // uncompressed and compressed
		fields := JSON{"payload": JSON{"text": strings.Repeat("x", size)}}
		for _, offset := range []string{"1", "octet_length(payload) / 2", "octet_length(payload) - 3"} {
			message := f.app.Send(fields)
			f.rows.MustExec(`UPDATE messages SET payload = overlay(payload PLACING 'ZZZZ' FROM `+offset+`) WHERE id = $1`, f.rows.StoredID(message))
			intact, corrupt = append(intact, f.app.Send(fields)), append(corrupt, message)
		}
	}

	list := f.Get(f.app.Path + "/msg").Expect(200)
	assert.ElementsMatch(t, corrupt, list.Strings("data.#(payload.corrupt==true)#.id"))
	assert.Len(t, list.Strings("data.#.payload.text"), len(intact))
	assert.True(t, f.Get(f.app.Path+"/msg/"+corrupt[0]).Expect(200).Get("payload.corrupt").Bool())
	f.Get(f.endpoint.Path + "/msg").Expect(200)
	assert.Contains(t, f.resend(corrupt[0]).Expect(400).String("detail"), "corrupt")

	worker := s.Join(apptest.BothRoles)
	worker.ExpectError("stored payload is corrupt")
	f.rows.WaitDrained(f.endpoint)
	assert.ElementsMatch(t, intact, f.listReceivedIDs())
	assert.ElementsMatch(t, corrupt, f.Get("/dead-letter").Expect(200).Strings(`data.#(reason=="payload_corrupt")#.msgId`))
	for _, message := range corrupt {
		assert.Contains(t, worker.Log(), message)
	}

	f.WaitTask(f.startReplay("bulk-replay", nil))
	f.rows.WaitDrained(f.endpoint)
	assert.ElementsMatch(t, intact, f.listReceivedIDs()[len(intact):])

	filtered := f.app.NewEndpoint(f.receiver.URL, JSON{"filter": "has(payload.text)"})
	f.WaitTask(f.Post(filtered.Path+"/replay-missing", addSince(nil)))
	f.rows.WaitDrained(filtered)
	assert.ElementsMatch(t, intact, f.listReceivedIDs()[2*len(intact):])
	assert.Equal(t, "payload_corrupt", filtered.Delivery(corrupt[0]).String("reason"))
}

func TestPayloadThatPostgresCannotReadFailsOnlyItsOwnDelivery(t *testing.T) {
	t.Parallel()
	s := startServer(t)
	s.ExpectError("stored payload is corrupt")
	f := newFixture(t, s)
	messages := f.sendWhileDisabled(4, func(i int) JSON { return JSON{"eventId": strconv.Itoa(i)} })
	// The worker's query gets, for eventId 2, the error that a damaged TOAST value raises.
	f.rows.MustExec(`
		CREATE FUNCTION read_payload(event_id text, payload bytea) RETURNS bytea STABLE LANGUAGE plpgsql AS $$
		BEGIN
			IF event_id = '2' AND current_query() LIKE '%trace_parent%' THEN RAISE data_corrupted; END IF;
			RETURN payload;
		END $$;
		ALTER TABLE messages RENAME TO stored_messages;
		CREATE VIEW messages AS SELECT app_id, id, test, event_type, event_id, content_type, ordering_key, trace_parent, channels, tags,
			deliver_at, expires_at, uncompressed_size, payload_checksum, read_payload(event_id, payload) AS payload FROM stored_messages`)

	f.WaitTask(f.startReplay("recover", nil))
	f.rows.WaitDrained(f.endpoint)
	assert.ElementsMatch(t, []string{messages[0], messages[1], messages[3]}, f.listReceivedIDs())
	assert.Equal(t, 1, f.rows.Count(`outcomes WHERE reason = 'payload_corrupt'`))
}
