package e2e_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/test/testkit"
)

const day = 24 * time.Hour

// startWithClock starts a role whose wall clock is wrong by offset.
func (c *cluster) startWithClock(role string, offset time.Duration) (*node, *testkit.WallClock) {
	clock := testkit.NewWallClock(c.t, offset)
	n := &node{role: role, address: testkit.ReserveAddress(c.t)}
	args := []string{role, "--listen", n.address, "--metrics-listen", testkit.ReserveAddress(c.t)}
	n.Process = testkit.StartProcess(c.t, clock.Binary, args, append([]string{clock.Env}, c.env...))
	// The log has the wall clock's time, which shows that the offset applies.
	startedAt, err := time.Parse(time.RFC3339, gjson.Get(n.WaitOutput(`"started"`), "time").String())
	require.NoError(c.t, err)
	require.WithinDuration(c.t, time.Now().Add(offset), startedAt, testkit.Timeout)
	return n, clock
}

func TestLongRunWorkerDeliversAfterItsClockIsCorrected(t *testing.T) {
	t.Parallel()
	c := newCluster(t, testkit.NewDatabase(t))
	receiver := testkit.NewReceiver(t, nil)
	app := c.newClient(c.start("api")).NewApp()
	endpoint := app.NewEndpoint(receiver.URL)
	_, clock := c.startWithClock("worker", -time.Hour)

	time.Sleep(time.Second)
	clock.SetOffset(0)
	app.Send()
	require.NoError(t, receiver.Wait(t, 1)[0].Verify(endpoint.Secret))

	clock.SetOffset(-time.Hour)
	app.Send()
	require.NoError(t, receiver.Wait(t, 2)[1].Verify(endpoint.Secret), "webhook-timestamp must be Postgres's time")
}

func TestLongRunExpungeWithAFastClockKeepsLaterMessages(t *testing.T) {
	t.Parallel()
	c := newCluster(t, testkit.NewDatabase(t))
	fastNode, _ := c.startWithClock("api", 5*time.Second)
	fast, client := c.newClient(fastNode), c.newClient(c.start("serve"))
	app := client.NewApp()
	endpoint := app.NewEndpoint(testkit.NewReceiver(t, nil).URL)

	before := fast.Post(app.Path+"/msg", JSON{"eventType": "a.b", "payload": JSON{"n": 1}}).Expect(http.StatusAccepted).String("id")
	endpoint.WaitStatus(before, "success")
	task := fast.Post(app.Path+"/msg/expunge-all-contents", nil)
	var after []string
	for range 30 {
		after = append(after, app.Send())
	}
	client.WaitTask(task)

	assert.False(t, client.Get(app.Path+"/msg/"+before).Get("payload.n").Exists())
	for _, message := range after {
		require.Equal(t, 42, client.Get(app.Path+"/msg/"+message).Int("payload.amount"))
		endpoint.WaitStatus(message, "success")
	}
}

func TestLongRunSendsSucceedDuringAndAfterAClockJump(t *testing.T) {
	t.Parallel()
	c := newCluster(t, testkit.NewDatabase(t))
	server, clock := c.startWithClock("serve", 0)
	app := c.newClient(server).NewApp()
	endpoint := app.NewEndpoint(testkit.NewReceiver(t, nil).URL)

	for _, offset := range []time.Duration{7 * day, 0, -7 * day, 0} {
		clock.SetOffset(offset)
		message := app.Send()
		parsed, _ := id.Message.Parse(message)
		assert.WithinDuration(t, time.Now(), parsed.Time(), testkit.Timeout, "offset %s", offset)
		endpoint.WaitStatus(message, "success")
		time.Sleep(400 * time.Millisecond)
	}
}

func TestLongRunWorkerWithAFutureClockKeepsHistory(t *testing.T) {
	t.Parallel()
	c := newCluster(t, testkit.NewDatabase(t), "SUREHOOK_RETENTION_DAYS=90")
	client := c.newClient(c.start("api"))
	app := client.NewApp()
	endpoint := app.NewEndpoint(testkit.NewReceiver(t, nil).URL)
	message := app.Send(JSON{"eventId": "first"})

	c.startWithClock("worker", 120*day)
	endpoint.WaitStatus(message, "success")
	// Every retention job runs within ten seconds of the start.
	time.Sleep(15 * time.Second)

	assert.Equal(t, 42, client.Get(app.Path+"/msg/first").Expect(http.StatusOK).Int("payload.amount"))
	assert.Len(t, client.Get(app.Path+"/attempt/msg/"+message).Expect(http.StatusOK).Strings("data.#.id"), 1)
	assert.False(t, queryValue[bool](c, `SELECT max(starts_at) > now() + interval '30 days' FROM partitions`))
}
