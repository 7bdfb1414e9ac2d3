package sources_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/test/apptest"
	"github.com/surehook/surehook/internal/test/testkit"
)

type (
	JSON    = apptest.JSON
	headers = map[string]string
)

const (
	sourcesPath = "/ingest/api/v1/source"
	secret      = "whsec_dGhlIHByb3ZpZGVyJ3Mgc2lnbmluZyBzZWNyZXQ="
)

func TestMain(m *testing.M) { testkit.Main(m) }

// runTenantSubtests runs the cases in parallel on one server, each with its own tenant.
func runTenantSubtests(t *testing.T, cases map[string]func(*testing.T, *apptest.Surehook, *apptest.Client)) {
	s := apptest.Start(t)
	for name, run := range cases {
		tenant := s.NewTenant(name)
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			run(t, s, tenant.For(t))
		})
	}
}

func computeHexMAC(key, content string) string {
	mac := hmac.New(sha256.New, []byte(key))
	mac.Write([]byte(content))
	return hex.EncodeToString(mac.Sum(nil))
}

func newStripeConfig() JSON   { return JSON{"type": "stripe", "config": JSON{"secret": secret}} }
func newRazorpayConfig() JSON { return JSON{"provider": "razorpay", "config": JSON{"secret": secret}} }

func buildStripeEvent(id string) string { return `{"id": "` + id + `", "type": "charge.succeeded"}` }

// buildStripeHeaders has a v1 signature for each key.
func buildStripeHeaders(at time.Time, body string, keys ...string) headers {
	signature := fmt.Sprintf("t=%d", at.Unix())
	for _, key := range keys {
		signature += ",v1=" + computeHexMAC(key, fmt.Sprintf("%d.%s", at.Unix(), body))
	}
	return headers{"Stripe-Signature": signature, "Content-Type": "application/json; charset=utf-8"}
}

func postAsStripe(source apptest.Source, key, body string) apptest.Response {
	return source.Ingest(buildStripeHeaders(time.Now(), body, key), body)
}

// getCounts returns accepted, repeated and rejected.
func getCounts(client *apptest.Client, source apptest.Source) [3]int {
	response := client.Get(source.Path).Expect(200)
	return [3]int{response.Int("counts.accepted"), response.Int("counts.repeated"), response.Int("counts.rejected")}
}

func TestProviderSDKs(t *testing.T) {
	t.Parallel()
	require.DirExists(t, "testdata/sdks/node_modules", "run make test, or npm ci in that directory")
	s, receiver := apptest.Start(t), testkit.NewReceiver(t, testkit.RespondWith(204))
	razorpay := s.NewSource(newRazorpayConfig(), JSON{"uid": "razorpay"})
	razorpay.NewEndpoint(receiver.URL+"/razorpay", JSON{"secret": secret})

	script := exec.CommandContext(t.Context(), "node", "testdata/sdks/providers.js")
	script.Env = append(os.Environ(), "SERVER_URL="+s.URL, "API_KEY="+s.Token, "RECEIVER_URL="+receiver.URL, "RAZORPAY_URL="+razorpay.IngestURL, "SECRET="+secret)
	output, err := script.CombinedOutput()
	require.NoError(t, err, "%s", output)

	var forwarded []string
	for _, r := range receiver.Wait(t, 6) {
		assert.NoError(t, r.Verify(secret))
		forwarded = append(forwarded, fmt.Sprintf("%s %s %s %s", r.Target, r.Header.Get("Surehook-Event-Type"), r.Header.Get("Surehook-Event-Id"), r.Body))
		if r.Header.Get("Surehook-Event-Id") == "form-1" {
			assert.Equal(t, "application/x-www-form-urlencoded", r.Header.Get("Content-Type"))
		}
	}
	assert.ElementsMatch(t, []string{
		`/stripe charge.succeeded evt_1 {"id": "evt_1", "type": "charge.succeeded", "note": "₹"}`,
		`/github issues.opened json-1 {"action": "opened", "title": "₹ & more"}`,
		`/github issues.opened form-1 payload=%7B%22action%22%3A+%22opened%22%2C+%22title%22%3A+%22%E2%82%B9+%26+more%22%7D`,
		`/svix user.created _msg_1 {"type": "user.created", "note": "₹"}`,
		`/shopify orders.paid hook-1 {"id": 1, "note": "₹"}`,
		`/razorpay payment.captured Rzp1 {"event": "payment.captured", "note": "₹"}`,
	}, forwarded)
	assert.Equal(t, []string{"shop.myshopify.com"}, s.Get(sourcesPath+"/shopify/msg/hook-1").Expect(200).Strings("channels"))
}
