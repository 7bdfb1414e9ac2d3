package deploy_test

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/surehook/surehook/internal/cli/reconcile"
	"github.com/surehook/surehook/internal/cli/relay"
	"github.com/surehook/surehook/internal/test/apptest"
	"github.com/surehook/surehook/internal/test/testkit"
)

// startRelay returns the address of a relay's metrics.
func startRelay(t *testing.T, s *apptest.Surehook) string {
	options := relay.Options{
		DatabaseURL: testkit.NewDatabase(t), Table: "surehook_outbox", CreateTable: true, API: s.SDK(),
		Poll: time.Second, Lease: 5 * time.Second, Listen: testkit.ReserveAddress(t), Log: slog.New(slog.DiscardHandler),
	}
	var running sync.WaitGroup
	ctx, stop := context.WithCancel(context.Background())
	running.Go(func() { assert.NoError(t, relay.Run(ctx, options)) })
	t.Cleanup(func() { stop(); running.Wait() })
	return options.Listen
}

// serveReconciliation serves a reconciliation's metrics file, as the node exporter would.
func serveReconciliation(t *testing.T) string {
	dir := t.TempDir()
	require.NoError(t, new(reconcile.Report).WriteMetrics(filepath.Join(dir, "metrics")))
	exporter := httptest.NewServer(http.FileServer(http.Dir(dir)))
	t.Cleanup(exporter.Close)
	return exporter.Listener.Addr().String()
}

type prometheus struct{ url string }

func startPrometheus(t *testing.T, targets ...string) prometheus {
	dir, address := t.TempDir(), testkit.ReserveAddress(t)
	config := fmt.Sprintf("scrape_configs: [{job_name: surehook, scrape_interval: 500ms, static_configs: [{targets: ['%s']}]}]", strings.Join(targets, "', '"))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "config.yml"), []byte(config), 0o600))
	testkit.StartProcess(t, findExecutable(t, "prometheus"), []string{
		"--config.file", filepath.Join(dir, "config.yml"), "--storage.tsdb.path", filepath.Join(dir, "data"), "--web.listen-address", address,
	}, nil).WaitOutput("Server is ready to receive web requests")
	return prometheus{"http://" + address}
}

// querySeries returns the labels of the query's series whose value is not NaN.
func (p prometheus) querySeries(t *testing.T, query string) []gjson.Result {
	response, err := http.PostForm(p.url+"/api/v1/query", url.Values{"query": {query}})
	require.NoError(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	require.Equal(t, http.StatusOK, response.StatusCode, "%s: %s", query, body)
	return gjson.GetBytes(body, `data.result.#(value.1!="NaN")#.metric`).Array()
}

func TestDashboardAndAlertQueriesMatchExportedMetrics(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t, apptest.WithMetrics, apptest.RetrySchedule())
	app := s.NewApp()
	app.NewEndpoint(testkit.NewReceiver(t, nil).URL)
	app.NewEndpoint(testkit.NewReceiver(t, testkit.RespondWith(400)).URL)
	metrics, err := url.Parse(s.Server.MetricsURL)
	require.NoError(t, err)
	server := startPrometheus(t, metrics.Host, startRelay(t, s), serveReconciliation(t))
	waitForSeries := func(query string) (series []gjson.Result) {
		testkit.WaitUntil(t, "a result for "+query, func() bool {
			series = server.querySeries(t, query)
			if len(series) == 0 {
				app.Send() // a rate or a quantile needs traffic between scrapes
			}
			return len(series) > 0
		})
		return series
	}

	dashboard := readFile(t, "grafana/dashboard.json")
	require.True(t, gjson.Valid(dashboard))
	queries := gjson.Get(dashboard, "panels.#.targets|@flatten").Array()
	require.Len(t, queries, strings.Count(dashboard, `"expr"`))
	variables, legendLabel := strings.NewReplacer("$job", "surehook", "$__rate_interval", "1m"), regexp.MustCompile(`\{\{(\w+)\}\}`)
	for _, query := range queries {
		series := waitForSeries(variables.Replace(query.Get("expr").String()))
		for _, label := range legendLabel.FindAllStringSubmatch(query.Get("legendFormat").String(), -1) {
			assert.True(t, series[0].Get(label[1]).Exists(), "the legend of %s", query.Raw)
		}
	}

	selector := regexp.MustCompile(`surehook_\w+(\{.*?\})?`)
	for _, alert := range loadAlerts(t) {
		selectors := selector.FindAllString(alert.Expr, -1)
		assert.NotEmpty(t, selectors, alert.Alert)
		for _, query := range selectors {
			waitForSeries(query)
		}
	}

	manual := readFile(t, "../docs/monitoring.md")
	var names []string
	for _, series := range waitForSeries(`{__name__=~"surehook_.*"}`) {
		names = append(names, regexp.MustCompile(`_(bucket|sum|count)$`).ReplaceAllString(series.Get("__name__").String(), ""))
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		assert.Contains(t, manual, "`"+name+"`")
	}
}
