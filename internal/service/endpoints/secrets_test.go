package endpoints_test

import (
	"encoding/base64"
	"net/http"
	"slices"
	"strings"
	"testing"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/access"
	"github.com/surehook/surehook/internal/service/endpoints"
	"github.com/surehook/surehook/internal/test/apptest"
	"github.com/surehook/surehook/internal/test/testkit"
)

func TestSecrets(t *testing.T) {
	runCases(t, map[string]func(*testing.T, fixture){
		"forms": testSecretFormats, "rotation": testRotation, "too many old": testOldSecretLimit, "at rest": testEncryptionAtRest,
		"not for everyone": testSecretPermissions, "verify": testVerify,
	})
}

func testSecretFormats(t *testing.T, s fixture) {
	raw := []byte(strings.Repeat("k", 32))
	padded := "whsec_" + base64.StdEncoding.EncodeToString(raw)
	endpoint := s.app.NewEndpoint(s.receiver.URL, JSON{"secret": base64.RawStdEncoding.EncodeToString(raw)})
	assert.Equal(t, padded, s.Get(endpoint.Path+"/secret").String("key"))
	assert.NoError(t, s.sendAndReceive().Verify(padded))

	for _, invalid := range []string{"x", "whsec_", "", "whsec_" + base64.StdEncoding.EncodeToString(raw[:23]), "whsec_" + strings.Repeat("A", 104)} {
		s.Post(s.app.Path+"/endpoint", JSON{"url": s.receiver.URL, "secret": invalid}).ExpectInvalid("body.secret")
		s.Post(endpoint.Path+"/secret/rotate", JSON{"key": invalid}).ExpectInvalid("body.key")
	}
	for _, invalid := range []int{-1, 604801, 1 << 62} {
		s.Post(endpoint.Path+"/secret/rotate", JSON{"gracePeriodSeconds": invalid}).ExpectInvalid("body.gracePeriodSeconds")
	}
	random := s.app.NewEndpoint(s.receiver.URL, JSON{"secret": nil})
	assert.Regexp(t, `^whsec_[A-Za-z0-9+/]{43}=$`, s.Get(random.Path+"/secret").String("key"))
}

// listSigningSecrets sends a message and returns, for each of its signatures in order, which of the secrets made it.
func (s fixture) listSigningSecrets(secrets ...string) (signers []string) {
	request := s.sendAndReceive()
	for signature := range strings.FieldsSeq(request.Header.Get("Webhook-Signature")) {
		request.Header = request.Header.Clone()
		request.Header.Set("Webhook-Signature", signature)
		i := slices.IndexFunc(secrets, func(secret string) bool { return request.Verify(secret) == nil })
		require.GreaterOrEqual(s.t, i, 0, "a signature was made with an unknown secret")
		signers = append(signers, secrets[i])
	}
	return signers
}

func testRotation(t *testing.T, s fixture) {
	endpoint := s.app.NewEndpoint(s.receiver.URL)
	rotateSecret := func(body any) string { return s.Post(endpoint.Path+"/secret/rotate", body).Expect(200).String("key") }
	a := endpoint.Secret
	assert.Equal(t, []string{a}, s.listSigningSecrets(a))

	b := rotateSecret(nil)
	assert.Equal(t, b, s.Get(endpoint.Path+"/secret").String("key"))
	assert.Equal(t, []string{b, a}, s.listSigningSecrets(a, b))

	c := rotateSecret(JSON{"gracePeriodSeconds": 1})
	testkit.WaitUntil(t, "the short overlap alone to end", func() bool { return slices.Equal([]string{c, a}, s.listSigningSecrets(a, b, c)) })

	assert.Equal(t, a, rotateSecret(JSON{"key": a}))
	assert.Equal(t, []string{a, c}, s.listSigningSecrets(a, c))

	s.Delete(endpoint.Path + "/secret/previous").Expect(204)
	assert.Equal(t, []string{a}, s.listSigningSecrets(a, c))

	keyed := s.With("Idempotency-Key", "k")
	d := keyed.Post(endpoint.Path+"/secret/rotate", nil).String("key")
	assert.Equal(t, d, keyed.Post(endpoint.Path+"/secret/rotate", nil).String("key"))
	assert.Equal(t, []string{d, a}, s.listSigningSecrets(a, d))

	assert.Equal(t, []string{
		"endpoint.secret.rotated", "endpoint.secret.previous_ended", "endpoint.secret.rotated", "endpoint.secret.rotated",
		"endpoint.secret.viewed", "endpoint.secret.rotated", "endpoint.created",
	}, s.Get("/audit-log").Strings(`data.#(target=="`+endpoint.ID+`")#.action`))
}

func testOldSecretLimit(t *testing.T, s fixture) {
	endpoint := s.app.NewEndpoint(s.receiver.URL)
	secrets := []string{endpoint.Secret}
	for range 10 {
		secrets = slices.Insert(secrets, 0, s.Post(endpoint.Path+"/secret/rotate", nil).Expect(200).String("key"))
	}
	assert.Contains(t, s.Post(endpoint.Path+"/secret/rotate", nil).Expect(400).String("detail"), "10 old secrets")
	assert.Equal(t, secrets, s.listSigningSecrets(secrets...))

	afterLeak := s.Post(endpoint.Path+"/secret/rotate", JSON{"gracePeriodSeconds": 0}).Expect(200).String("key")
	assert.Equal(t, []string{afterLeak}, s.listSigningSecrets(afterLeak))
}

