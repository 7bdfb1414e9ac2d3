package send_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/cli/send"
	"github.com/surehook/surehook/internal/test/apptest"
	"github.com/surehook/surehook/internal/test/clitest"
	"github.com/surehook/surehook/internal/test/testkit"
	"github.com/surehook/surehook/sdk/client"
)

// fileSender runs `send --file` for one application.
type fileSender struct {
	t                              *testing.T
	api                            *client.Client
	app                            string
	inputDirectory, stateDirectory string
}

// buildLines returns a line without an eventId for each space-separated payload.
func buildLines(payloads string) string {
	var text strings.Builder
	for payload := range strings.FieldsSeq(payloads) {
		fmt.Fprintf(&text, "{\"payload\": %s}\n", payload)
	}
	return text.String()
}

func (f *fileSender) writeFile(name, payloads string) string {
	path := filepath.Join(f.inputDirectory, name)
	require.NoError(f.t, os.WriteFile(path, []byte(buildLines(payloads)), 0o600))
	return path
}

func (f *fileSender) sendPath(path, run string) error {
	console, _, _ := clitest.NewConsole(false)
	return send.File(f.t.Context(), f.api, console, send.FileOptions{Path: path, App: f.app, EventType: "a", Run: run, StateDirectory: f.stateDirectory})
}

func (f *fileSender) sendFile(name, payloads string) error {
	return f.sendPath(f.writeFile(name, payloads), "")
}

// sendPipe writes firstPayloads to a pipe, and laterPayloads once the application has storedCount messages.
func (f *fileSender) sendPipe(firstPayloads string, storedCount int, laterPayloads string) error {
	path := filepath.Join(f.t.TempDir(), "pipe")
	require.NoError(f.t, syscall.Mkfifo(path, 0o600))
	done := make(chan error)
	go func() { done <- f.sendPath(path, "") }()
	pipe, err := os.OpenFile(path, os.O_WRONLY, 0)
	require.NoError(f.t, err)
	_, err = pipe.WriteString(buildLines(firstPayloads))
	require.NoError(f.t, err)
	testkit.WaitUntil(f.t, "the first lines to be stored", func() bool { return len(listStoredPayloads(f.t, f.api, f.app)) >= storedCount })
	_, err = pipe.WriteString(buildLines(laterPayloads))
	require.NoError(f.t, err)
	require.NoError(f.t, pipe.Close())
	return <-done
}

func (f *fileSender) assertStored(expected string) {
	f.t.Helper()
	assert.Equal(f.t, expected, strings.Join(listStoredPayloads(f.t, f.api, f.app), " "))
}

// newResponseDroppingClient returns a client whose requests reach the server, and whose responses are all 403.
func newResponseDroppingClient(t *testing.T, s *apptest.Surehook) *client.Client {
	target, err := url.Parse(s.URL)
	require.NoError(t, err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		proxy.ServeHTTP(httptest.NewRecorder(), r)
		w.WriteHeader(http.StatusForbidden)
		_, _ = io.WriteString(w, "{}")
	}))
	t.Cleanup(server.Close)
	api, err := client.New(server.URL, s.Token)
	require.NoError(t, err)
	return api
}

func TestSendFileRuns(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t)
	for name, test := range map[string]func(*testing.T, *fileSender){
		"a later file's repeated line is sent": func(t *testing.T, f *fileSender) {
			require.NoError(t, f.sendFile("events", "1 2"))
			require.NoError(t, f.sendFile("events", "1 2 3"))
			require.NoError(t, f.sendFile("tuesday", "1 2 3"))
			f.assertStored("1 2 1 2 3 1 2 3")
		},
		"an identical file is new only if it was written on a later day": func(t *testing.T, f *fileSender) {
			require.NoError(t, f.sendFile("events", "1"))
			path := f.writeFile("events", "1")
			require.NoError(t, f.sendPath(path, ""))
			f.assertStored("1")
			require.NoError(t, os.Chtimes(path, time.Time{}, time.Now().Add(48*time.Hour)))
			require.NoError(t, f.sendPath(path, ""))
			require.NoError(t, f.sendPath(path, ""))
			f.assertStored("1 1")
		},
		"a corrected file resumes its run": func(t *testing.T, f *fileSender) {
			require.Error(t, f.sendFile("events", "1 invalid 1 null"))
			require.Error(t, f.sendFile("events", "1 2 1 null"))
			require.NoError(t, f.sendFile("corrected", "1 2 1 3"))
			require.NoError(t, f.sendFile("corrected", "1 2 1 3"))
			require.NoError(t, f.sendFile("events", "1 2 1 3 4"))
			f.assertStored("1 1 2 3 1 2 1 3 4")
		},
		"a later file does not resume an unfinished run": func(t *testing.T, f *fileSender) {
			require.Error(t, f.sendFile("monday", "1 2 invalid"))
			require.NoError(t, f.sendFile("tuesday", "1 4"))
			require.NoError(t, f.sendFile("monday", "1 2 3"))
			f.assertStored("1 2 1 4 3")
		},
		"an ambiguous file is rejected": func(t *testing.T, f *fileSender) {
			require.Error(t, f.sendFile("events", "1 2 3 invalid"))
			err := f.sendFile("events", "1 2 4")
			require.ErrorContains(t, err, "2 of the 3 lines")
			f.assertStored("1 2 3")
			_, option, _ := strings.Cut(err.Error(), "--run ")
			require.NoError(t, f.sendPath(f.writeFile("events", "1 2 4"), strings.Fields(option)[0]))
			f.assertStored("1 2 3 4")
		},
		"a run resumes after a lost response": func(t *testing.T, f *fileSender) {
			interrupted := *f
			interrupted.api = newResponseDroppingClient(t, s)
			require.Error(t, interrupted.sendFile("events", "1 2 invalid"))
			otherMachine := *f
			otherMachine.stateDirectory = t.TempDir()
			require.Error(t, otherMachine.sendFile("events", "1 2 invalid"))
			require.NoError(t, f.sendFile("events", "1 2 3"))
			f.assertStored("1 2 3")
		},
		"a slow pipe resumes only an unfinished run": func(t *testing.T, f *fileSender) {
			require.Error(t, f.sendPipe("1", 1, "2 invalid"))
			require.NoError(t, f.sendPipe("1 2 3", 3, "4"))
			require.NoError(t, f.sendPipe("1", 5, "5"))
			f.assertStored("1 2 3 4 1 5")
		},
		"an unwritable state directory is reported before sending": func(t *testing.T, f *fileSender) {
			f.stateDirectory = filepath.Join(f.writeFile("file", ""), "state")
			require.ErrorContains(t, f.sendFile("events", "1"), "XDG_STATE_HOME")
			require.NoError(t, f.sendPath(f.writeFile("events", "2"), "named"))
			require.NoError(t, f.sendFile("events", `3,"eventId":"own"`))
			f.assertStored("2 3")
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, &fileSender{t: t, api: s.SDK(), app: s.For(t).NewApp().ID, inputDirectory: t.TempDir(), stateDirectory: t.TempDir()})
		})
	}
}
