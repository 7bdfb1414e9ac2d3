package apptest

import (
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/app"
	"github.com/surehook/surehook/internal/test/testkit"
)

// WithMetrics opens the metrics listener.
func WithMetrics(o *app.Options) { o.Settings.MetricsListen = "127.0.0.1:0" }

// Metrics scrapes the server.
func (s *Surehook) Metrics() map[string]float64 {
	s.t.Helper()
	return Scrape(s.t, s.Server.MetricsURL)
}

// Scrape reads metrics. A series is named as in the text format: name{label="value"}, labels in order.
func Scrape(t testing.TB, url string) map[string]float64 {
	t.Helper()
	response, err := http.Get(url)
	require.NoError(t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	require.Equal(t, http.StatusOK, response.StatusCode, "%s", text)

	values := map[string]float64{}
	for line := range strings.Lines(string(text)) {
		if space := strings.LastIndexByte(line, ' '); !strings.HasPrefix(line, "#") {
			values[line[:space]], err = strconv.ParseFloat(strings.TrimSpace(line[space:]), 64)
			require.NoError(t, err)
		}
	}
	return values
}

// WaitMetric waits until a series exists and has this value.
func (s *Surehook) WaitMetric(series string, expected float64) {
	s.t.Helper()
	testkit.WaitUntil(s.t, fmt.Sprint(series, " to be ", expected), func() bool {
		value, exists := s.Metrics()[series]
		return exists && value == expected
	})
}
