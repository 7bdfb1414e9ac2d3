// Package webhook is the destination driver that sends each message as an HTTP POST request. It pools connections,
// bounds the resources that a receiver can consume, and describes each failure to the endpoint's owner.
package webhook

import (
	"crypto/sha256"
	"fmt"
	"time"

	"github.com/maypok86/otter/v2"

	"github.com/surehook/surehook/internal/cache"
	"github.com/surehook/surehook/internal/destination"
	"github.com/surehook/surehook/internal/model"
)

const maxTokenSources = 8192

// Client is the destination.Driver for webhooks. It owns the connections, TLS sessions and OAuth2 tokens that
// endpoints share, and is safe for concurrent use.
type Client struct {
	dialer          *destination.Dialer
	pool            *pool
	defaultIdentity *tlsIdentity // for endpoints without TLS settings
	identities      cache.Of[digest, *tlsIdentity]
	tokenSources    cache.Of[digest, *tokenSource]
}

// NewClient returns a Client, which must be closed after use.
func NewClient(dialer *destination.Dialer) *Client {
	return &Client{
		dialer:          dialer,
		pool:            newPool(dialer.CountConnectionSockets()),
		defaultIdentity: newTLSIdentity(nil, dialer.RootCAs, defaultSessionCacheSize),
		identities:      otter.Must(&otter.Options[digest, *tlsIdentity]{MaximumSize: maxTLSIdentities}),
		tokenSources:    otter.Must(&otter.Options[digest, *tokenSource]{MaximumSize: maxTokenSources}),
	}
}

// Open implements destination.Driver.
func (c *Client) Open(target *model.Target, timeout time.Duration) destination.Destination {
	return c.newEndpoint(target, timeout)
}

// Close closes every connection. Requests in flight, and later ones, end with model.FailureInternal.
func (c *Client) Close() { c.pool.close() }

// digest is the cache key of a group of settings. The zero value means no settings.
type digest [sha256.Size]byte

func computeDigest(settings ...string) digest {
	return sha256.Sum256(fmt.Appendf(nil, "%q", settings))
}
