package deploy_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v4"

	"github.com/surehook/surehook/internal/test/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }

// findExecutable looks in bin/, where scripts/install.sh unpacks Prometheus, and then on PATH.
func findExecutable(t *testing.T, name string) string {
	path, err := exec.LookPath("../bin/" + name)
	if err != nil {
		path, err = exec.LookPath(name)
	}
	require.NoError(t, err, "scripts/install.sh test installs it")
	return path
}

func readFile(t *testing.T, path string) string {
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(content)
}

type alert struct {
	Alert, Expr string
	Annotations struct{ Runbook string }
}

func loadAlerts(t *testing.T) (all []alert) {
	var file struct{ Groups []struct{ Rules []alert } }
	require.NoError(t, yaml.Unmarshal([]byte(readFile(t, "prometheus/alerts.yml")), &file))
	for _, group := range file.Groups {
		all = append(all, group.Rules...)
	}
	require.NotEmpty(t, all)
	return all
}

func TestAlertsFireWhenTheyShouldAndEachHasARunbook(t *testing.T) {
	t.Parallel()
	output, err := exec.Command(findExecutable(t, "promtool"), "test", "rules", "prometheus/alerts_test.yml").CombinedOutput()
	assert.NoError(t, err, "%s", output)

	cases, runbook := readFile(t, "prometheus/alerts_test.yml"), readFile(t, "../docs/runbook.md")
	for _, alert := range loadAlerts(t) {
		assert.Regexp(t, "alertname: "+alert.Alert+`\s+exp_alerts:`, cases, "a case in which it fires")
		assert.Contains(t, cases, "alertname: "+alert.Alert+" }", "a case in which it is silent")
		assert.Contains(t, runbook, "\n## "+alert.Alert+"\n")
		assert.Equal(t, "docs/runbook.md#"+strings.ToLower(alert.Alert), alert.Annotations.Runbook)
	}
}
