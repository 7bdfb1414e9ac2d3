package providers

import (
	"crypto/hmac"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"hash"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/model/apperr"
)

const (
	secret, otherSecret = "whsec_c2VjcmV0IG9uZQ==", "whsec_c2VjcmV0IHR3bw=="
	signedAt            = 1_700_000_000
)

func computeMAC(algorithm func() hash.Hash, key, content string) []byte {
	h := hmac.New(algorithm, []byte(key))
	h.Write([]byte(content))
	return h.Sum(nil)
}

func hexMAC(key, content string) string {
	return hex.EncodeToString(computeMAC(sha256.New, key, content))
}

func base64MAC(key, content string) string {
	return base64.StdEncoding.EncodeToString(computeMAC(sha256.New, key, content))
}

// newRequest takes alternating header names and values.
func newRequest(body string, headers ...string) Request {
	r := Request{Header: http.Header{}, Body: []byte(body), Time: time.Unix(signedAt, 0)}
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	return r
}

// scheme signs requests as a provider does. The tests of package sources use the providers' own SDKs.
type scheme struct {
	config Config
	header string
	sign   func(key, body string) string
	// otherHeaders alternates names and values.
	otherHeaders []string
	hasTimestamp bool
}

func (s scheme) newSignedRequest(key, body string) Request {
	return newRequest(body, append([]string{s.header, s.sign(key, body)}, s.otherHeaders...)...)
}

func listSchemes() []scheme {
	at := strconv.Itoa(signedAt)
	hub := func(key, body string) string { return "sha256=" + hexMAC(key, body) }
	standard := func(key, body string) string {
		raw, _ := base64.StdEncoding.DecodeString(strings.TrimPrefix(key, "whsec_"))
		return "v1," + base64MAC(string(raw), "msg_1."+at+"."+body)
	}
	config := func(provider Name) Config { return Config{Provider: provider, Secret: secret} }
	return []scheme{
		{config(Stripe), "Stripe-Signature", func(key, body string) string { return "t=" + at + ",v1=" + hexMAC(key, at+"."+body) }, nil, true},
		{config(Razorpay), "X-Razorpay-Signature", hexMAC, nil, false},
		{Config{Provider: Meta, Secret: secret, VerifyToken: "hello"}, "X-Hub-Signature-256", hub, nil, false},
		{config(GitHub), "X-Hub-Signature-256", hub, nil, false},
		{config(Shopify), "X-Shopify-Hmac-Sha256", base64MAC, nil, false},
		{config(Shopify), "Shopify-Hmac-Sha256", base64MAC, nil, false},
		{config(StandardWebhooks), "Webhook-Signature", standard, []string{"Webhook-Id", "msg_1", "Webhook-Timestamp", at}, true},
		{config(StandardWebhooks), "Svix-Signature", standard, []string{"Svix-Id", "msg_1", "Svix-Timestamp", at}, true},
		{
			Config{Provider: HMAC, Secret: secret,
				SignatureHeader: "X-Signature", SignaturePrefix: "v0=", SignedContent: "v0:{timestamp}:{body}", TimestampHeader: "X-Time", IDPointers: []string{"/id"}},
			"X-Signature", func(key, body string) string { return "v0=" + hexMAC(key, "v0:"+at+":"+body) }, []string{"X-Time", at}, true,
		},
	}
}

func TestEverySchemeRejectsWhatItsProviderDidNotSign(t *testing.T) {
	t.Parallel()
	const body = `{"note": "₹"} `
	for _, s := range listSchemes() {
		t.Run(string(s.config.Provider)+" "+s.header, func(t *testing.T) {
			t.Parallel()
			verify := func(r Request) error { _, err := s.config.Verify(r); return err }
			newDelayedRequest := func(wait time.Duration, key string) Request {
				r := s.newSignedRequest(key, body)
				r.Time = r.Time.Add(wait)
				return r
			}
			var fieldErrors apperr.FieldErrors
			s.config.Check(&fieldErrors)
			require.NoError(t, fieldErrors.Err())

			assert.NoError(t, verify(s.newSignedRequest(secret, body)))
			assert.ErrorIs(t, verify(s.newSignedRequest(otherSecret, body)), ErrSignature)
			assert.ErrorIs(t, verify(s.newSignedRequest("", body)), ErrSignature)
			assert.ErrorIs(t, verify(newRequest(body, s.otherHeaders...)), ErrUnsigned)
			changed := s.newSignedRequest(secret, body)
			changed.Body = []byte(strings.TrimSpace(body))
			assert.ErrorIs(t, verify(changed), ErrSignature)
			truncated := s.newSignedRequest(secret, body)
			truncated.Header.Set(s.header, s.sign(secret, body)[:len(s.sign(secret, body))-4])
			assert.Error(t, verify(truncated))

			for _, second := range []time.Duration{time.Second, -time.Second} {
				assert.NoError(t, verify(newDelayedRequest(300*second, secret)))
				if err := verify(newDelayedRequest(301*second, secret)); s.hasTimestamp {
					assert.ErrorIs(t, err, ErrTimestamp)
				} else {
					assert.NoError(t, err)
				}
			}
			s.config.ToleranceSeconds = 3600
			assert.NoError(t, verify(newDelayedRequest(time.Hour, secret)))

			s.config.OldSecrets = []RetiredSecret{{Secret: otherSecret, ExpiresAt: time.Unix(signedAt+60, 0)}}
			assert.NoError(t, verify(newDelayedRequest(59*time.Second, otherSecret)))
			assert.ErrorIs(t, verify(newDelayedRequest(time.Minute, otherSecret)), ErrSignature)
			assert.NoError(t, verify(newDelayedRequest(time.Minute, secret)))

			s.config.Secret = ""
			assert.ErrorIs(t, verify(s.newSignedRequest("", body)), ErrNoSecret)
		})
	}
}

