package admission

import (
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/surehook/surehook/internal/model/apperr"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/telemetry"
)

func TestOnlyATenantsExcessRejectionsAreDelayed(t *testing.T) {
	t.Parallel()
	handler := ThrottleRejections(http.NotFoundHandler(), 2048)
	synctest.Test(t, func(t *testing.T) {
		// The result is the bubble's fake time, which passes only in a wait.
		serveRequests := func(count int, tenant id.ID, failure *apperr.Error) time.Duration {
			began := time.Now()
			for range count {
				exchange := &telemetry.Exchange{ResponseWriter: httptest.NewRecorder(), Tenant: tenant, Failure: failure}
				handler.ServeHTTP(exchange, httptest.NewRequest("POST", "/", nil))
			}
			return time.Since(began)
		}
		rejection := apperr.NewNotFound("application")
		assert.InDelta(t, 2, serveRequests(rejectionBurst+2*rejectionsPerSecond, id.ID{1}, rejection).Seconds(), 0.01)
		assert.Zero(t, serveRequests(1000, id.ID{1}, nil))
		assert.Zero(t, serveRequests(rejectionBurst, id.ID{2}, rejection))
	})
}
