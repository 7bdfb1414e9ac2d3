package apptest

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOnlyPayloadsMayHaveDuplicateKeys(t *testing.T) {
	t.Parallel()
	check := func(members string) error {
		body := `{"id":"msg_1","timestamp":"2026-01-02T03:04:05Z","eventType":"a.b",` + members + `}`
		request := httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/api/v1/app/a/msg/m", nil)
		return checkContract(request, Response{Status: http.StatusOK, Header: http.Header{"Content-Type": {"application/json"}}, Body: []byte(body)})
	}
	assert.NoError(t, check(`"payload":{"a":1,"a":2}`))
	assert.Error(t, check(`"payload":{"a":1,"a":2},"eventType":"c.d"`))
}