func TestStripeHeader(t *testing.T) {
	t.Parallel()
	const body = `{"data": {"object": {"id": "pi_1", "type": "card"}}, "id": "evt_1", "type": "payment_intent.succeeded"}`
	config := Config{Provider: Stripe, Secret: secret}
	expand := strings.NewReplacer("GOOD", hexMAC(secret, "1700000000."+body), "OLD", hexMAC(otherSecret, "1700000000."+body)).Replace
	for header, expected := range map[string]error{
		"t=1700000000,v1=OLD,v1=GOOD": nil, "v1=GOOD, v1=zz, t=1700000000": nil,
		"t=1700000000,v0=GOOD": ErrUnsigned, "t=1700000000,v0=GOOD,v1=OLD": ErrSignature,
		"t=1700000001,v1=GOOD": ErrSignature, "v1=GOOD": ErrUnsigned, "t=1700000000,v1=": ErrUnsigned,
	} {
		event, err := config.Verify(newRequest(body, "Stripe-Signature", expand(header)))
		if assert.ErrorIs(t, err, expected, header); expected == nil {
			assert.Equal(t, Event{ID: "evt_1", Type: "payment_intent.succeeded"}, event)
		}
	}
}

func TestGitHubsDocumentedExample(t *testing.T) {
	t.Parallel()
	config := Config{Provider: GitHub, Secret: "It's a Secret to Everybody"}
	event, err := config.Verify(newRequest("Hello, World!", "X-GitHub-Event", "push", "X-GitHub-Delivery", "1",
		"X-Hub-Signature-256", "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17"))
	require.NoError(t, err)
	assert.Equal(t, Event{ID: "1", Type: "push"}, event)

	_, err = config.Verify(newRequest("Hello, World!", "X-Hub-Signature", "sha1="+hex.EncodeToString(computeMAC(sha1.New, config.Secret, "Hello, World!"))))
	assert.ErrorIs(t, err, ErrUnsigned)
}

func TestShopifyEvents(t *testing.T) {
	t.Parallel()
	config := Config{Provider: Shopify, Secret: secret}
	event, err := config.Verify(newRequest("{}", "Shopify-Hmac-Sha256", base64MAC(secret, "{}"), "Shopify-Topic", "Product", "Shopify-Action", "update",
		"Shopify-Webhook-Id", "w-1", "Shopify-Event-Id", "e-1", "Shopify-Shop-Domain", "not a domain"))
	require.NoError(t, err)
	assert.Equal(t, Event{ID: "w-1", Type: "Product.update"}, event)
}

func TestCustomHMACSchemes(t *testing.T) {
	t.Parallel()
	const body = `{"type": "a/b", "n": 9007199254740993, "a.b": {"c/d": ["x", "y"]}, "x": "ab", "y": "c", "p": "a", "q": "bc", "nil": null}`
	read := func(options Options, headers ...string) (Event, error) {
		options.SignatureHeader = "Signature"
		config := Config{Provider: HMAC, Secret: secret, Options: options}
		return config.Verify(newRequest(body, headers...))
	}
	getID := func(pointers ...string) string {
		event, err := read(Options{IDPointers: pointers}, "Signature", hexMAC(secret, body))
		require.NoError(t, err)
		return event.ID
	}
	assert.Equal(t, "9007199254740993", getID("/n"))
	assert.Equal(t, "y", getID("/a.b/c~1d/1"))
	assert.NotEqual(t, getID("/x", "/y"), getID("/p", "/q"))
	for _, none := range [][]string{nil, {"/absent"}, {"/nil"}, {"/x", "/absent"}, {"/*"}, {"/a.b/c~1d/#"}, {"/@this"}} {
		assert.Empty(t, getID(none...), "%q", none)
	}

	event, err := read(Options{Algorithm: SHA512, Encoding: Base64, SignaturePrefix: "v1,", TypeHeader: "Kind"},
		"Kind", "order:paid", "Signature", "v1,AAAA v1,"+base64.StdEncoding.EncodeToString(computeMAC(sha512.New, secret, body)))
	require.NoError(t, err)
	assert.Equal(t, Event{Type: "order.paid"}, event)

	event, err = read(Options{Algorithm: SHA1, TypePointer: "/x"}, "Signature", fmt.Sprintf("%X", computeMAC(sha1.New, secret, body)))
	require.NoError(t, err)
	assert.Equal(t, Event{Type: "ab"}, event)

	covered, signature := Options{SignedContent: "{body}.{id}", IDHeader: "Id"}, hexMAC(secret, body+".7")
	event, err = read(covered, "Id", "7", "Signature", signature)
	require.NoError(t, err)
	assert.Equal(t, Event{ID: "7", Type: "a.b"}, event)
	_, err = read(covered, "Id", "8", "Signature", signature)
	assert.ErrorIs(t, err, ErrSignature)
}