func testEncryptionAtRest(t *testing.T, s fixture) {
	secret := model.Secret("a signing secret that is easy to spot")
	endpoint := s.app.NewEndpoint(addUserinfo(s.receiver.URL, "u:url-password"),
		JSON{"secret": secret.Reveal(), "headers": JSON{"X-Plain": "header-value"}, "description": "in the clear"})
	s.Put(endpoint.Path+"/auth", JSON{"oauth2": JSON{"tokenUrl": s.receiver.URL, "clientId": "id", "clientSecret": "client-secret"}}).Expect(200)

	db := s.server.DB()
	readRow := func() (row string, ciphertext []byte) {
		require.NoError(t, db.QueryRow(t.Context(), `SELECT e::text, credentials FROM endpoints e WHERE tenant_id = $1`, s.TenantID).Scan(&row, &ciphertext))
		return row, ciphertext
	}
	row, ciphertext := readRow()
	require.Contains(t, row, "in the clear")
	require.NotEmpty(t, ciphertext)
	for _, hidden := range []string{string(secret), base64.RawStdEncoding.EncodeToString(secret), "url-password", "header-value", "client-secret"} {
		assert.NotContains(t, row+string(ciphertext), hidden)
	}

	s.Delete(endpoint.Path).Expect(204)
	_, ciphertext = readRow()
	assert.Nil(t, ciphertext)
}

func testSecretPermissions(t *testing.T, s fixture) {
	endpoint := s.app.NewEndpoint(s.receiver.URL, JSON{"headers": JSON{"Authorization": "Bearer hidden"}})
	reader := s.As(s.Post("/api-key", JSON{"name": "Reader", "kind": "read-only"}).Expect(201).String("token"))
	viewer := s.As(s.Post("/auth/app-portal-access/"+s.app.ID, JSON{"capabilities": []string{"ViewBase"}}).Expect(200).String("token"))
	for _, client := range []*apptest.Client{reader, viewer} {
		assert.NotContains(t, string(client.Get(endpoint.Path+"/headers").Expect(200).Body), "hidden")
		client.Get(endpoint.Path + "/secret").Expect(403)
		client.Post(endpoint.Path+"/secret/rotate", nil).Expect(403)
		client.Post(endpoint.Path+"/verify", nil).Expect(403)
		client.Patch(endpoint.Path, JSON{"url": s.receiver.URL + "/mine"}).Expect(403)
	}

	// Every credential that manages endpoints also reads secrets, but the use cases must not rely on that.
	manager := access.Caller{Scope: model.Scope{Tenant: s.TenantID}, Permissions: access.ManageEndpoints | access.ManageSecrets}
	service, ref := s.server.Server.Services.Endpoints, model.EndpointRef{App: model.CustomerApp(s.app.ID), Name: endpoint.ID}
	secret, err := service.RotateSecret(t.Context(), manager, ref, endpoints.Rotation{})
	assert.NoError(t, err)
	assert.Nil(t, secret)
}

// newChallengeHandler returns a handler that signs challenges with secret, after calling beforeResponse.
func newChallengeHandler(t *testing.T, secret string, beforeResponse func()) http.HandlerFunc {
	webhook, err := standardwebhooks.NewWebhook(secret)
	require.NoError(t, err)
	return func(w http.ResponseWriter, r *http.Request) {
		beforeResponse()
		response := webhook.EndpointVerificationResponse(r.Header.Get(standardwebhooks.HeaderWebhookChallenge))
		w.Header().Set(standardwebhooks.HeaderWebhookChallengeResponse, response)
	}
}

func testVerify(t *testing.T, s fixture) {
	endpoint := s.app.NewEndpoint(s.receiver.URL, JSON{"headers": JSON{"X-Team": "a"}})
	path := endpoint.Path + "/verify"
	isVerified := func() bool { return s.Get(endpoint.Path).Get("verifiedAt").Exists() }
	assert.Contains(t, s.Post(path, nil).Expect(200).String("cause"), "no webhook-challenge-response")
	s.receiver.Respond(newChallengeHandler(t, model.NewSecret().Reveal(), func() {}))
	assert.Contains(t, s.Post(path, nil).Expect(200).String("cause"), "not made with its signing secret")
	assert.False(t, isVerified())

	// The receiver still uses the old secret.
	s.Post(endpoint.Path+"/secret/rotate", nil).Expect(200)
	s.receiver.Respond(newChallengeHandler(t, endpoint.Secret, func() {}))
	assert.JSONEq(t, `{"verified": true}`, string(s.With("Idempotency-Key", "k").Post(path, nil).Expect(200).Body))
	challenge := s.receiver.Requests()[2]
	assert.NoError(t, challenge.Verify(endpoint.Secret))
	assert.Equal(t, "a", challenge.Header.Get("X-Team"))
	s.Put(endpoint.Path, JSON{"url": s.receiver.URL}).Expect(200)
	assert.True(t, isVerified())

	s.receiver.Respond(newChallengeHandler(t, endpoint.Secret, func() {
		assert.Equal(t, 200, s.Patch(endpoint.Path, JSON{"url": s.receiver.URL + "/unproven"}).Status)
	}))
	s.With("Idempotency-Key", "again").Post(path, nil).Expect(409)
	assert.False(t, isVerified())
}
