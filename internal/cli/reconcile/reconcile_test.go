package reconcile_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/surehook/surehook/internal/cli/reconcile"
	"github.com/surehook/surehook/internal/test/apptest"
	"github.com/surehook/surehook/internal/test/testkit"
	"github.com/surehook/surehook/sdk/client"
)

type JSON = apptest.JSON

func TestMain(m *testing.M) { testkit.Main(m) }

func TestReconcile(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t, apptest.RetrySchedule())
	for name, test := range map[string]func(*testing.T, *apptest.Client){
		"reports each kind of mismatch": reportsEachKind, "searches the margin": searchesMargin,
		"filters by application and type": filtersMessages, "detects spreadsheet corruption": detectsSpreadsheetCorruption, "resends": resendsFailedDeliveries, "reads many pages": readsManyPages,
		"blank ids": reportsBlankIDs, "only delivery canceled": reportsCanceledDelivery, "repeats": warnsOfRepeats,
		"a shared id needs a message for each row": reportsMissingMessageOfSharedID,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, s.NewTenant("Shop").For(t))
		})
	}
}

func tryReconcile(t *testing.T, tenant *apptest.Client, ids string, changes ...func(*reconcile.Options)) (*reconcile.Report, error) {
	api, err := client.New(tenant.URL, tenant.Token)
	require.NoError(t, err)
	options := reconcile.Options{API: api, EventID: "{{id}}", Since: "1h", Until: "now", Margin: time.Hour}
	for _, change := range changes {
		change(&options)
	}
	return reconcile.Run(t.Context(), options, strings.NewReader(strings.ReplaceAll(ids, " ", "\n")))
}

func runReconcile(t *testing.T, tenant *apptest.Client, ids string, changes ...func(*reconcile.Options)) *reconcile.Report {
	t.Helper()
	report, err := tryReconcile(t, tenant, ids, changes...)
	require.NoError(t, err)
	return report
}

// formatMismatches lists the ids that were never accepted, not delivered and unknown.
func formatMismatches(report *reconcile.Report) string {
	var ids [3][]string
	for i, kind := range [][]reconcile.Mismatch{report.NeverAccepted, report.NotDelivered, report.Unknown} {
		for _, mismatch := range kind {
			ids[i] = append(ids[i], mismatch.ID)
		}
	}
	return fmt.Sprint(ids[0], ids[1], ids[2])
}

func newHealthyEndpoint(t *testing.T, tenant *apptest.Client) apptest.Endpoint {
	return tenant.NewApp().NewEndpoint(testkit.NewReceiver(t, nil).URL)
}

func deliver(endpoint apptest.Endpoint, eventIDs ...string) {
	for _, eventID := range eventIDs {
		endpoint.WaitStatus(endpoint.App.Send(JSON{"eventId": eventID}), "success")
	}
}

func reportsEachKind(t *testing.T, tenant *apptest.Client) {
	good := newHealthyEndpoint(t, tenant)
	deliver(good, "fine", "unlisted")
	byID := good.App.Send()
	good.WaitStatus(byID, "success")
	good.WaitStatus(tenant.Post(good.Path+"/send-example", JSON{"eventType": "surehook.ping"}).Expect(202).String("id"), "success")

	deleted := good.App.NewEndpoint(testkit.NewReceiver(t, nil).URL, JSON{"paused": true})
	deliver(good, "endpoint-deleted")
	tenant.Delete(deleted.Path).Expect(204)
	deleted.WaitStatus("endpoint-deleted", "canceled")
	bad := good.App.NewEndpoint(testkit.NewReceiver(t, testkit.RespondWith(500)).URL)
	deliver(good, "half")
	bad.WaitStatus("half", "fail")

	paused := tenant.NewApp().NewEndpoint(testkit.NewReceiver(t, nil).URL, JSON{"paused": true})
	paused.App.Send(JSON{"eventId": "waiting"})
	paused.App.Send(JSON{"eventId": "waiting-unlisted"})
	tenant.NewApp().Send(JSON{"eventId": "unsubscribed"})

	file := "unsubscribed fine lost half waiting endpoint-deleted fine " + byID
	report := runReconcile(t, tenant, file)
	require.Equal(t, "[lost] [unsubscribed half waiting] [unlisted]", formatMismatches(report))
	assert.Equal(t, "[lost] [half waiting] [unlisted]", formatMismatches(runReconcile(t, tenant, file, func(o *reconcile.Options) { o.AllowNoEndpoint = true })))

	var text, document strings.Builder
	require.NoError(t, report.WriteText(&text))
	for _, line := range []string{
		`lost  line 3`, `unsubscribed  line 1  app_\w+  msg_\w+  no endpoint subscribes to it`, `half  line 4 .* ` + bad.ID + `: fail \(exhausted\)`,
		`waiting .*: pending`, `unlisted  ` + good.App.ID + `  msg_\w+`, `8  Messages accepted`, `7  Ids in the file`, `1  Repeats of those ids`, `3  Not delivered`,
	} {
		assert.Regexp(t, `(?m)^ +`+line+`$`, text.String())
	}
	require.NoError(t, report.WriteJSON(&document))
	assert.Equal(t, `["lost","exhausted",[]]`, gjson.Get(document.String(), `[neverAccepted.0.id,notDelivered.1.deliveries.0.reason,rowsWithoutId]`).Raw)

	path := filepath.Join(t.TempDir(), "surehook.prom")
	require.NoError(t, report.WriteMetrics(path))
	metrics, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Contains(t, string(metrics), `surehook_reconcile_mismatches{kind="never_accepted"} 1
surehook_reconcile_mismatches{kind="not_delivered"} 3
surehook_reconcile_mismatches{kind="unknown"} 1`)
	assert.Regexp(t, `\nsurehook_reconcile_last_run_timestamp_seconds [12]\.\d+e\+09\n`, string(metrics))
}

