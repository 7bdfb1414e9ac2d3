package bench

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

const defaultClients = 256

// workload is a set of applications and the messages sent to them round-robin.
type workload struct {
	apps, endpointsPerApp  int
	messages, payloadBytes int
	clients                int
	batchSize              int           // 0 sends one message a request
	perSecond              int           // 0 is a closed loop with no pacing
	responseDelay          time.Duration // the receivers' latency
	hung                   bool          // receivers never respond
	disabled               bool          // endpoints start disabled
	relayed                bool          // messages are rows of an outbox, which a relay sends
	ingested               bool          // applications are sources, and messages are Stripe's webhooks
	untimed                bool          // the tracker stores one bit per delivery and no timestamps
	// connectionPerRequest closes each connection after one request, and retries after a transport error.
	connectionPerRequest bool
}

// scenario is a measured workload and its background load.
type scenario struct {
	name, summary string
	measured      workload
	// hung is sent immediately before the measurement.
	hung              workload
	hungInOtherTenant bool
	// recovered belongs to another tenant, and is recovered during the measurement.
	recovered workload
}

func listScenarios() []scenario {
	derive := func(w workload, edit func(*workload)) workload {
		edit(&w)
		return w
	}
	apps := workload{apps: 1000, endpointsPerApp: 1, messages: 60_000, payloadBytes: 1 << 10, clients: defaultClients}
	batch := derive(apps, func(w *workload) { w.messages, w.batchSize, w.clients = 100_000, 100, 32 })
	// The load lasts 20 s, longer than the request timeout, so hung attempts time out and are retried during it.
	steady := derive(apps, func(w *workload) { w.messages, w.perSecond = 4000, 200 })
	hung := func(endpoints int) workload {
		return derive(apps, func(w *workload) { w.apps, w.messages, w.hung = endpoints, 10_000, true })
	}
	return []scenario{
		{name: "apps", summary: "many applications with an endpoint each", measured: apps},
		{name: "single", summary: "one endpoint", measured: derive(apps, func(w *workload) { w.apps = 1 })},
		{name: "fanout", summary: "each message goes to many endpoints", measured: derive(apps, func(w *workload) {
			w.apps, w.endpointsPerApp, w.messages = 100, 10, 10_000
		})},
		{name: "slow", summary: "receivers that take 200 ms", measured: derive(apps, func(w *workload) { w.responseDelay = 200 * time.Millisecond })},
		{name: "large", summary: "large payloads", measured: derive(apps, func(w *workload) { w.payloadBytes, w.messages = 64<<10, 5000 })},
		{name: "batch", summary: "the batch API", measured: batch},
		{name: "relay", summary: "one relay drains a filled outbox", measured: derive(batch, func(w *workload) {
			w.relayed, w.batchSize, w.clients = true, 1000, 1
		})},
		{name: "ingest", summary: "inbound sources, signed as by Stripe", measured: derive(apps, func(w *workload) { w.ingested = true })},
		{name: "latency", summary: "a steady, light load", measured: derive(steady, func(w *workload) { w.messages = 2000 })},
		{name: "hung", summary: "a steady load beside the same tenant's hung endpoints", measured: steady, hung: hung(50)},
		{
			name: "neighbours", summary: "a steady load beside one tenant's hung endpoints and another's recovery",
			measured: steady, hung: hung(2000), hungInOtherTenant: true,
			recovered: derive(batch, func(w *workload) { w.apps, w.disabled = 10, true }),
		},
	}
}

// ListScenarioNames lists the scenarios in the order in which they run.
func ListScenarioNames() []string {
	names := listComparisonNames()
	for _, s := range listIsolationScenarios() {
		names = append(names, s.name)
	}
	return names
}

// listComparisonNames lists the scenarios that run on every target.
func listComparisonNames() []string {
	var names []string
	for _, s := range listScenarios() {
		names = append(names, s.name)
	}
	return names
}

func selectScenarios(options Options, names []string) ([]scenario, error) {
	var selected []scenario
	for _, name := range names {
		i := slices.Index(listComparisonNames(), name)
		if i < 0 {
			return nil, fmt.Errorf("unknown scenario %q; choose from %s", name, strings.Join(ListScenarioNames(), ", "))
		}
		s := listScenarios()[i]
		for _, w := range []*workload{&s.measured, &s.hung, &s.recovered} {
			for _, count := range []*int{&w.apps, &w.messages} {
				*count = scaleCount(*count, options.Scale)
			}
		}
		if options.Messages > 0 {
			s.measured.messages = options.Messages
		}
		selected = append(selected, s)
	}
	return selected, nil
}

func (w workload) String() string {
	text := fmt.Sprintf("%d messages of %d KiB to %d × %d endpoints", w.messages, w.payloadBytes>>10, w.apps, w.endpointsPerApp)
	switch {
	case w.hung || w.disabled:
		return text
	case w.relayed:
		return text + ", committed at once"
	case w.perSecond > 0:
		return fmt.Sprintf("%s, %d a second", text, w.perSecond)
	case w.batchSize > 0:
		return fmt.Sprintf("%s, %d clients, %d a request", text, w.clients, w.batchSize)
	default:
		return fmt.Sprintf("%s, %d clients", text, w.clients)
	}
}
