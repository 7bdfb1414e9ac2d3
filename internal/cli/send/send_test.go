package send_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/cli/send"
	"github.com/surehook/surehook/internal/test/apptest"
	"github.com/surehook/surehook/internal/test/clitest"
	"github.com/surehook/surehook/internal/test/testkit"
	"github.com/surehook/surehook/sdk/client"
)

func TestMain(m *testing.M) { testkit.Main(m) }

func writeTempFile(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "messages.jsonl")
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func listStoredPayloads(t *testing.T, api *client.Client, app string) (payloads []string) {
	t.Helper()
	for message, err := range client.All(func(iterator *string) (*client.MessageList, error) {
		return api.ListMessages(t.Context(), app, &client.ListMessagesParams{Iterator: iterator, Limit: new(250), Order: new(client.OrderAscending)})
	}) {
		require.NoError(t, err)
		payloads = append(payloads, string(message.Payload))
	}
	return payloads
}

func buildNumberedLines(n int) (file string, payloads []string) {
	var text strings.Builder
	for i := range n {
		payloads = append(payloads, fmt.Sprintf(`{"n": %d}`, i))
		fmt.Fprintf(&text, `{"payload": %s}`+"\n", payloads[i])
	}
	return text.String(), payloads
}

func TestSend(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t)
	api := s.SDK()

	t.Run("one message, twice", func(t *testing.T) {
		app := s.For(t).NewApp()
		payload, err := send.ReadPayload("@" + writeTempFile(t, "\uFEFF{\"z\": 1.0,\n \"a\": 9007199254740993}\n"))
		require.NoError(t, err)
		console, out, _ := clitest.NewConsole(true)
		for range 2 {
			require.NoError(t, send.Message(t.Context(), api, console, app.ID, client.MessageIn{EventType: "a", EventID: new("one"), Payload: payload}))
		}
		assert.Equal(t, []string{"accepted", "repeated"}, out.GetField("outcome"))
		assert.Len(t, slices.Compact(out.GetField("id")), 1)
		assert.Equal(t, []string{"{\"z\": 1.0,\n \"a\": 9007199254740993}"}, listStoredPayloads(t, api, app.ID))

		_, err = send.ReadPayload("{id: 1}")
		assert.ErrorContains(t, err, "not one JSON value")
	})

	t.Run("more than a batch keeps its order and shows progress", func(t *testing.T) {
		app := s.For(t).NewApp()
		file, payloads := buildNumberedLines(1100)
		console, out, stderr := clitest.NewConsole(false)
		console.Interactive = true
		require.NoError(t, send.File(t.Context(), api, console, send.FileOptions{Path: writeTempFile(t, file), App: app.ID, EventType: "a", StateDirectory: t.TempDir()}))
		assert.Equal(t, payloads, listStoredPayloads(t, api, app.ID))
		assert.Empty(t, out.String())
		assert.Contains(t, stderr.String(), "/1100")
		assert.Contains(t, stderr.String(), "1100 accepted, 0 sent before, 0 refused.")
	})

	t.Run("invalid lines are reported and the others are sent", func(t *testing.T) {
		app := s.For(t).NewApp()
		lines := [][2]string{
			{`{"payload": 1}`, ""},
			{`{"payload": }`, "is not valid JSON at byte 13"},
			{"{\"payload\": 1}\r{\"payload\": 2}", "LF or CRLF"},
			{`{"payload": {`, "ends in the middle"},
			{`[{"payload": 1}]`, "is not a JSON object"},
			{`{"pay\u001b[2Jload": 1}`, `"pay\x1b[2Jload" is not a field`},
			{`{"payload": 1, "eventId": 7}`, "eventId cannot be a number"},
			{`{"payload": 1, "payloadRetentionHours": 3.0}`, "payloadRetentionHours must be a whole number"},
			{`{"payload": 1, "deliverAt": "01/02/2030"}`, "deliverAt must be a time with its zone"},
			{"{\"payload\": \"caf\xe9\"}", "is not UTF-8"},
			{`{"payload": 1, "app": "nobody"}`, "application"},
			{`{"eventType": "a"}`, "payload"},
			{`{"payload": 1, "payload": 2}`, `has the field "payload" twice`},
			{`{"payload": 1, "orderingKey": "\ud83d"}`, "half of a surrogate pair"},
			{`{"payload": "` + strings.Repeat("x", 1<<20) + `"}`, "at most 1048576"},
			{`{"payload": 2}`, ""},
			{`{"payload": "` + strings.Repeat("x", 4<<20) + `"}`, "is longer than 4 MiB; nothing from here on was read"},
		}
		file := "\n"
		for _, line := range lines {
			file += line[0] + "\r\n"
		}
		console, out, stderr := clitest.NewConsole(true)
		err := send.File(t.Context(), api, console, send.FileOptions{Path: writeTempFile(t, file), App: app.ID, EventType: "a", StateDirectory: t.TempDir()})
		require.ErrorContains(t, err, "15 of the lines were refused")
		lineErrors := out.GetField("error")
		require.Len(t, lineErrors, len(lines))
		for i, line := range lines {
			assert.Contains(t, lineErrors[i], line[1])
			assert.Equal(t, line[1] != "", strings.Contains(stderr.String(), fmt.Sprintf("line %d: %s\n", i+2, lineErrors[i])), "line %d", i+2)
		}
		assert.Equal(t, []string{"1", "2"}, listStoredPayloads(t, api, app.ID))
	})

	t.Run("a corrected file sends only what is new", func(t *testing.T) {
		app := s.For(t).NewApp()
		stateDirectory := t.TempDir()
		sendContent := func(content, run string) []string {
			console, out, _ := clitest.NewConsole(true)
			_ = send.File(t.Context(), api, console, send.FileOptions{Path: writeTempFile(t, content), App: app.ID, EventType: "a", Run: run, StateDirectory: stateDirectory})
			return out.GetField("outcome")
		}
		const same, own = `{"payload": 1}`, `{"payload": 3, "eventId": "own"}`
		assert.Equal(t, []string{"refused", "accepted", "accepted", "accepted"}, sendContent("oops\n"+same+"\n"+same+"\n"+own, ""))
		assert.Equal(t, []string{"repeated", "repeated", "accepted", "repeated"}, sendContent(same+"\r\n"+same+"\r\n"+`{"payload": 2}`+"\r\n"+own, ""))
		assert.Equal(t, []string{"accepted", "repeated"}, sendContent(same+"\n"+own, "tuesday"))
		assert.Equal(t, []string{"1", "1", "3", "2", "1"}, listStoredPayloads(t, api, app.ID))
	})

	t.Run("a pipe's lines are sent as they arrive", func(t *testing.T) {
		app, path := s.For(t).NewApp(), filepath.Join(t.TempDir(), "pipe")
		require.NoError(t, syscall.Mkfifo(path, 0o600))
		console, out, _ := clitest.NewConsole(true)
		done := make(chan error)
		go func() {
			done <- send.File(t.Context(), api, console, send.FileOptions{Path: path, App: app.ID, EventType: "a", StateDirectory: t.TempDir()})
		}()
		pipe, err := os.OpenFile(path, os.O_WRONLY, 0)
		require.NoError(t, err)
		_, err = pipe.WriteString(`{"payload": 1}` + "\n")
		require.NoError(t, err)
		out.WaitFor(t, "accepted")
		require.NoError(t, pipe.Close())
		assert.NoError(t, <-done)
	})

	t.Run("retries in order while the backlog is full", func(t *testing.T) {
		tenant := s.NewTenant("Limited").For(t)
		_, err := s.DB().Exec(t.Context(), `UPDATE tenants SET max_backlog = 3 WHERE id = $1`, tenant.TenantID)
		require.NoError(t, err)
		app := tenant.NewApp()
		app.NewEndpoint(testkit.NewReceiver(t, nil).URL)
		file, payloads := buildNumberedLines(5)
		console, _, stderr := clitest.NewConsole(false)
		require.NoError(t, send.File(t.Context(), tenant.SDK(), console, send.FileOptions{Path: writeTempFile(t, file), App: app.ID, EventType: "a", StateDirectory: t.TempDir()}))
		assert.Contains(t, stderr.String(), "line 4: waiting: this tenant's backlog")
		assert.Equal(t, payloads, listStoredPayloads(t, tenant.SDK(), app.ID))
	})

	t.Run("a rejected request reports the line number", func(t *testing.T) {
		console, _, _ := clitest.NewConsole(false)
		err := send.File(t.Context(), s.As("wrong").SDK(), console, send.FileOptions{Path: writeTempFile(t, `{"payload": 1}`), App: "a", EventType: "a", StateDirectory: t.TempDir()})
		assert.ErrorContains(t, err, "stopped at line 1: HTTP 401")
	})
}
