package bench

import (
	"context"
	"net/http"
	"time"
)

const batchPath = "/api/v1/msg/batch"

// The subset of Surehook's wire format that the benchmark and the baseline share.
type (
	applicationIn struct {
		Name string `json:"name"`
	}
	endpointIn struct {
		URL      string `json:"url,omitempty"`
		Secret   string `json:"secret,omitempty"`
		Disabled bool   `json:"disabled"`
	}
	recoverIn struct {
		Since time.Time `json:"since"`
	}
	batchOut struct {
		Results []batchResult `json:"results"`
	}
	batchResult struct {
		Status int    `json:"status"`
		ID     string `json:"id"`
		Detail string `json:"detail,omitempty"`
	}
)

// surehookTenant is a client of Surehook's API, which the baseline also implements.
type surehookTenant struct{ apiClient }

func (t surehookTenant) createApplication(ctx context.Context, name string, receivers []*receiver, disabled bool) (application, error) {
	id, err := t.fetchID(ctx, http.MethodPost, "/api/v1/app", applicationIn{name})
	if err != nil {
		return application{}, err
	}
	path := "/api/v1/app/" + id
	return t.addEndpoints(ctx, application{id: id, sendPath: path + "/msg"}, path, receivers, disabled)
}

func (t surehookTenant) addEndpoints(ctx context.Context, app application, path string, receivers []*receiver, disabled bool) (application, error) {
	for _, r := range receivers {
		endpoint, err := t.fetchID(ctx, http.MethodPost, path+"/endpoint", endpointIn{r.url, r.secret, disabled})
		if err != nil {
			return application{}, err
		}
		app.endpoints = append(app.endpoints, path+"/endpoint/"+endpoint)
	}
	return app, nil
}

func (surehookTenant) beginMessage(dst []byte, _ application, _ string) []byte {
	return append(dst, `{"eventType":"`+eventType+`","payload":`...)
}

func beginBatchMessage(dst []byte, app application) []byte {
	dst = append(append(dst, `{"app":"`...), app.id...)
	return append(dst, `","eventType":"`+eventType+`","payload":`...)
}

// recoverFailed enables the stream's endpoints and requests a recovery of their failed deliveries.
func (s *stream) recoverFailed(ctx context.Context) error {
	api := s.tenant.getAPIClient()
	for _, app := range s.apps {
		for _, endpoint := range app.endpoints {
			if _, err := api.fetchID(ctx, http.MethodPatch, endpoint, endpointIn{Disabled: false}); err != nil {
				return err
			}
			if _, err := api.fetchID(ctx, http.MethodPost, endpoint+"/recover", recoverIn{s.tracker.epoch.Add(-time.Minute)}); err != nil {
				return err
			}
		}
	}
	return nil
}