func TestEventIDAndTypeNormalization(t *testing.T) {
	t.Parallel()
	for input, expected := range map[string]string{"": "", "evt_1": "evt_1", "msg_1": "_msg_1", "_msg_1": "__msg_1"} {
		assert.Equal(t, expected, normalizeEventID(input))
	}
	assert.Equal(t, fmt.Sprintf("sha256.%x", sha256.Sum256([]byte("a="))), normalizeEventID("a="))
	for input, expected := range map[string]string{
		"": "webhook", "..": "webhook", "orders/paid.": "orders.paid", "v2.core.account[identity].updated": "v2.core.account_identity_.updated",
	} {
		assert.Equal(t, expected, normalizeEventType(input))
	}
}

func TestBadConfigsNameTheirField(t *testing.T) {
	t.Parallel()
	newHMACConfig := func(options Options) Config {
		options.SignatureHeader = "Signature"
		return Config{Provider: HMAC, Secret: secret, Options: options}
	}
	for field, configs := range map[string][]Config{
		"provider": {{}, {Provider: "paypal"}},
		"config.secret": {
			{Provider: None, Secret: "x"}, {Provider: Razorpay, Secret: "x\n"}, {Provider: Stripe, Secret: "sk_test_1"},
			{Provider: StandardWebhooks, Secret: "whsec_"}, {Provider: StandardWebhooks, Secret: "not base64"}, {Provider: Shopify, Secret: strings.Repeat("x", 1025)},
		},
		"config.verifyToken":     {{Provider: Meta, Secret: "x"}, {Provider: GitHub, Secret: "x", VerifyToken: "x"}},
		"config.signatureHeader": {{Provider: HMAC, Secret: "x"}, {Provider: None, SignatureHeader: "Signature"}},
		"config.toleranceSeconds": {
			{Provider: Stripe, Secret: "x", ToleranceSeconds: -1}, {Provider: GitHub, Secret: "x", ToleranceSeconds: 1},
			newHMACConfig(Options{ToleranceSeconds: 1}),
		},
		"config.algorithm": {newHMACConfig(Options{Algorithm: "md5"})},
		"config.encoding":  {newHMACConfig(Options{Encoding: "base32"})},
		"config.signedContent": {
			newHMACConfig(Options{SignedContent: "{timestamp}", TimestampHeader: "T"}), newHMACConfig(Options{TimestampHeader: "T"}),
			newHMACConfig(Options{SignedContent: "{body}", TimestampHeader: "T"}), newHMACConfig(Options{SignedContent: "{timestamp}{body}"}),
			newHMACConfig(Options{SignedContent: "{id}{body}"}), newHMACConfig(Options{SignedContent: "{url}{body}"}),
		},
		"config.idHeader": {newHMACConfig(Options{IDHeader: "a b"})},
		"config.idPointers": {
			newHMACConfig(Options{IDPointers: []string{"id"}}), newHMACConfig(Options{IDPointers: []string{""}}), newHMACConfig(Options{IDPointers: []string{"/a/"}}),
			newHMACConfig(Options{IDPointers: []string{"/id"}, IDHeader: "Id"}),
		},
		"config.typePointer": {newHMACConfig(Options{TypePointer: "/a~2"}), newHMACConfig(Options{TypePointer: "/a", TypeHeader: "A"})},
	} {
		for _, config := range configs {
			var fieldErrors apperr.FieldErrors
			config.Check(&fieldErrors)
			if assert.Len(t, fieldErrors, 1, "%+v", config) {
				assert.Equal(t, "body."+field, strings.Join(fieldErrors[0].Location, "."), "%+v", config)
			}
		}
	}
}
