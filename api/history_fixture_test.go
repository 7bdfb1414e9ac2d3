package api_test

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/store/counters"
	"github.com/surehook/surehook/internal/test/apptest"
	"github.com/surehook/surehook/internal/test/testkit"
)

// historyFixture is days of history inserted directly into the database: enough to span several partitions, and to make
// a selective search use all its indexes. No worker runs, so it does not change.
type historyFixture struct {
	*apptest.Surehook
	app                  apptest.App
	busy, quiet, deleted apptest.Endpoint
	retrying             apptest.Endpoint
	start                time.Time
	messages             []*fixtureMessage
	deliveries           []fixtureDelivery
	attempts             []fixtureAttempt
}

type fixtureMessage struct {
	id             id.ID
	eventType      string
	channels, tags []string
}

type fixtureDelivery struct {
	message  *fixtureMessage
	endpoint id.ID
	status   model.Status
}

type fixtureAttempt struct {
	fixtureDelivery
	id   id.ID
	code int
}

const (
	fixtureMessageCount = 6000
	fixtureDuration     = 60 * time.Hour
)

func mustParseID(t testing.TB, prefix id.Prefix, text string) id.ID {
	parsed, ok := prefix.Parse(text)
	require.True(t, ok, "%s is not an id", text)
	return parsed
}

// pickSkewed usually returns the first choice, and each later one a tenth as often as its predecessor.
func pickSkewed[T any](random *rand.Rand, choices ...T) T {
	for len(choices) > 1 && random.IntN(10) == 0 {
		choices = choices[1:]
	}
	return choices[0]
}

func newHistoryFixture(t *testing.T) *historyFixture {
	a := &historyFixture{Surehook: apptest.Start(t, apptest.APIOnly), start: time.Now().Add(-fixtureDuration - 3*time.Hour)}
	a.app = a.NewApp()
	unreachableURL := "http://" + testkit.ReserveAddress(t)
	a.busy, a.quiet, a.deleted = a.app.NewEndpoint(unreachableURL), a.app.NewEndpoint(unreachableURL), a.app.NewEndpoint(unreachableURL)
	a.retrying = a.app.NewEndpoint(unreachableURL)
	retrying := mustParseID(t, id.Endpoint, a.retrying.ID)
	a.Delete(a.deleted.Path).Expect(204)
	busy, quiet, deleted := mustParseID(t, id.Endpoint, a.busy.ID), mustParseID(t, id.Endpoint, a.quiet.ID), mustParseID(t, id.Endpoint, a.deleted.ID)

	random := rand.New(rand.NewPCG(1, 2))
	deliver := func(message *fixtureMessage, endpoint id.ID, status model.Status) {
		delivery := fixtureDelivery{message, endpoint, status}
		a.deliveries = append(a.deliveries, delivery)
		if status != model.StatusPending && (endpoint == busy || endpoint == quiet) {
			start := message.id.Time().Add(time.Duration(random.Int64N(int64(2 * time.Hour))))
			a.attempts = append(a.attempts, fixtureAttempt{delivery, id.At(start), pickSkewed(random, 200, 503, 0, 404)})
		}
	}
	for i := range fixtureMessageCount {
		message := &fixtureMessage{
			id:        id.At(a.start.Add(fixtureDuration / fixtureMessageCount * time.Duration(i))),
			eventType: pickSkewed(random, "usual", "odd", "rare", "unique"),
			channels:  pickSkewed(random, []string{"eu"}, nil, []string{"eu", "us"}, []string{"asia"}),
			tags:      pickSkewed(random, nil, []string{"red"}, []string{"green"}, []string{"red", "blue"}),
		}
		// Half of the messages have the channel "day" and half the tag "night", but few have both.
		if i%2 == 0 && message.channels != nil {
			message.channels = append(message.channels, "day")
		}
		if i%2 == 1 || i%2500 == 0 {
			message.tags = append(message.tags, "night")
		}
		a.messages = append(a.messages, message)
		// The busy endpoint never gets odd messages, though both are common.
		if message.eventType != "odd" {
			deliver(message, busy, pickSkewed(random, model.StatusSucceeded, model.StatusFailed, model.StatusSending, model.StatusPending))
		}
		if random.IntN(20) == 0 {
			deliver(message, quiet, model.Status(random.IntN(5)))
		}
		if i == 10 || i == fixtureMessageCount-10 {
			deliver(message, retrying, model.StatusPending)
		} else {
			deliver(message, retrying, model.StatusSending)
		}
		if i > fixtureMessageCount/2 {
			deliver(message, deleted, model.StatusFailed)
		}
	}
	slices.SortFunc(a.attempts, func(x, y fixtureAttempt) int { return id.Compare(x.id, y.id) })
	a.insertRows(t)
	return a
}

func (a *historyFixture) insertRows(t *testing.T) {
	db, app := a.DB(), mustParseID(t, id.Application, a.app.ID)
	var messages, pending, outcomes, attempts [][]any
	for _, m := range a.messages {
		messages = append(messages, []any{app, m.id, false, m.eventType, m.channels, m.tags, []byte(`{}`)})
	}
	for _, d := range a.deliveries {
		switch later := time.Now().Add(time.Hour); d.status {
		case model.StatusPending:
			pending = append(pending, []any{d.endpoint, d.message.id, later, later, 2, model.ClassInitial, 0})
		case model.StatusSending:
			pending = append(pending, []any{d.endpoint, d.message.id, later, later, 2, model.ClassRetry, 1})
		default:
			reasons := map[model.Status]model.Reason{model.StatusFailed: model.ReasonExhausted, model.StatusCanceled: model.ReasonPayloadErased}
			outcomes = append(outcomes, []any{d.endpoint, d.message.id, a.TenantID, app, int(d.status), reasons[d.status]})
		}
	}
	for _, at := range a.attempts {
		failure := "status"
		if at.code == 200 {
			failure = ""
		}
		attempts = append(attempts, []any{at.message.id, at.id, at.endpoint, 5, at.code, at.code / 100, false, "http://127.0.0.1:9/", failure, "", []byte{}})
	}
	insert := func(table string, rows [][]any, columns ...string) {
		_, err := db.CopyFrom(t.Context(), pgx.Identifier{table}, columns, pgx.CopyFromRows(rows))
		require.NoError(t, err)
	}
	insert("messages", messages, "app_id", "id", "test", "event_type", "channels", "tags", "payload")
	insert("pending", pending, "endpoint_id", "message_id", "due_at", "started_at", "size", "queue_class", "attempts")
	insert("outcomes", outcomes, "endpoint_id", "message_id", "tenant_id", "app_id", "status", "reason")
	insert("attempts", attempts, "message_id", "id", "endpoint_id", "duration_ms", "status_code", "status_class", "manual", "url", "failure", "cause", "response")

	var deltas counters.DeltaBatch
	for _, d := range a.deliveries {
		deltas.AddDelivery(a.TenantID, d.endpoint, d.message.id, d.status)
	}
	for _, at := range a.attempts {
		attempt := model.Attempt{ID: at.id, Endpoint: at.endpoint}
		if at.code != 200 {
			attempt.Failure = "status"
		}
		deltas.AddAttempt(a.TenantID, &attempt)
	}
	batch := &pgx.Batch{}
	deltas.Queue(batch)
	require.NoError(t, db.SendBatch(t.Context(), batch).Close())
}
