package sources_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/surehook/surehook/internal/test/apptest"
	"github.com/surehook/surehook/internal/test/testkit"
)

func newMetaSource(tenant *apptest.Client) apptest.Source {
	return tenant.NewSource(JSON{"type": "meta", "config": JSON{"secret": secret, "verifyToken": "token"}})
}

// postHubSigned signs body as Meta and GitHub do.
func postHubSigned(source apptest.Source, key, body string) apptest.Response {
	return source.Ingest(headers{"X-Hub-Signature-256": "sha256=" + computeHexMAC(key, body), "Content-Type": "application/json"}, body)
}

func buildStatusBatch(statuses ...string) string {
	return `{"object":"whatsapp_business_account","entry":[{"id":"1","changes":[{"value":{"messaging_product":"whatsapp",` +
		`"metadata":{"phone_number_id":"7"},"statuses":[` + strings.Join(statuses, ",") + `]},"field":"messages"}]}]}`
}

func buildStatus(number int) string {
	return fmt.Sprintf(`{"id":"wamid.%d","status":"read","timestamp":"1750000000","recipient_id":"15550001111"}`, number)
}

func waitForBodies(t *testing.T, receiver *testkit.Receiver, count int) (bodies []string) {
	t.Helper()
	for _, request := range receiver.Wait(t, count) {
		bodies = append(bodies, string(request.Body))
	}
	return bodies
}

func TestMetaUpdates(t *testing.T) {
	t.Parallel()
	runTenantSubtests(t, map[string]func(*testing.T, *apptest.Surehook, *apptest.Client){
		"statuses that differ in any field are distinct":    testGroupStatusesAreDistinct,
		"overlapping batches forward each update once":      testOverlappingBatches,
		"a batch of over 1000 updates is stored":            testLongBatch,
		"a batch larger than the backlog limit is accepted": testBatchLargerThanBacklogLimit,
	})
}

func testGroupStatusesAreDistinct(t *testing.T, _ *apptest.Surehook, tenant *apptest.Client) {
	source := newMetaSource(tenant)
	for _, participant := range []string{"US.1", "US.2"} {
		body := buildStatusBatch(`{"id":"wamid.A","status":"read","timestamp":"1","recipient_id":"group","recipient_participant_user_id":"` + participant + `"}`)
		assert.False(t, postHubSigned(source, secret, body).Expect(200).Get("repeat").Bool(), participant)
		assert.True(t, postHubSigned(source, secret, body).Expect(200).Get("repeat").Bool(), participant)
	}
}

func testOverlappingBatches(t *testing.T, s *apptest.Surehook, tenant *apptest.Client) {
	source, receiver := newMetaSource(tenant), testkit.NewReceiver(t, nil)
	endpoint := source.NewEndpoint(receiver.URL)
	x, y, z := buildStatus(1), buildStatus(2), buildStatus(3)
	indented := strings.ReplaceAll(buildStatusBatch(buildStatus(4)), ",", ",\n  ") + "\n"
	for _, body := range []string{buildStatusBatch(x, y), buildStatusBatch(y, z), indented} {
		assert.False(t, postHubSigned(source, secret, body).Expect(200).Get("repeat").Bool())
	}
	for _, body := range []string{buildStatusBatch(y), buildStatusBatch(z, buildStatus(4), z)} {
		assert.True(t, postHubSigned(source, secret, body).Expect(200).Get("repeat").Bool())
	}
	s.NewInspector(tenant).WaitDrained(endpoint)
	assert.ElementsMatch(t, []string{buildStatusBatch(x), buildStatusBatch(y), buildStatusBatch(z), indented}, waitForBodies(t, receiver, receiver.Count()))
	assert.Equal(t, [3]int{4, 5, 0}, getCounts(tenant, source))
}

func buildNumberedBatch(statusCount int) string {
	statuses := make([]string, statusCount)
	for i := range statuses {
		statuses[i] = buildStatus(i)
	}
	return buildStatusBatch(statuses...)
}

func testLongBatch(t *testing.T, s *apptest.Surehook, tenant *apptest.Client) {
	source, rows := newMetaSource(tenant), s.NewInspector(tenant)
	postHubSigned(source, secret, buildNumberedBatch(1001)).Expect(200)
	assert.Equal(t, 1001, rows.Count(`messages WHERE app_id = $1`, rows.StoredID(source.ID)))
}

func testBatchLargerThanBacklogLimit(t *testing.T, s *apptest.Surehook, tenant *apptest.Client) {
	rows := s.NewInspector(tenant)
	rows.MustExec(`UPDATE tenants SET max_backlog = 3 WHERE id = $1`, tenant.TenantID)
	source := newMetaSource(tenant)
	source.NewEndpoint(testkit.NewReceiver(t, nil).URL, JSON{"paused": true})
	postHubSigned(source, secret, buildNumberedBatch(5)).Expect(200)
	postHubSigned(source, secret, buildStatusBatch(buildStatus(5), buildStatus(6))).Expect(429)
	assert.Equal(t, 5, rows.Count(`messages WHERE app_id = $1`, rows.StoredID(source.ID)))
}
