package admission

import (
	"context"
	"net/http/httptest"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/access"
	"github.com/surehook/surehook/internal/model/apperr"
	"github.com/surehook/surehook/internal/model/id"
)

func newKeyCaller(tenant byte) access.Caller {
	return access.Caller{Scope: model.Scope{Tenant: id.ID{tenant}}, Permissions: access.AllPermissions, Actor: access.Actor{Kind: access.ActorAPIKey}}
}

func newPortalCaller(tenant, app byte) access.Caller {
	return access.Caller{Scope: model.Scope{Tenant: id.ID{tenant}, App: id.ID{app}}, Permissions: access.Read, Actor: access.Actor{Kind: access.ActorPortal}}
}

func TestOpenRequestsAreLimitedAtEachLevel(t *testing.T) {
	t.Parallel()
	limiter := NewRequestLimiter(2048, 16)
	var admissions []*Admission
	admitUntilRejected := func(caller access.Caller, class RequestClass, expectedCode apperr.Code) int {
		for count := 0; ; count++ {
			response := httptest.NewRecorder()
			admission, err := limiter.Admit(caller, class, response, httptest.NewRequest("POST", "/", nil))
			if err != nil {
				assert.Equal(t, expectedCode, apperr.From(err).Code)
				assert.Equal(t, "close", response.Header().Get("Connection"))
				return count
			}
			admissions = append(admissions, admission)
		}
	}
	for app := range byte(6) {
		assert.Equal(t, 32, admitUntilRejected(newPortalCaller(1, 1+app), ClassSend, apperr.RateLimited))
	}
	assert.Zero(t, admitUntilRejected(newPortalCaller(1, 7), ClassStandard, apperr.RateLimited))
	assert.Equal(t, 256-192, admitUntilRejected(newKeyCaller(1), ClassOutbound, apperr.RateLimited))
	assert.Equal(t, 1536-256, admitUntilRejected(newKeyCaller(1), ClassSend, apperr.Unavailable))
	assert.Equal(t, 256, admitUntilRejected(newKeyCaller(2), ClassStandard, apperr.RateLimited))

	for _, admission := range admissions {
		admission.Close()
	}
	for _, level := range limiter.levels {
		assert.Empty(t, level.openCounts)
	}
}

func TestExecutingRequestsAreLimitedByClass(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		limiter := NewRequestLimiter(2048, 16)
		acquireUntilRejected := func(caller access.Caller, class RequestClass, bodyBytes int) (executing []*Admission) {
			for {
				admission, err := limiter.Admit(caller, class, httptest.NewRecorder(), httptest.NewRequest("POST", "/", nil))
				require.NoError(t, err)
				clientCtx, disconnect := context.WithCancel(t.Context())
				ctx, err := admission.AcquireSlot(clientCtx, bodyBytes, time.Second)
				disconnect()
				if err != nil {
					assert.True(t, apperr.Is(err, apperr.RateLimited), err)
					admission.Close()
					return executing
				}
				assert.NoError(t, ctx.Err(), "a disconnection must not cancel queries")
				executing = append(executing, admission)
			}
		}
		key := newKeyCaller(1)
		assert.Len(t, acquireUntilRejected(newPortalCaller(1, 1), ClassStandard, 0), 2)
		assert.Len(t, acquireUntilRejected(newPortalCaller(1, 2), ClassStandard, 0), 1)
		standard := acquireUntilRejected(key, ClassStandard, 0)
		require.Len(t, standard, 1)
		assert.Len(t, acquireUntilRejected(newKeyCaller(2), ClassStandard, 0), 4)
		assert.Len(t, acquireUntilRejected(key, ClassOutbound, 0), 4)
		assert.Len(t, acquireUntilRejected(key, ClassStandard, 1<<20), 1)
		assert.Empty(t, acquireUntilRejected(key, ClassCompute, 0), "the large body holds the slot")
		exports := acquireUntilRejected(key, ClassExport, 0)
		require.Len(t, exports, 1)

		standard[0].BeginResponse()
		exports[0].BeginResponse()
		assert.Len(t, acquireUntilRejected(key, ClassStandard, 0), 1)
		assert.Empty(t, acquireUntilRejected(key, ClassExport, 0))
	})
}
