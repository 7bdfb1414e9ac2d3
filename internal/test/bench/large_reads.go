package bench

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/surehook/surehook/internal/model/id"
)

const (
	targetReadLatency = 100 * time.Millisecond
	// maxRepeatDuration is the time after which a request is not repeated.
	maxRepeatDuration = 2 * time.Second
)

// readRequest is a request whose path and body may contain placeholders such as {tenant}.
type readRequest struct {
	path string
	// body is empty for a GET.
	body string
}

func (r readRequest) String() string {
	if r.body == "" {
		return r.path
	}
	return "POST " + r.path + " " + r.body
}

type readResult struct {
	readRequest
	latencies []time.Duration // sorted
	summary   string
}

func (t readResult) median() time.Duration  { return t.latencies[len(t.latencies)/2] }
func (t readResult) maximum() time.Duration { return t.latencies[len(t.latencies)-1] }

// readGroup is the requests that use one token.
type readGroup struct {
	token string
	reads []readRequest
}

func (l *largeRun) timeAPI(ctx context.Context) error {
	return l.timeReads(ctx, readGroup{l.tenant.getAPIClient().key, slices.Concat(buildListRequests(), buildFilterRequests(), buildCountRequests())}, readGroup{l.adminToken, buildAdminRequests()})
}

// timePages fetches the HTML that the portal's and the console's scripts request, without static assets.
func (l *largeRun) timePages(ctx context.Context) error {
	portalToken, consoleToken, err := l.createWebTokens(ctx)
	if err != nil {
		return err
	}
	return l.timeReads(ctx, readGroup{portalToken, buildPortalRequests()}, readGroup{consoleToken, buildConsoleRequests()})
}

func (l *largeRun) timeReads(ctx context.Context, groups ...readGroup) error {
	client, placeholders := l.tenant.getAPIClient(), l.dataset.newPlaceholderReplacer()
	var results []readResult
	var failed int
	for _, group := range groups {
		client.key = group.token
		for _, r := range group.reads {
			t, err := l.timeRead(ctx, client, r, placeholders)
			switch {
			case ctx.Err() != nil:
				return context.Cause(ctx)
			case err != nil:
				failed++
				_, detail, _ := strings.Cut(err.Error(), " returned ")
				l.printLine("FAILED after %.0f ms: %s: %.160q", toMilliseconds(t.maximum()), r, cmp.Or(detail, err.Error()))
			default:
				results = append(results, t)
			}
		}
	}
	l.printReadResults(results)
	if failed > 0 {
		return fmt.Errorf("%d requests failed", failed)
	}
	return nil
}

func (l *largeRun) timeRead(ctx context.Context, client apiClient, r readRequest, placeholders *strings.Replacer) (readResult, error) {
	t, method, path := readResult{readRequest: r}, http.MethodGet, placeholders.Replace(r.path)
	var body any
	if r.body != "" {
		method, body = http.MethodPost, json.RawMessage(placeholders.Replace(r.body))
	}
	var response []byte
	var err error
	for first := time.Now(); err == nil && len(t.latencies) < l.RepeatCount && time.Since(first) < maxRepeatDuration; {
		startTime := time.Now()
		requestCtx, cancel := context.WithTimeout(ctx, l.RequestTimeout)
		response, err = client.fetchBody(requestCtx, method, path, body)
		t.latencies = append(t.latencies, time.Since(startTime))
		cancel()
	}
	slices.Sort(t.latencies)
	if errors.Is(err, context.DeadlineExceeded) {
		t.summary = "TIMEOUT"
		return t, nil
	}
	t.summary = summarizeResponse(response)
	return t, err
}

// summarizeResponse returns the size of a result, which shows whether a fast response was empty.
func summarizeResponse(response []byte) string {
	var list struct {
		Data  []json.RawMessage `json:"data"`
		Done  bool              `json:"done"`
		Count *int              `json:"count"`
	}
	switch err := json.Unmarshal(response, &list); {
	case err == nil && list.Count != nil:
		return "count " + strconv.Itoa(*list.Count)
	case err == nil && list.Data != nil && list.Done:
		return strconv.Itoa(len(list.Data)) + " items"
	case err == nil && list.Data != nil:
		return strconv.Itoa(len(list.Data)) + "+ items"
	default:
		return strconv.Itoa(len(response)) + " bytes"
	}
}

func (l *largeRun) printReadResults(results []readResult) {
	slices.SortFunc(results, func(a, b readResult) int { return cmp.Compare(b.maximum(), a.maximum()) })
	table := tabwriter.NewWriter(l.out, 0, 0, 2, ' ', tabwriter.AlignRight)
	fmt.Fprintln(table, "max ms\tmedian ms\truns\tresponse\t")
	var slowMaxCount, slowMedianCount int
	for _, t := range results {
		fmt.Fprintf(table, "%.1f\t%.1f\t%d\t%s\t  %s\n", toMilliseconds(t.maximum()), toMilliseconds(t.median()), len(t.latencies), t.summary, t.readRequest)
		if t.maximum() > targetReadLatency {
			slowMaxCount++
		}
		if t.median() > targetReadLatency {
			slowMedianCount++
		}
	}
	_ = table.Flush()
	l.printLine("of %d requests, %d took over %s at the median and %d at worst; + marks a list with more pages", len(results), slowMedianCount, targetReadLatency, slowMaxCount)
}

// createWebTokens returns tokens for the large application's portal and for the console.
func (l *largeRun) createWebTokens(ctx context.Context) (portalToken, consoleToken string, err error) {
	var access struct {
		Token string `json:"token"`
		URL   string `json:"url"`
	}
	response, err := l.tenant.getAPIClient().fetchBody(ctx, http.MethodPost, "/api/v1/auth/app-portal-access/"+l.dataset.busy.endpoints[0].app.uid, struct{}{})
	if err == nil {
		err = json.Unmarshal(response, &access)
	}
	if err == nil {
		err = runCommand(ctx, l.Binary, l.running.env, &access, "tenant", "link", "create", id.Tenant.Format(l.dataset.tenant), "benchmark", "--role", "admin")
	}
	if err != nil {
		return "", "", err
	}
	_, consoleToken, _ = strings.Cut(access.URL, "#")
	return access.Token, consoleToken, nil
}

// newPlaceholderReplacer substitutes the dataset's ids and times for the placeholders in a readRequest.
func (d *dataset) newPlaceholderReplacer() *strings.Replacer {
	oldest := d.busy.getMessage(0)
	attempt, _, _ := oldest.getAttempt(0)
	formatTime := func(t time.Time) string { return t.UTC().Format(time.RFC3339) }
	pairs := []string{
		"{tenant}", id.Tenant.Format(d.tenant), "{large}", id.Application.Format(oldest.endpoint.app.id),
		"{oldest}", id.Message.Format(oldest.id), "{attempt}", id.Attempt.Format(attempt),
		"{start}", formatTime(d.start), "{middle}", formatTime(d.start.Add(d.end.Sub(d.start) / 2)), "{now}", formatTime(time.Now()),
		"{month}", formatTime(time.Now().Add(-27 * 24 * time.Hour)),
	}
	for name, e := range map[string]*seedEndpoint{
		"busy": oldest.endpoint, "failed": d.failures.endpoints[0], "idle": d.endpoints[oldest.endpoint.index+1],
		"paused": d.paused.endpoints[0], "retrying": d.retrying.endpoints[0], "typical": d.typical.endpoints[0],
	} {
		pairs = append(pairs, "{"+name+"}", id.Endpoint.Format(e.id), "{"+name+"-app}", id.Application.Format(e.app.id))
	}
	return strings.NewReplacer(pairs...)
}
