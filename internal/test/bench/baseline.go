package bench

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"io"
	"log/slog"
	"net/http"
	"os"
	"os/exec"
	"strconv"
	"sync"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
)

// BaselineCommand is the subcommand with which the benchmark starts its own executable. main must pass the next two
// arguments to ServeBaseline.
const BaselineCommand = "baseline"

const (
	// Limits on accepted deliveries that have no response yet. Slow receivers need the higher one. With fast receivers it
	// would only open more connections and lower the baseline's throughput.
	baselineMaxInFlight     = 256
	baselineMaxInFlightSlow = 4096
	// baselineMaxPerEndpoint limits concurrent requests, and so connections, to one endpoint.
	baselineMaxPerEndpoint = 64
	baselineTimeout        = 15 * time.Second
)

func newBaselineTarget() target {
	return target{name: "baseline", start: startBaseline, adapt: func(s scenario) (scenario, string) {
		if s.measured.ingested {
			s.measured.ingested = false
			return s, "The baseline has no sources, and got the same messages through its API, unsigned."
		}
		if s.measured.relayed {
			s.measured.relayed = false
			return s, "The baseline has no outbox, and got the same batches from one client."
		}
		if s.hung.messages == 0 {
			return s, ""
		}
		return scenario{measured: s.measured}, "The baseline cannot hold a backlog, so it ran the steady load alone."
	}}
}

func startBaseline(ctx context.Context, r *round) (service, error) {
	self, err := os.Executable()
	if err != nil {
		return service{}, err
	}
	inFlight := baselineMaxInFlight
	if r.scenario.measured.responseDelay > 0 {
		inFlight = baselineMaxInFlightSlow
	}
	address, pid, err := r.startServer(ctx, "baseline", func(address string) *exec.Cmd {
		return exec.Command(self, BaselineCommand, address, strconv.Itoa(inFlight))
	})
	return service{
		newTenant: func(context.Context, string) (tenant, error) {
			return surehookTenant{r.newAPIClient(address, "unchecked")}, nil
		},
		processes: []processGroup{{componentServer, []int{pid}}},
	}, err
}

// ServeBaseline runs a minimal webhook sender on net/http. It parses, signs and forwards each message, with no storage,
// authentication or retries.
func ServeBaseline(address, inFlight string) error {
	maxInFlight, err := strconv.Atoi(inFlight)
	if err != nil {
		return err
	}
	return (&http.Server{Addr: address, Handler: newBaseline(maxInFlight), ReadHeaderTimeout: baselineTimeout}).ListenAndServe()
}

type baseline struct {
	client   *http.Client
	inFlight chan struct{}

	mu        sync.RWMutex
	endpoints map[string][]baselineEndpoint // by application
}

type baselineEndpoint struct {
	url      string
	signer   *standardwebhooks.Webhook
	inFlight chan struct{}
}

type baselineMessage struct {
	App       string          `json:"app"`
	EventType string          `json:"eventType"`
	Payload   json.RawMessage `json:"payload"`
}

type baselineBatch struct {
	Messages []baselineMessage `json:"messages"`
}

func newBaseline(inFlight int) http.Handler {
	b := &baseline{
		client: &http.Client{Transport: &http.Transport{
			MaxConnsPerHost: baselineMaxPerEndpoint, MaxIdleConnsPerHost: baselineMaxPerEndpoint, DisableCompression: true,
		}},
		inFlight:  make(chan struct{}, inFlight),
		endpoints: map[string][]baselineEndpoint{},
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /readyz", func(http.ResponseWriter, *http.Request) {})
	mux.Handle("POST /api/v1/app", newJSONHandler(http.StatusCreated, func(_ string, in applicationIn) (idResponse, error) {
		return idResponse{in.Name}, nil
	}))
	mux.Handle("POST /api/v1/app/{app}/endpoint", newJSONHandler(http.StatusCreated, b.addEndpoint))
	mux.Handle("POST /api/v1/app/{app}/msg", newJSONHandler(http.StatusAccepted, func(app string, in baselineMessage) (idResponse, error) {
		return idResponse{b.acceptMessage(app, in)}, nil
	}))
	mux.Handle("POST "+batchPath, newJSONHandler(http.StatusOK, func(_ string, in baselineBatch) (out batchOut, _ error) {
		for _, message := range in.Messages {
			out.Results = append(out.Results, batchResult{Status: http.StatusAccepted, ID: b.acceptMessage(message.App, message)})
		}
		return out, nil
	}))
	return mux
}

func newJSONHandler[In, Out any](status int, handle func(app string, in In) (Out, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var (
			in  In
			out Out
		)
		body := make([]byte, max(0, r.ContentLength))
		_, err := io.ReadFull(r.Body, body)
		if err == nil {
			err = json.Unmarshal(body, &in)
		}
		if err == nil {
			out, err = handle(r.PathValue("app"), in)
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		_ = json.NewEncoder(w).Encode(out)
	}
}

func (b *baseline) addEndpoint(app string, in endpointIn) (idResponse, error) {
	signer, err := standardwebhooks.NewWebhook(in.Secret)
	if err != nil {
		return idResponse{}, err
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.endpoints[app] = append(b.endpoints[app], baselineEndpoint{in.URL, signer, make(chan struct{}, baselineMaxPerEndpoint)})
	return idResponse{"ep_" + rand.Text()}, nil
}

func (b *baseline) acceptMessage(app string, message baselineMessage) (id string) {
	id = "msg_" + rand.Text()
	b.mu.RLock()
	endpoints := b.endpoints[app]
	b.mu.RUnlock()
	for _, endpoint := range endpoints {
		b.inFlight <- struct{}{}
		endpoint.inFlight <- struct{}{}
		go func() {
			if err := b.forwardMessage(endpoint, id, message.Payload); err != nil {
				slog.Error("forwarding failed", "error", err)
			}
			<-endpoint.inFlight
			<-b.inFlight
		}()
	}
	return id
}

func (b *baseline) forwardMessage(endpoint baselineEndpoint, id string, payload []byte) error {
	now := time.Now()
	signature, err := endpoint.signer.Sign(id, now, payload)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), baselineTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, endpoint.url, bytes.NewReader(payload))
	if err != nil {
		return err
	}
	request.Header = http.Header{
		"Content-Type":      {"application/json"},
		"Webhook-Id":        {id},
		"Webhook-Timestamp": {strconv.FormatInt(now.Unix(), 10)},
		"Webhook-Signature": {signature},
	}
	response, err := b.client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	_, err = io.Copy(io.Discard, response.Body)
	return err
}
