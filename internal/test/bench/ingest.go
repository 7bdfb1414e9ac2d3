package bench

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"time"
)

const (
	sourcesPath  = "/ingest/api/v1/source"
	stripeSecret = "whsec_benchmark"
)

// sourceTenant creates a Stripe source instead of each application.
type sourceTenant struct{ surehookTenant }

type sourceIn struct {
	Name   string `json:"name"`
	Type   string `json:"type"`
	Config struct {
		Secret string `json:"secret"`
	} `json:"config"`
}

func (t sourceTenant) createApplication(ctx context.Context, name string, receivers []*receiver, disabled bool) (application, error) {
	in := sourceIn{Name: name, Type: "stripe"}
	in.Config.Secret = stripeSecret
	response, err := t.fetchBody(ctx, http.MethodPost, sourcesPath, in)
	if err != nil {
		return application{}, err
	}
	var source struct {
		ID        string `json:"id"`
		IngestURL string `json:"ingestUrl"`
	}
	if err := json.Unmarshal(response, &source); err != nil {
		return application{}, err
	}
	ingest, err := url.Parse(source.IngestURL)
	if err != nil {
		return application{}, err
	}
	return t.addEndpoints(ctx, application{id: source.ID, sendPath: ingest.RequestURI()}, sourcesPath+"/"+source.ID, receivers, disabled)
}

// buildIngestRequest encodes the payload as a Stripe event whose id serves as the idempotency key.
func (c *loadClient) buildIngestRequest(message int, key string) (path string) {
	s := c.stream
	path = s.apps[message%len(s.apps)].sendPath
	c.body = append(append(append(c.body[:0], `{"id":"evt_`...), key...), '"')
	payloadStart := len(c.body)
	c.body = s.payloads.append(c.body, message)
	c.body[payloadStart] = ','

	now := time.Now().Unix()
	mac := hmac.New(sha256.New, []byte(stripeSecret))
	fmt.Fprintf(mac, "%d.", now)
	mac.Write(c.body)
	c.header = fmt.Appendf(c.header[:0], "POST %s HTTP/1.1\r\nHost: %s\r\nStripe-Signature: t=%d,v1=%x\r\n"+
		"Content-Type: application/json\r\nContent-Length: %d\r\n\r\n", path, s.tenant.getAPIClient().address, now, mac.Sum(nil), len(c.body))
	return path
}
