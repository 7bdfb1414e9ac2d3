package replay_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/cli"
	"github.com/surehook/surehook/internal/cli/replay"
	"github.com/surehook/surehook/internal/test/apptest"
	"github.com/surehook/surehook/internal/test/clitest"
	"github.com/surehook/surehook/internal/test/testkit"
	"github.com/surehook/surehook/sdk/client"
)

func TestMain(m *testing.M) { testkit.Main(m) }

func TestReplay(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t, apptest.RetrySchedule())
	app, receiver := s.NewApp(), testkit.NewReceiver(t, testkit.RespondWith(500))
	early := app.Send()
	endpoint := app.NewEndpoint(receiver.URL)
	failed := app.SendMany(3, func(i int) apptest.JSON { return apptest.JSON{"tags": []string{string(rune('a' + i))}} })
	endpoint.WaitStats("fail", 3)
	receiver.Respond(nil)

	period := client.ReplayIn{Since: time.Now().Add(-time.Hour)}
	run := func(dryRun bool, work func(replay.Command) error) string {
		console, out, _ := clitest.NewConsole(false)
		require.NoError(t, work(replay.Command{API: s.SDK(), Console: console, App: app.ID, Endpoint: endpoint.ID, DryRun: dryRun, Wait: true}))
		return out.String()
	}
	recoverAll := func(r replay.Command) error { return r.Recover(t.Context(), period) }
	resend := func(r replay.Command) error { return r.Resend(t.Context(), failed[:1]) }

	assert.Equal(t, "3 would be sent.\n", run(true, recoverAll))
	assert.Equal(t, "1 would be sent.\n", run(true, resend))
	assert.Equal(t, "3 queued for delivery.\n", run(false, recoverAll))
	endpoint.WaitStats("success", 3)
	assert.Equal(t, "Nothing to send.\n", run(false, recoverAll))

	assert.Equal(t, "1 queued for delivery.\n", run(false, func(r replay.Command) error { return r.SendMissing(t.Context(), period) }))
	assert.Equal(t, early, receiver.Wait(t, 7)[6].ID())

	assert.Regexp(t, `^\{"count":1,"queued":1,"task":"qtask_\w+","status":"finished"\}\n$`, run(false, func(r replay.Command) error {
		r.Console.JSON = true
		return r.ResendMatching(t.Context(), client.BulkReplayIn{Since: period.Since, Tag: new("b"), Status: cli.ParseStatus("success")})
	}))
	assert.Equal(t, failed[1], receiver.Wait(t, 8)[7].ID())

	run(false, func(r replay.Command) error {
		assert.ErrorContains(t, r.Resend(t.Context(), []string{failed[2], "typo"}), "typo: HTTP 404")
		return resend(r)
	})
	assert.Equal(t, failed[0], receiver.Wait(t, 9)[8].ID())
}

func TestReplayStartsWhenTruncatedCountIsZero(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t)
	app := s.NewApp()
	app.SendMany(1000, nil)
	app.Send(apptest.JSON{"eventType": "wanted"})
	endpoint := app.NewEndpoint(testkit.NewReceiver(t, nil).URL, apptest.JSON{"filter": `type == "wanted"`})
	for _, run := range []struct {
		dryRun       bool
		expectedText string
	}{{true, "At least 0 would be sent.\n"}, {false, "1 queued for delivery.\n"}} {
		console, out, _ := clitest.NewConsole(false)
		command := replay.Command{API: s.SDK(), Console: console, App: app.ID, Endpoint: endpoint.ID, DryRun: run.dryRun, Wait: true}
		require.NoError(t, command.SendMissing(t.Context(), client.ReplayIn{Since: time.Now().Add(-time.Hour)}))
		assert.Equal(t, run.expectedText, out.String())
	}
}
