package auth_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/surehook/surehook/internal/app"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/test/apptest"
	"github.com/surehook/surehook/internal/test/testkit"
)

func TestRequestRateLimitHoldsAcrossProcesses(t *testing.T) {
	t.Parallel()
	const perSecond = 5
	redis := testkit.StartRedis(t)
	s := apptest.Start(t, apptest.APIOnly, func(options *app.Options) { options.Redis.RedisURL = redis.URL() })
	s.Admin().Patch("/admin/tenant/"+id.Tenant.Format(s.TenantID), apptest.JSON{"limits": apptest.JSON{"requestsPerSecond": perSecond}}).Expect(200)
	assertLimited := func(nodes ...*apptest.Client) {
		t.Helper()
		startedAt, servedCount := time.Now(), 0
		for index := range 10 * perSecond {
			if response := nodes[index%len(nodes)].Get("/app"); response.Status == 200 {
				servedCount++
			} else {
				assert.Equal(t, "1", response.Expect(429).Header.Get("Retry-After"))
			}
		}
		assert.GreaterOrEqual(t, servedCount, perSecond)
		assert.LessOrEqual(t, float64(servedCount), perSecond*(1+time.Since(startedAt).Seconds()))
	}

	assertLimited(s.Client, s.Join().Client, s.Join().Client)

	redis.Stop()
	node := s.Join()
	assertLimited(node.Client)
	assert.Contains(t, node.Log(), "requestsPerSecond applies to each process")
}
