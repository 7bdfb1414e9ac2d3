package telemetry_test

import (
	"encoding/base64"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"path"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/surehook/surehook/internal/app"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/test/apptest"
	"github.com/surehook/surehook/internal/test/testkit"
)

func withDebugLevel(o *app.Options) { o.Settings.LogLevel = slog.LevelDebug }

func waitForLogLine(t *testing.T, s *apptest.Surehook, format string, args ...any) {
	t.Helper()
	pattern := regexp.MustCompile(fmt.Sprintf(format, args...))
	testkit.WaitUntil(t, "a log line matching "+pattern.String(), func() bool { return pattern.MatchString(s.Log()) })
}

func TestLogsCorrelateRequestWithAttempts(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t, withDebugLevel)
	assert.Empty(t, s.Server.MetricsURL, "the metrics listener is off by default")
	tenant, endpoint := id.Tenant.Format(s.TenantID), s.NewApp().NewEndpoint(testkit.NewReceiver(t, testkit.FailFirst(1)).URL)

	sent := s.With("X-Request-Id", "order-17").Post(endpoint.App.Path+"/msg", JSON{"eventType": "a", "payload": 1}).Expect(202)
	message := sent.String("id")
	assert.Equal(t, "order-17", sent.Header.Get("X-Request-Id"))
	waitForLogLine(t, s, `level=DEBUG msg=request request=order-17 route="POST /api/v1/app/:app/msg" status=202 \S+ tenant=%s message=%s`, tenant, message)

	endpoint.WaitStatus(message, "success")
	attempts := s.Get(endpoint.App.Path + "/attempt/msg/" + message).Expect(200).Strings("data.#.id")
	deliveryAttrs := fmt.Sprintf("tenant=%s app=%s message=%s endpoint=%s", tenant, endpoint.App.ID, message, endpoint.ID)
	waitForLogLine(t, s, `level=INFO msg="attempt failed" %s attempt=%s number=1 outcome=status status=500`, deliveryAttrs, attempts[1])
	waitForLogLine(t, s, `level=DEBUG msg="attempt succeeded" %s attempt=%s number=2 outcome=succeeded status=200`, deliveryAttrs, attempts[0])

	message = s.NewApp().NewEndpoint("http://" + testkit.ReserveAddress(t)).App.Send()
	waitForLogLine(t, s, `message=%s .* number=4 outcome=refused status=0 \S+ cause="The connection to \S+ was refused`, message)
	waitForLogLine(t, s, `level=INFO msg="delivery failed" .* message=%s \S+ outcome=exhausted`, message)

	for _, invalidID := range []string{"", "two words", `"quoted"`, "é", strings.Repeat("a", 129)} {
		generatedID := s.As("").With("X-Request-Id", invalidID).Get("/app").Expect(401).Header.Get("X-Request-Id")
		assert.Regexp(t, `^req_\w{26}$`, generatedID)
		waitForLogLine(t, s, `request=%s .* status=401 .*outcome=authentication_failed`, generatedID)
	}
}

func TestNothingConfidentialIsLoggedEvenAtDebug(t *testing.T) {
	t.Parallel()
	const sensitiveValue = "SENSITIVE"
	s := apptest.Start(t, withDebugLevel, apptest.RetrySchedule())
	newLeakingReceiver := func(status int) string {
		return testkit.NewReceiver(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Location", "/moved?token="+sensitiveValue)
			w.WriteHeader(status)
			_, _ = io.WriteString(w, `{"error":"`+sensitiveValue+`"}`)
		}).URL
	}
	basic := base64.StdEncoding.EncodeToString([]byte("user:" + sensitiveValue))
	confidential := []string{sensitiveValue, basic, s.Token, apptest.AdminToken, s.Options.Database.DatabaseURL}

	app := s.NewApp()
	var endpoints []apptest.Endpoint
	for _, url := range []string{newLeakingReceiver(200), newLeakingReceiver(302), newLeakingReceiver(500), "http://" + testkit.ReserveAddress(t)} {
		url = strings.Replace(url, "://", "://user:"+sensitiveValue+"@", 1) + "/" + sensitiveValue + "?token=" + sensitiveValue
		endpoints = append(endpoints, app.NewEndpoint(url, JSON{"headers": JSON{"X-Api-Key": sensitiveValue}}))
	}
	endpoints = append(endpoints, app.NewEndpoint(newLeakingReceiver(200)))
	s.Put(endpoints[4].Path+"/auth", JSON{"oauth2": JSON{"tokenUrl": newLeakingReceiver(400) + "?key=" + sensitiveValue, "clientId": "id", "clientSecret": sensitiveValue}}).Expect(200)
	for _, endpoint := range endpoints {
		rotated := s.Post(endpoint.Path+"/secret/rotate", nil).Expect(200).String("key")
		confidential = append(confidential, strings.TrimPrefix(endpoint.Secret, "whsec_"), strings.TrimPrefix(rotated, "whsec_"))
	}
	portalToken := s.Post("/auth/app-portal-access/"+app.ID, nil).Expect(200).String("token")
	confidential = append(confidential, portalToken)
	ingestURL := s.Post("/ingest/api/v1/source", JSON{"name": "Code", "type": "github", "config": JSON{"secret": sensitiveValue}}).Expect(201).String("ingestUrl")
	confidential = append(confidential, path.Base(ingestURL))

	assert.Equal(t, 401, postUnsigned(t, ingestURL))
	s.As(portalToken).Get(app.Path + "/msg?tag=" + sensitiveValue).Expect(200)
	s.Admin().Get("/admin/tenant").Expect(200)
	s.As(sensitiveValue).Get("/app").Expect(401)
	s.Get("/app/" + sensitiveValue).Expect(404)
	s.Post(app.Path+"/msg", `{"eventType":"a","payload":`+sensitiveValue+`}`).Expect(422)
	s.Post(app.Path+"/msg", JSON{"eventType": "a", "payload": 1, sensitiveValue: 1}).Expect(422)
	s.With("Idempotency-Key", sensitiveValue).With("Traceparent", sensitiveValue).Post(app.Path+"/msg", JSON{"eventType": "a", "payload": JSON{"card": sensitiveValue}}).Expect(202)
	s.Post("/msg/batch", JSON{"messages": []JSON{{"app": app.ID, "eventType": "a", "payload": sensitiveValue}}}).Expect(200)

	for _, outcome := range []string{"succeeded", "redirect", "status", "refused", "auth"} {
		waitForLogLine(t, s, `(?s)(number=1 outcome=%s .*){2}`, outcome)
	}
	s.Server.Stop()
	for _, secret := range confidential {
		assert.NotContains(t, s.Log(), secret)
	}
}
