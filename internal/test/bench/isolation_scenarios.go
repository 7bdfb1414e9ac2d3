package bench

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/surehook/surehook/internal/model/clock"
)

func listIsolationScenarios() []isolationScenario {
	return []isolationScenario{
		{name: "rejected-sends", summary: "rejected sends, prechecks and edits on 200 filtered endpoints", seconds: 10, prepare: prepareRejectedSends},
		{name: "schema-edits", summary: "20 MB of schemas, edited between sends to 60 applications", seconds: 10, prepare: prepareSchemaEdits},
		{name: "recoveries", summary: "a portal token starts 3,000 recoveries", seconds: 10, prepare: prepareRecoveries, recoveredMessages: 1000},
		{name: "fanout-12", summary: "12 senders to an application with 5,000 endpoints", seconds: 10, prepare: newFanOutPreparer(12)},
		{name: "fanout-100", summary: "100 senders to an application with 5,000 endpoints", seconds: 10, prepare: newFanOutPreparer(100)},
		{name: "scheduled", summary: "200,000 messages with one deliverAt", seconds: 10, prepare: prepareScheduledMessages},
		{name: "verify", summary: "350 verify calls a second to a hanging receiver", seconds: 15, prepare: prepareVerifyCalls},
	}
}

// newPostSender returns a requestLoad.send that repeats one POST.
func newPostSender[Body any](client apiClient, path string, body Body) func(context.Context, int) int {
	return func(ctx context.Context, _ int) int { return client.fetchStatus(ctx, http.MethodPost, path, body) }
}

func prepareRejectedSends(ctx context.Context, t *noisyTenant) ([]*requestLoad, error) {
	const archivedType = "invoice.archived"
	err := t.createApplications(ctx, 1, t.scaleCount(200), func(index int) noisyEndpointIn {
		return noisyEndpointIn{URL: t.receiverURL + succeedingPath, Paused: true, Filter: "has(payload.amount) && payload.amount > " + strconv.Itoa(index)}
	})
	if err != nil {
		return nil, err
	}
	if _, err := t.fetchBody(ctx, http.MethodPost, "/api/v1/event-type", noisyEventTypeIn{Name: archivedType, Archived: true}); err != nil {
		return nil, err
	}
	// The endpoints are paused, so the first accepted message fills the backlog.
	if err := runCommand(ctx, t.options.Binary, t.env, &idResponse{}, "tenant", "limit", t.id, "--max-backlog", "1"); err != nil {
		return nil, err
	}
	portal, err := t.createPortalClient(ctx, true)
	clientCount, sendPath := t.scaleCount(64), formatAppPath(0)+"/msg"
	return []*requestLoad{
		{name: "archived type", maxInFlight: clientCount, send: newPostSender(t.apiClient, sendPath, buildMessage(archivedType))},
		{name: "full backlog", maxInFlight: clientCount, send: newPostSender(t.apiClient, sendPath, buildMessage(eventType))},
		{name: "read-only precheck", maxInFlight: clientCount, send: newPostSender(portal, sendPath+"/precheck/active", noisyMessageIn{EventType: eventType})},
		{name: "endpoint edit", maxInFlight: 1, perSecond: 1, send: func(ctx context.Context, index int) int {
			return t.fetchStatus(ctx, http.MethodPatch, formatEndpointPath(0, 0), map[string]string{"description": strconv.Itoa(index)})
		}},
	}, err
}

func prepareSchemaEdits(ctx context.Context, t *noisyTenant) ([]*requestLoad, error) {
	const schemaBytes = 200_000
	formatTypeName := func(index int) string { return "type-" + strconv.Itoa(index) }
	appCount := t.scaleCount(60)
	if err := t.createApplications(ctx, appCount, 1, t.buildSucceedingEndpoint); err != nil {
		return nil, err
	}
	err := repeatConcurrently(ctx, t.scaleCount(100), func(ctx context.Context, index int) error {
		schemas := fmt.Sprintf(`{"1":{"type":"object","title":%q,"description":%q}}`, formatTypeName(index), strings.Repeat("x", schemaBytes))
		_, err := t.fetchBody(ctx, http.MethodPost, "/api/v1/event-type", noisyEventTypeIn{Name: formatTypeName(index), Schemas: json.RawMessage(schemas)})
		return err
	})
	if err != nil {
		return nil, err
	}
	_, err = t.fetchBody(ctx, http.MethodPatch, "/api/v1/settings", map[string]bool{"validatePayloads": true})
	return []*requestLoad{{name: "edit, then send", maxInFlight: 1, send: func(ctx context.Context, index int) int {
		status := t.fetchStatus(ctx, http.MethodPatch, "/api/v1/event-type/"+formatTypeName(0), noisyEventTypeIn{Description: strconv.Itoa(index)})
		if status != http.StatusOK {
			return status
		}
		return t.fetchStatus(ctx, http.MethodPost, formatAppPath(index%appCount)+"/msg", buildMessage(formatTypeName(0)))
	}}}, err
}

