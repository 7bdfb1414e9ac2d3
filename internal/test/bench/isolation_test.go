package bench

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestLongRunIsolationScenariosApplyTheirLoad(t *testing.T) {
	t.Parallel()
	expectedLines := map[string][]string{
		"rejected-sends": {`archived type: \d+ × HTTP 422`, `full backlog: .*HTTP 429`, `read-only precheck: \d+ × HTTP 200`, `endpoint edit: \d+ × HTTP 200`},
		"schema-edits":   {`edit, then send: \d+ × HTTP 202`},
		"recoveries":     {`recover: \d+ × HTTP 202`, `recovery: 5 of 5 delivered`},
		"fanout-12":      {`send: \d+ × HTTP 202`},
		"fanout-100":     {`send: \d+ × HTTP 202`},
		"scheduled":      {`receiver: [1-9]\d* requests`},
		"verify":         {`verify: \d+ × HTTP 200`, `receiver: [1-9]\d* requests`},
	}
	for _, s := range listIsolationScenarios() {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			options := Options{CommonOptions: newSurehookOptions(t), Scenarios: []string{s.name}, Messages: 40, Rounds: 1}
			options.HTTPS = false
			var report strings.Builder
			require.NoError(t, Run(t.Context(), options, &report, t.Output()), &report)
			assert.Regexp(t, `bystander: 40 delivered, p50 .* 0 missing, 0 duplicate, 0 invalid\n +server: peak resident memory [1-9]`, report.String())
			require.NotEmpty(t, expectedLines[s.name])
			for _, line := range expectedLines[s.name] {
				assert.Regexp(t, line, report.String())
			}
		})
	}
}
