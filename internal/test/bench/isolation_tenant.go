package bench

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

const (
	// maxNoisyConnections exceeds the server's default --max-connections.
	maxNoisyConnections = 6000

	// The paths of the noisy tenant's receiver.
	succeedingPath = "/succeed"
	failingPath    = "/fail"
	hangingPath    = "/hang"
)

// The parts of the wire format that only the noisy tenant uses.
type (
	noisyEndpointIn struct {
		UID      string `json:"uid,omitempty"`
		URL      string `json:"url,omitempty"`
		Filter   string `json:"filter,omitempty"`
		Paused   bool   `json:"paused,omitempty"`
		Disabled bool   `json:"disabled,omitempty"`
	}
	noisyMessageIn struct {
		App       string          `json:"app,omitempty"`
		EventType string          `json:"eventType"`
		Payload   json.RawMessage `json:"payload,omitempty"`
		DeliverAt string          `json:"deliverAt,omitempty"`
	}
	noisyEventTypeIn struct {
		Name        string          `json:"name,omitempty"`
		Description string          `json:"description"`
		Archived    bool            `json:"archived,omitempty"`
		Schemas     json.RawMessage `json:"schemas,omitempty"`
	}
)

// noisyTenant is the tenant whose load an isolation scenario applies. All its endpoints share one loopback receiver.
type noisyTenant struct {
	apiClient
	id       string
	options  Options
	progress io.Writer
	// env is the environment of Surehook's CLI.
	env                 []string
	receiverURL         string
	receivedCount       atomic.Int64
	releaseHungRequests func()
}

func (r *round) newNoisyTenant(ctx context.Context, running service) (*noisyTenant, error) {
	var created struct {
		ID     string `json:"id"`
		APIKey string `json:"apiKey"`
	}
	if err := runCommand(ctx, r.options.Binary, running.env, &created, "tenant", "create", "noisy"); err != nil {
		return nil, err
	}
	transport := &http.Transport{MaxIdleConnsPerHost: defaultClients}
	r.addCleanup(transport.CloseIdleConnections)
	released := make(chan struct{})
	t := &noisyTenant{id: created.ID, options: r.options, progress: r.progress, env: running.env}
	t.releaseHungRequests = sync.OnceFunc(func() { close(released) })
	t.apiClient = apiClient{running.address, created.APIKey, &http.Client{Transport: transport}}

	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		t.receivedCount.Add(1)
		_, _ = io.Copy(io.Discard, request.Body)
		switch request.URL.Path {
		case failingPath:
			w.WriteHeader(http.StatusInternalServerError)
		case hangingPath:
			select {
			case <-released:
			case <-request.Context().Done():
			}
		}
	}))
	t.receiverURL = receiver.URL
	// The receiver outlives the server, which would otherwise deliver to a port that has been released.
	context.AfterFunc(r.lifetime, func() {
		t.releaseHungRequests()
		receiver.Close()
	})
	return t, nil
}

func (t *noisyTenant) scaleCount(count int) int { return scaleCount(count, t.options.Scale) }

// repeatConcurrently calls action with each index below count, and returns the first error.
func repeatConcurrently(ctx context.Context, count int, action func(ctx context.Context, index int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(setupConcurrency)
	for index := range count {
		group.Go(func() error { return action(ctx, index) })
	}
	return group.Wait()
}

func formatAppUID(index int) string  { return "app-" + strconv.Itoa(index) }
func formatAppPath(index int) string { return "/api/v1/app/" + formatAppUID(index) }

func formatEndpointPath(appIndex, endpointIndex int) string {
	return formatAppPath(appIndex) + "/endpoint/endpoint-" + strconv.Itoa(endpointIndex)
}

// createApplications creates the applications and endpoints that formatAppPath and formatEndpointPath name.
func (t *noisyTenant) createApplications(ctx context.Context, appCount, endpointsPerApp int, buildEndpoint func(index int) noisyEndpointIn) error {
	err := repeatConcurrently(ctx, appCount, func(ctx context.Context, index int) error {
		_, err := t.fetchBody(ctx, http.MethodPut, formatAppPath(index), applicationIn{formatAppUID(index)})
		return err
	})
	if err != nil {
		return err
	}
	return repeatConcurrently(ctx, appCount*endpointsPerApp, func(ctx context.Context, index int) error {
		endpoint := buildEndpoint(index)
		endpoint.UID = "endpoint-" + strconv.Itoa(index/appCount)
		_, err := t.fetchBody(ctx, http.MethodPost, formatAppPath(index%appCount)+"/endpoint", endpoint)
		return err
	})
}

// buildSucceedingEndpoint is a buildEndpoint argument for createApplications.
func (t *noisyTenant) buildSucceedingEndpoint(int) noisyEndpointIn {
	return noisyEndpointIn{URL: t.receiverURL + succeedingPath}
}

// sendBatches sends messageCount messages to appCount applications in rotation. deliverAt may be empty.
func (t *noisyTenant) sendBatches(ctx context.Context, messageCount, appCount int, deliverAt string) error {
	const batchSize = 1000
	for first := 0; first < messageCount; first += batchSize {
		messages := make([]noisyMessageIn, min(batchSize, messageCount-first))
		for i := range messages {
			messages[i] = buildMessage(eventType)
			messages[i].App, messages[i].DeliverAt = formatAppUID((first+i)%appCount), deliverAt
		}
		response, err := t.fetchBody(ctx, http.MethodPost, batchPath, map[string][]noisyMessageIn{"messages": messages})
		if err != nil {
			return err
		}
		if err := checkBatch(response, len(messages)); err != nil {
			return err
		}
	}
	return nil
}

func buildMessage(eventType string) noisyMessageIn {
	return noisyMessageIn{EventType: eventType, Payload: json.RawMessage(`{"amount":1000000}`)}
}

// createPortalClient returns a client that holds a portal token for the first application.
func (t *noisyTenant) createPortalClient(ctx context.Context, readOnly bool) (apiClient, error) {
	response, err := t.fetchBody(ctx, http.MethodPost, "/api/v1/auth/app-portal-access/"+formatAppUID(0), map[string]bool{"readOnly": readOnly})
	if err != nil {
		return apiClient{}, err
	}
	var access struct {
		Token string `json:"token"`
	}
	err = json.Unmarshal(response, &access)
	return apiClient{t.address, access.Token, t.http}, err
}