func searchesMargin(t *testing.T, tenant *apptest.Client) {
	endpoint := newHealthyEndpoint(t, tenant)
	deliver(endpoint, "early-unlisted", "early", "within", "late", "late-unlisted")
	period := func(o *reconcile.Options) {
		o.Since = tenant.Get(endpoint.App.Path + "/msg/within").String("timestamp")
		o.Until = tenant.Get(endpoint.App.Path + "/msg/late").String("timestamp")
	}
	report := runReconcile(t, tenant, "early within late", period)
	assert.Equal(t, "[] [] []", formatMismatches(report))
	assert.Equal(t, 2, report.InMargin)
	assert.Equal(t, "[early late] [] []", formatMismatches(runReconcile(t, tenant, "early within late", period, func(o *reconcile.Options) { o.Margin = 0 })))
}

func filtersMessages(t *testing.T, tenant *apptest.Client) {
	one, other := newHealthyEndpoint(t, tenant), newHealthyEndpoint(t, tenant)
	deliver(one, "order-1-paid", "order-2-paid")
	deliver(other, "order-3-paid")
	one.WaitStatus(one.App.Send(JSON{"eventId": "1", "eventType": "order.shipped"}), "success")

	idTemplate := func(o *reconcile.Options) { o.EventID = "order-{{id}}-paid" }
	ofType := func(o *reconcile.Options) { o.EventTypes = []string{"invoice.paid"} }
	assert.Equal(t, "[] [] [2 1]", formatMismatches(runReconcile(t, tenant, "1 3", idTemplate)))
	assert.Equal(t, "[] [] [2]", formatMismatches(runReconcile(t, tenant, "1 3", idTemplate, ofType)))
	assert.Equal(t, "[3] [] [2]", formatMismatches(runReconcile(t, tenant, "1 3", idTemplate, ofType, func(o *reconcile.Options) { o.App = one.App.ID })))

	_, err := tryReconcile(t, tenant, "1", func(o *reconcile.Options) { o.App = "nobody" })
	assert.ErrorContains(t, err, "application not found")
	_, err = tryReconcile(t, tenant, "1", func(o *reconcile.Options) { o.EventID = "order-{id}" })
	assert.ErrorContains(t, err, "--event-id must hold {{id}}")
}

func detectsSpreadsheetCorruption(t *testing.T, tenant *apptest.Client) {
	deliver(newHealthyEndpoint(t, tenant), "00123", "1234567890123456789", "true")
	var hints []string
	for _, mismatch := range runReconcile(t, tenant, "123 1234567890123450000 TRUE 02-Jan 77.0 124").NeverAccepted {
		hints = append(hints, strings.TrimPrefix(mismatch.Hint, "perhaps a spreadsheet changed it"))
	}
	assert.Equal(t, []string{
		" from 00123", " from 1234567890123456789", " from true", ": it has been turned into a date", ": it is formatted as a number", "",
	}, hints)
}

