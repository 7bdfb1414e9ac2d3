package queue

import (
	"log/slog"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/test/testkit"
)

func openRateLimiter(t *testing.T, redisURL string) *RateLimiter {
	limiter, err := NewRateLimiter(redisURL, slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	t.Cleanup(limiter.Close)
	return limiter
}

func waitForRejection(t *testing.T, limiter *RateLimiter) {
	testkit.WaitUntil(t, "a request to be rejected", func() bool { return !limiter.Allow(t.Context(), "tenant", 1) })
}

func TestRateLimiterWorksWithTheDocumentedACL(t *testing.T) {
	t.Parallel()
	certificate := newCertificate(t)
	server := startTLSServer(t, certificate, nil, readDocumentedACL(t, "surehook"))
	waitForRejection(t, openRateLimiter(t, "rediss://surehook:secret@"+server.address+formatTLSQuery(certificate)))
	assertNothingDenied(t, server)
}

func TestRateLimiterFailsOpenAndRecovers(t *testing.T) {
	t.Parallel()
	server := testkit.StartRedis(t)
	limiter := openRateLimiter(t, server.URL())
	waitForRejection(t, limiter)

	server.Stop()
	for range 5 {
		assert.True(t, limiter.Allow(t.Context(), "tenant", 1))
	}
	require.NoError(t, server.Start(t.Context()))
	waitForRejection(t, limiter)
}
