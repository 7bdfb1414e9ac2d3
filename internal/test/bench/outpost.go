package bench

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"sync"
	"time"
)

const outpostCleanUpTimeout = 2 * time.Minute

// newOutpostTarget uses a running Hookdeck Outpost in Standard Webhooks mode. An Outpost tenant corresponds to a Surehook
// application.
func newOutpostTarget(rawURL, apiKey string) (target, error) {
	u, err := url.Parse(rawURL)
	if err != nil {
		return target{}, err
	}
	if address, err := netip.ParseAddrPort(u.Host); err != nil || u.Scheme != "http" || !address.Addr().IsLoopback() {
		return target{}, errors.New("--outpost-url must be a loopback address like http://127.0.0.1:3333, since the receivers are on loopback")
	}
	start := func(_ context.Context, r *round) (service, error) {
		o := &outpost{apiClient: r.newAPIClient(u.Host, apiKey)}
		r.addCleanup(func() {
			if err := o.deleteTenants(); err != nil {
				fmt.Fprintln(r.progress, "could not delete the benchmark's Outpost tenants:", err)
			}
		})
		return service{newTenant: func(context.Context, string) (tenant, error) { return o, nil }}, nil
	}
	return target{name: "outpost", start: start, adapt: adaptToOutpost}, nil
}

func adaptToOutpost(s scenario) (scenario, string) {
	switch {
	case s.recovered.messages > 0:
		s.recovered = workload{}
		return s, "Outpost ran beside the hung endpoints only, with no recovery."
	case s.measured.ingested:
		s.measured.ingested = false
		return s, "Outpost got the same messages through its API, unsigned."
	case s.measured.batchSize > 0:
		s.measured.batchSize, s.measured.clients, s.measured.relayed = 0, defaultClients, false
		return s, "Outpost got the same messages one to a request, from more clients."
	default:
		return s, ""
	}
}

type outpost struct {
	apiClient
	mu      sync.Mutex
	tenants []string // URL paths
}

type outpostDestination struct {
	Type   string `json:"type"`
	Topics string `json:"topics"`
	Config struct {
		URL string `json:"url"`
	} `json:"config"`
	Credentials struct {
		Secret string `json:"secret"`
	} `json:"credentials"`
}

func (o *outpost) createApplication(ctx context.Context, name string, receivers []*receiver, _ bool) (application, error) {
	path := "/api/v1/tenants/" + name
	if _, err := o.fetchID(ctx, http.MethodPut, path, nil); err != nil {
		return application{}, err
	}
	o.mu.Lock()
	o.tenants = append(o.tenants, path)
	o.mu.Unlock()
	for _, r := range receivers {
		destination := outpostDestination{Type: "webhook", Topics: "*"}
		destination.Config.URL, destination.Credentials.Secret = r.url, r.secret
		if _, err := o.fetchID(ctx, http.MethodPost, path+"/destinations", destination); err != nil {
			return application{}, err
		}
	}
	return application{id: name, sendPath: "/api/v1/publish"}, nil
}

// An event's id is Outpost's idempotency key.
func (*outpost) beginMessage(dst []byte, app application, idempotencyKey string) []byte {
	return fmt.Appendf(dst, `{"id":"%s","tenant_id":"%s","topic":"`+eventType+`","eligible_for_retry":true,"data":`, idempotencyKey, app.id)
}

// deleteTenants prevents a round's backlog from affecting the next round.
func (o *outpost) deleteTenants() error {
	ctx, cancel := context.WithTimeout(context.Background(), outpostCleanUpTimeout)
	defer cancel()
	for _, path := range o.tenants {
		if _, err := o.fetchID(ctx, http.MethodDelete, path, nil); err != nil {
			return err
		}
	}
	return nil
}
