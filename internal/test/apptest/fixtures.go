package apptest

import (
	"maps"
	"net/http"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/test/testkit"
)

// App is an application made for a test.
type App struct {
	ID string
	// Path is "/app/<id>".
	Path   string
	client *Client
}

// Endpoint is an endpoint made for a test.
type Endpoint struct {
	ID string
	// Path is "/app/<id>/endpoint/<id>".
	Path   string
	Secret string
	App    App
}

func mergeFields(base JSON, overrides []JSON) JSON {
	for _, override := range overrides {
		maps.Copy(base, override)
	}
	return base
}

// NewApp creates an application.
func (c *Client) NewApp(fields ...JSON) App {
	c.t.Helper()
	appID := c.Post("/app", mergeFields(JSON{"name": "Customer"}, fields)).Expect(http.StatusCreated).String("id")
	return App{ID: appID, Path: "/app/" + appID, client: c}
}

// NewEndpoint creates an endpoint.
func (a App) NewEndpoint(url string, fields ...JSON) Endpoint {
	a.client.t.Helper()
	secret := model.NewSecret().Reveal()
	endpointID := a.client.Post(a.Path+"/endpoint", mergeFields(JSON{"url": url, "secret": secret}, fields)).Expect(http.StatusCreated).String("id")
	return Endpoint{ID: endpointID, Path: a.Path + "/endpoint/" + endpointID, Secret: secret, App: a}
}

// Send sends a message, of type invoice.paid unless the fields say otherwise, and returns its id.
func (a App) Send(fields ...JSON) string {
	a.client.t.Helper()
	message := mergeFields(JSON{"eventType": "invoice.paid", "payload": JSON{"amount": 42}}, fields)
	return a.client.Post(a.Path+"/msg", message).Expect(http.StatusAccepted).String("id")
}

// SendMany sends n messages in batches, and returns their ids in order. Fields may be nil.
func (a App) SendMany(n int, fields func(i int) JSON) []string {
	a.client.t.Helper()
	var ids []string
	for len(ids) < n {
		var batch []JSON
		for i := len(ids); i < min(n, len(ids)+1000); i++ {
			message := JSON{"app": a.ID, "eventType": "invoice.paid", "payload": JSON{"n": i}}
			if fields != nil {
				maps.Copy(message, fields(i))
			}
			batch = append(batch, message)
		}
		response := a.client.Post("/msg/batch", JSON{"messages": batch}).Expect(http.StatusOK)
		accepted := response.Strings("results.#(status==202)#.id")
		if len(accepted) != len(batch) {
			a.client.t.Fatalf("not every message of the batch was accepted: %.2000s", response.Body)
		}
		ids = append(ids, accepted...)
	}
	return ids
}

// Delivery returns the endpoint's item in GET /app/{app}/msg/{message}/endpoint.
func (e Endpoint) Delivery(message string) Response {
	client := e.App.client
	client.t.Helper()
	response := client.Get(e.App.Path + "/msg/" + message + "/endpoint?limit=250").Expect(http.StatusOK)
	response.Body = []byte(response.Get(`data.#(id=="` + e.ID + `")`).Raw)
	return response
}

// WaitStatus waits until the delivery has a statusText: success, pending, fail, sending or canceled.
func (e Endpoint) WaitStatus(message, status string) (delivery Response) {
	e.App.client.t.Helper()
	testkit.WaitUntil(e.App.client.t, "the delivery's status to be "+status, func() bool {
		delivery = e.Delivery(message)
		return delivery.String("statusText") == status
	})
	return delivery
}

// WaitStats waits until a number in the endpoint's stats, such as "success" or "fail", is n.
func (e Endpoint) WaitStats(field string, n int) (stats Response) {
	client := e.App.client
	client.t.Helper()
	testkit.WaitUntil(client.t, "the endpoint's count of "+field, func() bool {
		stats = client.Get(e.Path + "/stats").Expect(http.StatusOK)
		return stats.Int(field) == n
	})
	return stats
}

// WaitTask waits until the task in the 202 response started has finished, and returns it.
func (c *Client) WaitTask(started Response) (task Response) {
	c.t.Helper()
	started.Expect(http.StatusAccepted)
	testkit.WaitUntil(c.t, "the task to finish", func() bool {
		task = c.Get("/background-task/" + started.String("id")).Expect(http.StatusOK)
		return task.String("status") == "finished"
	})
	return task
}
