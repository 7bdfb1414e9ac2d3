package tail_test

import (
	"context"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/cli/tail"
	"github.com/surehook/surehook/internal/test/apptest"
	"github.com/surehook/surehook/internal/test/clitest"
	"github.com/surehook/surehook/internal/test/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }

func TestTail(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t, apptest.RetrySchedule())
	api := s.SDK()

	t.Run("messages", func(t *testing.T) {
		app := s.For(t).NewApp()
		ids := app.SendMany(260, nil)
		odd := s.Post(app.Path+"/msg", "{\"eventType\": \"odd\", \"payload\": {\"a\":\n\"\u009b2J<\"}}").Expect(202).String("id")
		runTail := func(asJSON bool, command tail.Command) *clitest.Output {
			console, out, _ := clitest.NewConsole(asJSON)
			command.App = app.ID
			require.NoError(t, command.Run(t.Context(), api, console))
			return out
		}
		assert.Equal(t, []string{ids[258], ids[259], odd}, runTail(true, tail.Command{Last: 3}).GetField("id"))
		assert.Equal(t, append(ids, odd), runTail(true, tail.Command{Since: time.Now().Add(-time.Hour)}).GetField("id"))
		only := tail.Command{Last: 10, EventTypes: []string{"odd"}, Content: true}
		assert.Equal(t, []string{"\u009b2J<"}, runTail(true, only).GetField("payload.a"))
		assert.Regexp(t, `^[-0-9]+ [:.0-9]+  `+odd+`  odd  \{"a":"\\u009b2J<"\}\n$`, runTail(false, only).String())

		console, _, _ := clitest.NewConsole(false)
		assert.ErrorContains(t, tail.Command{App: "nobody", Last: 1, Follow: true}.Run(t.Context(), api, console), "HTTP 404")
	})

	t.Run("an attempt that ends after a later one", func(t *testing.T) {
		release := make(chan struct{})
		receiver := testkit.NewReceiver(t, testkit.BlockUntil(release))
		app := s.For(t).NewApp()
		endpoint := app.NewEndpoint(receiver.URL)
		console, out, _ := clitest.NewConsole(false)
		ctx, interrupt := context.WithCancel(t.Context())
		done := make(chan error)
		go func() {
			done <- tail.Command{App: app.ID, Endpoint: endpoint.ID, Last: 10, Content: true, Follow: true}.Run(ctx, api, console)
		}()

		slow := app.Send()
		receiver.Wait(t, 1)
		receiver.Respond(func(query http.ResponseWriter, _ *http.Request) { http.Error(query, "no\x1b[2J\nforged", 500) })
		out.WaitFor(t, app.Send())
		close(release)
		out.WaitFor(t, slow)
		interrupt()
		require.NoError(t, <-done)

		lines := strings.Split(strings.TrimSpace(out.String()), "\n")
		require.Len(t, lines, 2)
		assert.Regexp(t, `fail     500 .* invoice.paid .*no\\u001b\[2J\\nforged`, lines[0])
		assert.Regexp(t, `success  200 .* `+slow, lines[1])
	})
}
