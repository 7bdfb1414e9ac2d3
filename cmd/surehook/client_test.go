package main

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/surehook/surehook/internal/test/apptest"
	"github.com/surehook/surehook/internal/test/testkit"
)

func TestCommandsOverTheAPI(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t)
	endpoint := s.NewApp(apptest.JSON{"uid": "acme"}).NewEndpoint(testkit.NewReceiver(t, nil).URL, apptest.JSON{"uid": "main"})
	tryRun := func(input, args string, env ...string) (string, error) {
		command := exec.CommandContext(t.Context(), testkit.BuildBinary(t), strings.Fields(args)...)
		command.Env = append(append(os.Environ(), "SUREHOOK_URL="+s.URL, "SUREHOOK_API_KEY="+s.Token, "XDG_STATE_HOME="+t.TempDir()), env...)
		command.Stdin = strings.NewReader(input)
		output, err := command.CombinedOutput()
		return string(output), err
	}
	run := func(input, args string, env ...string) string {
		output, err := tryRun(input, args, env...)
		require.NoError(t, err, output)
		return output
	}

	sent := strings.TrimSpace(run("", `send acme invoice.paid {"n":1} --event-id one --tag a,b --channel eu --ordering-key k`))
	assert.Equal(t, []string{"one", `["a","b"]`, `["eu"]`, "k"}, s.Get("/app/acme/msg/"+sent).Strings("[eventId,tags,channels,orderingKey]"))
	assert.Contains(t, run(`{"payload": 2}`, "send acme user.created --file -"), "1 accepted")
	endpoint.WaitStats("success", 2)

	assert.Equal(t, sent, gjson.Get(run("", "tail acme main --no-follow --json --since 1h --tag a"), "msgId").String())
	assert.Equal(t, "1 would be sent.\n", run("", "replay bulk acme main --since 1h --event-type user.* --status success --status-code-class 200 --dry-run"))
	assert.Equal(t, "Nothing to send.\n", run("", "replay recover acme main --since yesterday"))
	assert.Equal(t, "Nothing to send.\n", run("", "replay missing acme main --since 2d --until 1d"))
	assert.Equal(t, "1 queued for delivery.\n", run("", "replay resend acme main one"))
	assert.Contains(t, run("", "import --standby --from "+s.URL+" --from-key "+s.Token, "SUREHOOK_API_KEY="+s.NewTenant("New").Token), "endpoint acme/main")

	assert.Regexp(t, `^surehook \S+\n$`, run("", "--version"))
	assert.Contains(t, run("", "completion bash"), "-C surehook")
	assert.ElementsMatch(t, []string{"resend", "recover"}, strings.Fields(run("", "", "COMP_LINE=surehook replay re")))

	for args, expectedError := range map[string]string{
		"send acme":                                   "or --file",
		"send --file - --event-id a":                  "can't be used together",
		"send acme a 1 --api-key=":                    "no API key",
		"tail acme --failed":                          "name an endpoint",
		"replay recover acme main --since 01/02/2030": "must be like",
		"replay resend acme main \x1b[2J":             `\u001b[2J`,
	} {
		output, err := tryRun("", args)
		assert.Error(t, err, args)
		assert.Contains(t, output, expectedError)
	}
}
