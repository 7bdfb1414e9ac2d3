package chaos

import (
	"context"
	"fmt"
	"net/http"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/test/bench"
	"github.com/surehook/surehook/sdk/client"
)

const (
	tenantCount        = 3
	maxEndpointsPerApp = 3
	// requestTimeout exceeds the 4 s within which a live API process responds, at worst with 503.
	requestTimeout = 6 * time.Second
)

// listEndpointOrderings returns, for each application of a tenant, the ordering of each endpoint.
func listEndpointOrderings() [][]client.Ordering {
	const none, key = client.OrderingNone, client.OrderingKey
	return [][]client.Ordering{{none}, {none}, {none}, {none}, {key}, {key}, {none, none, none}, {none, none, key}}
}

type application struct {
	id string
	// clients has one client per API process, with the tenant's key.
	clients   []*client.Client
	endpoints []*endpoint
}

type endpoint struct {
	id  string
	app *application
	// index is the position in app.endpoints.
	index    int
	ordered  bool
	verifier *standardwebhooks.Webhook
}

func (r *run) createApplications(ctx context.Context) error {
	transport := &http.Transport{MaxIdleConnsPerHost: senderCount}
	r.addCleanup(transport.CloseIdleConnections)
	for n := range tenantCount {
		key, err := bench.CreateTenant(ctx, r.Binary, r.cluster.env, fmt.Sprint("Tenant ", n+1))
		if err != nil {
			return err
		}
		var clients []*client.Client
		for _, p := range r.cluster.processes[apiRole] {
			c, err := client.New("http://"+p.address, key, client.WithTransport(transport), client.WithRetries(0, 0), client.WithTimeout(requestTimeout))
			if err != nil {
				return err
			}
			clients = append(clients, c)
		}
		for _, orderings := range listEndpointOrderings() {
			if err := r.createApplication(ctx, clients, orderings); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *run) createApplication(ctx context.Context, clients []*client.Client, orderings []client.Ordering) error {
	created, err := clients[0].CreateApplication(ctx, client.ApplicationIn{Name: "Customer"}, nil)
	if err != nil {
		return fmt.Errorf("create an application: %w", err)
	}
	app := &application{id: created.ID, clients: clients}
	for index, ordering := range orderings {
		secret := model.NewSecret().Reveal()
		e := &endpoint{app: app, index: index, ordered: ordering == client.OrderingKey}
		e.verifier, err = standardwebhooks.NewWebhook(secret)
		if err != nil {
			return err
		}
		created, err := clients[0].CreateEndpoint(ctx, app.id, client.EndpointIn{URL: r.startReceiver(e), Secret: &secret, Ordering: &ordering})
		if err != nil {
			return fmt.Errorf("create an endpoint: %w", err)
		}
		e.id = created.ID
		app.endpoints = append(app.endpoints, e)
	}
	r.apps = append(r.apps, app)
	return nil
}