func prepareRecoveries(ctx context.Context, t *noisyTenant) ([]*requestLoad, error) {
	since := time.Now().Add(-time.Minute)
	err := t.createApplications(ctx, 1, 1, func(int) noisyEndpointIn { return noisyEndpointIn{URL: t.receiverURL + failingPath, Disabled: true} })
	if err != nil {
		return nil, err
	}
	if err := t.sendBatches(ctx, t.scaleCount(10_000), 1, ""); err != nil {
		return nil, err
	}
	if _, err := t.fetchBody(ctx, http.MethodPatch, formatEndpointPath(0, 0), endpointIn{Disabled: false}); err != nil {
		return nil, err
	}
	portal, err := t.createPortalClient(ctx, false)
	// Each request has a different period, so that no two are identical.
	return []*requestLoad{{name: "recover", maxInFlight: setupConcurrency, requestCount: t.scaleCount(3000), send: func(ctx context.Context, index int) int {
		return portal.fetchStatus(ctx, http.MethodPost, formatEndpointPath(0, 0)+"/recover", recoverIn{since.Add(-time.Duration(index) * time.Second)})
	}}}, err
}

func newFanOutPreparer(senderCount int) func(context.Context, *noisyTenant) ([]*requestLoad, error) {
	return func(ctx context.Context, t *noisyTenant) ([]*requestLoad, error) {
		err := t.createApplications(ctx, 1, t.scaleCount(5000), t.buildSucceedingEndpoint)
		return []*requestLoad{{name: "send", maxInFlight: senderCount, send: newPostSender(t.apiClient, formatAppPath(0)+"/msg", buildMessage(eventType))}}, err
	}
}

// prepareScheduledMessages returns shortly before deliverAt, so that the measurement covers the burst.
func prepareScheduledMessages(ctx context.Context, t *noisyTenant) ([]*requestLoad, error) {
	// deliverAt is fixed before the first message is sent, so it assumes a rate at which the batches are stored.
	const assumedMessagesPerSecond, leadTime = 8000, 500 * time.Millisecond
	appCount, messageCount := t.scaleCount(1000), t.scaleCount(200_000)
	if err := t.createApplications(ctx, appCount, 1, t.buildSucceedingEndpoint); err != nil {
		return nil, err
	}
	deliverAt := time.Now().Add(2*leadTime + time.Duration(messageCount)*time.Second/assumedMessagesPerSecond)
	if err := t.sendBatches(ctx, messageCount, appCount, deliverAt.UTC().Format(time.RFC3339Nano)); err != nil {
		return nil, err
	}
	if delay := time.Since(deliverAt); delay > 0 {
		fmt.Fprintf(t.progress, "The last batch was stored %.1f s after deliverAt, so the measurement misses the start of the burst.\n", delay.Seconds())
	}
	return nil, clock.Sleep(ctx, time.Until(deliverAt)-leadTime)
}

func prepareVerifyCalls(ctx context.Context, t *noisyTenant) ([]*requestLoad, error) {
	err := t.createApplications(ctx, 1, 1, func(int) noisyEndpointIn { return noisyEndpointIn{URL: t.receiverURL + hangingPath} })
	return []*requestLoad{{
		name: "verify", maxInFlight: maxNoisyConnections, perSecond: t.scaleCount(350),
		send: newPostSender(t.apiClient, formatEndpointPath(0, 0)+"/verify", struct{}{}),
	}}, err
}