func resendsFailedDeliveries(t *testing.T, tenant *apptest.Client) {
	fine, flaky := testkit.NewReceiver(t, nil), testkit.NewReceiver(t, testkit.FailFirst(3))
	good := tenant.NewApp().NewEndpoint(fine.URL)
	bad := good.App.NewEndpoint(flaky.URL)
	deliver(good, "failed", "erased", "unlisted")
	bad.WaitStats("fail", 3)
	tenant.Delete(good.App.Path + "/msg/erased/content").Expect(204)
	resend := func(o *reconcile.Options) { o.Resend = true }

	reader := tenant.As(tenant.Post("/api-key", JSON{"name": "Reader", "kind": "read-only"}).Expect(201).String("token"))
	report, err := tryReconcile(t, reader, "failed erased", resend)
	require.ErrorContains(t, err, "HTTP 403")
	assert.Len(t, report.NotDelivered, 2)

	report = runReconcile(t, tenant, "failed erased", resend)
	assert.Regexp(t, `, resent$`, report.NotDelivered[0].String())
	assert.Contains(t, report.NotDelivered[1].String(), "not resent: the message's payload has been erased")
	bad.WaitStatus("failed", "success")
	assert.Equal(t, "[] [erased] [unlisted]", formatMismatches(runReconcile(t, tenant, "failed erased")))
	assert.Equal(t, []int{3, 4}, []int{fine.Count(), flaky.Count()})
}

func readsManyPages(t *testing.T, tenant *apptest.Client) {
	var ids []string
	for range 2 {
		ids = append(ids, tenant.NewApp().SendMany(5001, nil)...)
	}
	report := runReconcile(t, tenant, strings.Join(ids, " "), func(o *reconcile.Options) { o.AllowNoEndpoint = true })
	assert.Equal(t, 10_002, report.Messages)
	assert.Zero(t, report.CountMismatches())
}

func reportsBlankIDs(t *testing.T, tenant *apptest.Client) {
	deliver(newHealthyEndpoint(t, tenant), "1")
	const file = "name,id,kind Asha,1,a Bo,,total Total,,2"
	column := func(o *reconcile.Options) { o.Column = "id" }
	report := runReconcile(t, tenant, file, column)
	require.Equal(t, 1, report.CountMismatches())
	assert.Equal(t, "line 3", report.BlankID[0].String())
	path := filepath.Join(t.TempDir(), "surehook.prom")
	require.NoError(t, report.WriteMetrics(path))
	metrics, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Contains(t, string(metrics), `surehook_reconcile_mismatches{kind="blank_id"} 1`)
	assert.Zero(t, runReconcile(t, tenant, file, column, func(o *reconcile.Options) { o.AllowBlankIDs = true }).CountMismatches())
}

func reportsCanceledDelivery(t *testing.T, tenant *apptest.Client) {
	deleted := tenant.NewApp().NewEndpoint(testkit.NewReceiver(t, nil).URL, JSON{"paused": true})
	deleted.App.Send(JSON{"eventId": "orphan"})
	tenant.Delete(deleted.Path).Expect(204)
	deleted.WaitStatus("orphan", "canceled")
	for _, allow := range []bool{false, true} {
		report := runReconcile(t, tenant, "orphan", func(o *reconcile.Options) { o.AllowNoEndpoint = allow })
		require.Len(t, report.NotDelivered, 1)
		assert.Regexp(t, `: canceled \(endpoint_deleted\)$`, report.NotDelivered[0].String())
	}
}

func reportsMissingMessageOfSharedID(t *testing.T, tenant *apptest.Client) {
	first, second := tenant.NewApp(), tenant.NewApp()
	first.Send(JSON{"eventId": "1"})
	first.Send(JSON{"eventId": "2"})
	second.Send(JSON{"eventId": "1"})
	report := runReconcile(t, tenant, "1 2 1 2")
	require.Len(t, report.NeverAccepted, 1)
	assert.Equal(t, "2", report.NeverAccepted[0].ID)
	assert.Equal(t, "2 rows have this id, but only 1 of the applications", report.NeverAccepted[0].Hint)
}

func warnsOfRepeats(t *testing.T, tenant *apptest.Client) {
	var text strings.Builder
	require.NoError(t, runReconcile(t, tenant, "1 1").WriteText(&text))
	assert.Contains(t, text.String(), "Warning: the file repeats ids")
	assert.Empty(t, runReconcile(t, tenant, "1 2").Warnings)
	assert.Empty(t, runReconcile(t, tenant, "1 1", func(o *reconcile.Options) { o.App = tenant.NewApp().ID }).Warnings)
}
