package receiver

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"time"
)

const (
	defaultSchema = "surehook_receiver"
	day           = 24 * time.Hour
)

// Config configures a [Receiver]. Only Secrets is required.
type Config struct {
	// Secrets are the endpoint's signing secrets (whsec_...), newest first. A delivery may match any of them. The first
	// signs challenge responses.
	Secrets []string

	// Key derives a business key, such as "captured:pay_42", from a verified body. An event is a duplicate if its key or its
	// webhook-id is already stored, so this also drops an event that was sent again as a new message. Key gets only the
	// body, because the surehook-* headers are not signed.
	//
	// If Key is nil or returns "", the key is the webhook-id. If it returns an error, the response is a 422 with the error's
	// text, and the event is not stored.
	Key func(body []byte) (string, error)

	// KeepKeys is how long a handled event's key is stored. It must exceed the sender's retention, within which any event
	// can be replayed. The default is 120 days, for Surehook's default of 90.
	KeepKeys time.Duration

	// MaxBody is the largest body accepted, in bytes. The default is 34 MiB, which
	// holds Surehook's largest payload (25 MiB, from an inbound source) even as base64
	// inside a CloudEvent. At most four bodies over 2 MiB are received at once.
	MaxBody int64

	// Workers is how many handlers run at once in this process. Each holds one of
	// the pool's connections, and the default is half of them.
	Workers int

	// Timeout limits one run of the handler. The default is 30 seconds.
	Timeout time.Duration

	// MaxAttempts is how many runs may fail or crash before an event becomes a
	// dead letter. The default, 25, spans about 13 hours.
	MaxAttempts int

	// RetryDelay is the wait after the first failure. It doubles with each further
	// one, up to an hour, and varies by 20% either way. The default is a second.
	RetryDelay time.Duration

	// MaxPark is how long after its receipt or replay an event may still be parked. After that, [Park] makes it a dead
	// letter. The default is 4 days, which exceeds Surehook's retry schedule for the event that it depends on.
	MaxPark time.Duration

	// Schema holds the receiver's tables. Receivers that share one share their
	// events, so give each handler its own. The default is "surehook_receiver".
	Schema string

	// Logger receives rejections and failures. The default is slog.Default().
	Logger *slog.Logger
}

// applyDefaults sets the defaults and validates the result.
func (c Config) applyDefaults(poolSize int) (Config, error) {
	c.KeepKeys = cmp.Or(c.KeepKeys, 120*day)
	c.MaxBody = cmp.Or(c.MaxBody, 34<<20)
	c.Workers = cmp.Or(c.Workers, max(1, poolSize/2))
	c.Timeout = cmp.Or(c.Timeout, 30*time.Second)
	c.MaxAttempts = cmp.Or(c.MaxAttempts, 25)
	c.RetryDelay = cmp.Or(c.RetryDelay, time.Second)
	c.MaxPark = cmp.Or(c.MaxPark, 4*day)
	c.Schema = cmp.Or(c.Schema, defaultSchema)
	c.Logger = slog.New(warnLevelHandler{cmp.Or(c.Logger, slog.Default()).Handler()})

	switch {
	case len(c.Secrets) == 0:
		return c, errors.New("no Secrets: set the endpoint's signing secret")
	case c.KeepKeys < day:
		return c, fmt.Errorf("KeepKeys is %s: it must exceed the sender's retention, and be at least 24h", c.KeepKeys)
	case c.MaxBody < 0, c.Workers < 0, c.RetryDelay < 0, c.MaxPark < 0:
		return c, errors.New("MaxBody, Workers, RetryDelay and MaxPark must not be negative")
	case c.Workers >= poolSize:
		return c, fmt.Errorf("%d Workers would leave none of the pool's %d connections for storing events: raise pool_max_conns", c.Workers, poolSize)
	case c.Timeout < time.Millisecond || c.Timeout > day:
		return c, fmt.Errorf("a Timeout of %s is not between a millisecond and a day", c.Timeout)
	case c.MaxAttempts < 0 || c.MaxAttempts > math.MaxInt16:
		return c, fmt.Errorf("MaxAttempts must be from 1 to %d", math.MaxInt16)
	}
	return c, nil
}
