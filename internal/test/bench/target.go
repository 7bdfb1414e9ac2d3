package bench

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"

	"github.com/surehook/surehook/internal/cli/local"
)

// target is a program under test, started afresh for each round.
type target struct {
	name string
	// start registers its cleanups with r.
	start func(ctx context.Context, r *round) (service, error)
	// adapt returns the closest scenario that the target supports, and a note on any difference.
	adapt func(s scenario) (adapted scenario, note string)
}

// service is a running target.
type service struct {
	newTenant func(ctx context.Context, name string) (tenant, error)
	processes []processGroup
	// address, postgres and env are zero unless the target is Surehook.
	address  string
	postgres *local.Postgres
	env      []string
}

// tenant is a client of a service's API with one key.
type tenant interface {
	getAPIClient() apiClient
	createApplication(ctx context.Context, name string, receivers []*receiver, disabled bool) (application, error)
	// beginMessage appends the request body up to the payload. The caller appends the payload and a closing brace.
	beginMessage(dst []byte, app application, idempotencyKey string) []byte
}

type application struct {
	id        string
	sendPath  string
	endpoints []string // URL paths
}

// apiClient makes the setup requests of a round.
type apiClient struct {
	address, key string
	http         *http.Client
}

func (r *round) newAPIClient(address, key string) apiClient {
	transport := &http.Transport{MaxIdleConnsPerHost: setupConcurrency}
	r.addCleanup(transport.CloseIdleConnections)
	return apiClient{address, key, &http.Client{Transport: transport}}
}

func (a apiClient) getAPIClient() apiClient { return a }

// fetchID is like fetchBody, but returns only the id in the response to a POST.
func (a apiClient) fetchID(ctx context.Context, method, path string, body any) (id string, err error) {
	responseBody, err := a.fetchBody(ctx, method, path, body)
	var object idResponse
	if err == nil && method == http.MethodPost {
		err = json.Unmarshal(responseBody, &object)
	}
	return object.ID, err
}

// fetchBody sends body as JSON unless it is nil, and returns the body of a 2xx response.
func (a apiClient) fetchBody(ctx context.Context, method, path string, body any) (responseBody []byte, err error) {
	status, responseBody, err := a.sendRequest(ctx, method, path, body)
	if err == nil && status/100 != 2 {
		err = fmt.Errorf("%s %s returned %d: %.500s", method, path, status, responseBody)
	}
	return responseBody, err
}

// fetchStatus returns the HTTP status of a request, or 0 after a transport error.
func (a apiClient) fetchStatus(ctx context.Context, method, path string, body any) int {
	status, _, _ := a.sendRequest(ctx, method, path, body)
	return status
}

func (a apiClient) sendRequest(ctx context.Context, method, path string, body any) (status int, responseBody []byte, err error) {
	var encoded []byte
	if body != nil {
		encoded, err = json.Marshal(body)
		if err != nil {
			return 0, nil, err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, "http://"+a.address+path, bytes.NewReader(encoded))
	if err != nil {
		return 0, nil, err
	}
	request.Header.Set("Authorization", "Bearer "+a.key)
	request.Header.Set("Content-Type", "application/json")
	response, err := a.http.Do(request)
	if err != nil {
		return 0, nil, err
	}
	defer response.Body.Close()
	responseBody, err = io.ReadAll(response.Body)
	return response.StatusCode, responseBody, err
}

type idResponse struct {
	ID string `json:"id"`
}
