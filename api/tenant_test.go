package api_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/app"
	"github.com/surehook/surehook/internal/test/apptest"
	"github.com/surehook/surehook/internal/test/testkit"
)

func TestSettings(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t, apptest.RetrySchedule(time.Hour))
	const defaults = `{"retrySchedule":[3600],"requestTimeoutSeconds":15,"retentionDays":3,"svixHeaders":false,"validatePayloads":false}`

	t.Run("absent keeps a setting and null restores the operator's default", func(t *testing.T) {
		tenant := s.NewTenant("Own").For(t)
		assert.JSONEq(t, defaults, string(tenant.Get("/settings").Expect(200).Body))

		const own = `{"retrySchedule":[1,604800],"requestTimeoutSeconds":60,"retentionDays":2,"svixHeaders":true,"validatePayloads":true}`
		assert.JSONEq(t, own, string(tenant.Patch("/settings", own).Expect(200).Body))
		assert.JSONEq(t, own, string(tenant.Patch("/settings", JSON{}).Expect(200).Body))
		assert.JSONEq(t, own, string(tenant.Get("/settings").Body))
		assert.JSONEq(t, defaults, string(s.For(t).Get("/settings").Body))

		const nulls = `{"retrySchedule":null,"requestTimeoutSeconds":null,"retentionDays":null,"svixHeaders":null,"validatePayloads":null}`
		assert.JSONEq(t, defaults, string(tenant.Patch("/settings", nulls).Expect(200).Body))
	})

	t.Run("invalid input reports its field", func(t *testing.T) {
		for field, values := range map[string][]any{
			"retrySchedule":         {[]int{0}, []int{604801}, []int{1<<55 + 1}, slices.Repeat([]int{1}, 51)},
			"requestTimeoutSeconds": {0, -1, 61},
			"retentionDays":         {0, 4},
		} {
			for _, value := range values {
				s.For(t).Patch("/settings", JSON{field: value}).ExpectInvalid("body." + field)
			}
		}
		assert.JSONEq(t, defaults, string(s.For(t).Get("/settings").Body))
	})

	t.Run("a change reaches the next delivery", func(t *testing.T) {
		tenant, receiver := s.NewTenant("Changing").For(t), testkit.NewReceiver(t, testkit.RespondWith(500))
		app := tenant.NewApp()
		endpoint := app.NewEndpoint(receiver.URL)
		endpoint.WaitStatus(app.Send(), "sending")

		changed := tenant.Patch("/settings", JSON{"retrySchedule": []int{}, "svixHeaders": true}).Expect(200)
		assert.Equal(t, "[]", changed.Get("retrySchedule").Raw)
		message := app.Send()
		endpoint.WaitStatus(message, "fail")
		requests := receiver.Wait(t, 2)
		assert.Empty(t, requests[0].Header.Get("svix-id"))
		assert.Equal(t, message, requests[1].Header.Get("svix-id"))
	})

	t.Run("the operator's shorter retention wins and blocks no change", func(t *testing.T) {
		tenant := s.NewTenant("Long").For(t)
		tenant.Patch("/settings", JSON{"retentionDays": 3}).Expect(200)
		stricter := s.Join(apptest.APIOnly, func(o *app.Options) { o.Settings.RetentionDays = 2 }).For(t).As(tenant.Token)
		assert.Equal(t, 2, stricter.Patch("/settings", JSON{"svixHeaders": true}).Expect(200).Int("retentionDays"))
	})
}

func TestUsage(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t)

	t.Run("messages and attempts are counted", func(t *testing.T) {
		tenant := s.NewTenant("Busy").For(t)
		assert.JSONEq(t, `{"data":[]}`, string(tenant.Get("/usage").Expect(200).Body))
		app := tenant.NewApp()
		endpoint := app.NewEndpoint(testkit.NewReceiver(t, testkit.FailFirst(1)).URL)
		endpoint.WaitStatus(app.Send(), "success")
		tenant.NewApp().Send()

		var messages, attempts int64
		for _, day := range tenant.Get("/usage").Expect(200).Get("data").Array() { // two, if midnight has passed
			messages += day.Get("messages").Int()
			attempts += day.Get("attempts").Int()
		}
		assert.Equal(t, []int64{2, 2}, []int64{messages, attempts})
		assert.Zero(t, s.For(t).Get("/usage").Int("data.#"))
	})

	t.Run("days are whole and in UTC", func(t *testing.T) {
		tenant := s.NewTenant("Old").For(t)
		start := time.Now().UTC().Truncate(24*time.Hour).AddDate(0, 0, -2)
		_, err := s.DB().Exec(t.Context(), `INSERT INTO tenant_hourly_stats
			SELECT $1, $2::timestamptz + n * interval '1 hour', 0, 0, 0, 0, 0, 2, 1, 0, 1 FROM generate_series(0, 29) n`, tenant.TenantID, start)
		require.NoError(t, err)
		at := func(hours int) string { return start.Add(time.Duration(hours) * time.Hour).Format(time.RFC3339) }

		both := tenant.Get("/usage?since=" + at(12) + "&until=" + at(25)).Expect(200)
		assert.Equal(t, []string{at(0)[:10], at(24)[:10]}, both.Strings("data.#.day"))
		assert.Equal(t, []string{"24", "6"}, both.Strings("data.#.messages"))
		assert.Equal(t, []string{"72", "18"}, both.Strings("data.#.attempts"))
		assert.Equal(t, []string{"24"}, tenant.Get("/usage?until="+at(24)).Strings("data.#.messages"))
		assert.Equal(t, []string{"6"}, tenant.Get("/usage?since="+at(24)).Strings("data.#.messages"))
		tenant.Get("/usage?since=" + at(2) + "&until=" + at(1)).ExpectInvalid("query.since")
	})
}
