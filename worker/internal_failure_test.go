package worker_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/surehook/surehook/internal/app"
	"github.com/surehook/surehook/internal/test/apptest"
	"github.com/surehook/surehook/internal/test/testkit"
)

func withEgressProxy(proxyURL string) apptest.Option {
	return func(o *app.Options) { o.Settings.EgressProxy = proxyURL }
}

func TestProxyDenialIsAFailureOfTheEndpoint(t *testing.T) {
	t.Parallel()
	proxy := testkit.NewReceiver(t, testkit.RespondWith(http.StatusProxyAuthRequired))
	s := apptest.Start(t, withEgressProxy(proxy.URL))
	app := s.NewApp()
	endpoint, message := app.NewEndpoint(testkit.NewReceiver(t, nil).URL), app.Send()
	assert.Equal(t, "exhausted", endpoint.WaitStatus(message, "fail").String("reason"))
	assert.Equal(t, "blocked", s.Get(app.Path+"/attempt/msg/"+message).Expect(200).String("data.0.failure"))
}

func TestInternalFailuresEnd(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct{ overdue, age, expectedStatus string }{
		"recent":                {"0", "0", "pending"},
		"overdue":               {"61 min", "61 min", "sending"},
		"past its retry window": {"61 min", "6 hours", "fail"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := apptest.Start(t, apptest.APIOnly, apptest.RetrySchedule(5*time.Hour), withEgressProxy("http://"+testkit.ReserveAddress(t)))
			rows, app := s.NewInspector(s.Client), s.NewApp()
			endpoint := app.NewEndpoint(testkit.NewReceiver(t, nil).URL, JSON{"paused": true})
			message := app.Send()
			s.Patch(endpoint.Path, JSON{"paused": false}).Expect(200)
			rows.MustExec(`UPDATE pending SET due_at = now() - $1::text::interval, started_at = now() - $2::text::interval`, test.overdue, test.age)

			worker := s.Join(apptest.BothRoles, apptest.WithMetrics)
			testkit.WaitUntil(t, "a recorded attempt", func() bool { return rows.Count(`attempts`) > 0 })
			assert.Equal(t, test.expectedStatus, endpoint.Delivery(message).String("statusText"))
			assert.Positive(t, worker.Metrics()[`surehook_attempts_total{outcome="internal"}`])
			assert.Zero(t, rows.Count(`endpoints WHERE failing_since IS NOT NULL`))
		})
	}
}
