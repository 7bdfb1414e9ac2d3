package bench

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/test/testkit"
)

func newSurehookOptions(t *testing.T) CommonOptions {
	setup := newSmallOptions(t).CommonOptions
	// Postgres may run as another user, who cannot enter the test's own directory.
	setup.Binary, setup.Dir, setup.HTTPS = testkit.BuildBinary(t), "", true
	setup.Env, setup.PostgresSettings = []string{"SUREHOOK_RETENTION_DAYS=5"}, []string{"fsync=off"}
	return setup
}

func TestSourcesDeliverOverHTTPS(t *testing.T) {
	t.Parallel()
	var report strings.Builder
	require.NoError(t, Run(t.Context(), Options{CommonOptions: newSurehookOptions(t), Scenarios: []string{"ingest"}, Messages: 40, Rounds: 1}, &report, t.Output()))
	assert.Regexp(t, `baseline .* 0 +0 +0 +3 +0\n +surehook .* 0 +0 +0 +3 +\d+\n`, report.String())
}

func TestLongRunSurehookReadsAndDeliversSeededData(t *testing.T) {
	t.Parallel()
	const shortDuration = 100 * time.Millisecond
	options := LargeOptions{
		CommonOptions: newSurehookOptions(t), Phases: []string{"load-empty", "reads", "pages", "recover", "drain", "snapshot"}, RepeatCount: 1, RequestTimeout: time.Minute,
		IdleDuration: shortDuration, LoadDuration: shortDuration, SustainDuration: shortDuration, SnapshotDuration: shortDuration, ReportInterval: shortDuration, DrainDuration: time.Minute,
	}
	options.Scale = 0.0002
	var report strings.Builder
	require.NoError(t, RunLarge(t.Context(), options, &report, t.Output()), &report)
	for _, line := range []string{
		`200 are pending: 180 paused, 20 waiting for a retry`,
		` 1 items +/api/v1/app/{large}/msg\?tag=rare\n`,
		` 20 items +/api/v1/dead-letter\n`,
		`count 400 +POST /api/v1/app/{busy-app}/endpoint/{busy}/bulk-replay/count`,
		`recover: .*\n.* \(20 in `,
		` 0 of 200 are left`,
		`total\n  so far: 0 missing, 0 duplicate, 0 invalid, [1-9]\d* verified`,
	} {
		assert.Regexp(t, line, report.String())
	}
}

func TestPhasesRunInOrderWithTheirDependencies(t *testing.T) {
	t.Parallel()
	for requested, expected := range map[string]string{"sustain idle": "idle sustain", "drain load-empty": "load-empty seed drain", "": strings.Join(ListPhaseNames(), " ")} {
		selected, err := selectPhases(strings.Fields(requested))
		require.NoError(t, err)
		var names []string
		for _, p := range selected {
			names = append(names, p.name)
		}
		assert.Equal(t, expected, strings.Join(names, " "))
	}
	_, err := selectPhases([]string{"fast"})
	assert.ErrorContains(t, err, `unknown phase "fast"`)
}
