package check

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"golang.org/x/net/http/httpguts"

	"github.com/surehook/surehook/internal/model"
)

const maxResponseBytes = 16 << 10

// delivery is a request to make.
type delivery struct {
	id   string
	body []byte
	// keys are the signing keys, in order.
	keys []key
	// age is subtracted from the current time for webhook-timestamp.
	age time.Duration
}

type key int

const (
	validKey key = iota
	invalidKey
)

type sender struct {
	url     string
	header  http.Header
	signers [2]*standardwebhooks.Webhook
	client  *http.Client
}

func newSender(options Options) (*sender, error) {
	secret, err := model.ParseSecret(options.Secret)
	if err != nil {
		return nil, fmt.Errorf("--secret %w", err)
	}
	s := &sender{
		url: options.URL,
		header: http.Header{
			"Content-Type":        {"application/json"},
			"User-Agent":          {"Surehook-Check"},
			"Surehook-Event-Type": {options.EventType},
			"Surehook-Created-At": {time.Now().UTC().Format(time.RFC3339)},
		},
		client: &http.Client{
			// A connection for each request: copies then race as they do from several
			// workers, and none fails on a connection that the receiver has closed.
			Transport:     &http.Transport{Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true},
			Timeout:       options.Timeout,
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
	}
	for i, line := range options.Headers {
		name, value, found := strings.Cut(line, ":")
		if !found || !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			return nil, fmt.Errorf(`--header number %d is not of the form "Name: value"`, i+1)
		}
		s.header.Set(name, strings.TrimSpace(value))
	}
	for key, secret := range []model.Secret{validKey: secret, invalidKey: model.NewSecret()} {
		s.signers[key], err = standardwebhooks.NewWebhookRaw(secret)
		if err != nil {
			return nil, err
		}
	}
	return s, nil
}

func (s *sender) sendConcurrently(ctx context.Context, d delivery, copies int) []response {
	responses := make([]response, copies)
	start := make(chan struct{})
	signedAt := time.Now().Add(-d.age)
	var sending sync.WaitGroup
	for i := range responses {
		req, err := s.buildRequest(ctx, d, signedAt)
		if err != nil {
			responses[i] = response{err: err}
			continue
		}
		sending.Go(func() {
			<-start
			responses[i] = doRequest(s.client, req)
		})
	}
	close(start)
	sending.Wait()
	return responses
}

func (s *sender) buildRequest(ctx context.Context, d delivery, signedAt time.Time) (*http.Request, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, s.url, bytes.NewReader(d.body))
	if err != nil {
		return nil, err
	}
	signatures := make([]string, len(d.keys))
	for i, key := range d.keys {
		signatures[i], err = s.signers[key].Sign(d.id, signedAt, d.body)
		if err != nil {
			return nil, err
		}
	}
	req.Header = s.header.Clone()
	req.Header.Set(standardwebhooks.HeaderWebhookID, d.id)
	req.Header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(signedAt.Unix(), 10))
	if len(signatures) > 0 {
		req.Header.Set(standardwebhooks.HeaderWebhookSignature, strings.Join(signatures, " "))
	}
	return req, nil
}

// response is an HTTP response or, if status is 0, a transport error.
type response struct {
	status   int
	location string
	body     string
	err      error
	duration time.Duration
}

func doRequest(client *http.Client, req *http.Request) response {
	started := time.Now()
	resp, err := client.Do(req)
	if err != nil {
		// url.Error's message includes the URL, which may contain a token.
		if withURL, ok := errors.AsType[*url.Error](err); ok {
			err = withURL.Err
		}
		return response{err: err, duration: time.Since(started)}
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(io.LimitReader(resp.Body, maxResponseBytes))
	return response{status: resp.StatusCode, location: resp.Header.Get("Location"), body: string(body), err: err, duration: time.Since(started)}
}

func (a response) isAccepted() bool { return a.status/100 == 2 }

// isRejected reports a 4xx status other than the retryable 408 and 429.
func (a response) isRejected() bool {
	return a.status/100 == 4 && a.status != http.StatusRequestTimeout && a.status != http.StatusTooManyRequests
}

func (a response) String() string {
	switch body := strings.TrimSpace(a.body); {
	case a.status == 0:
		return fmt.Sprintf("no answer (%v)", a.err)
	case a.status/100 == 3:
		return fmt.Sprintf("%d, a redirect to %.200q", a.status, a.location)
	case body == "":
		return strconv.Itoa(a.status)
	default:
		return fmt.Sprintf("%d %.200q", a.status, body)
	}
}
