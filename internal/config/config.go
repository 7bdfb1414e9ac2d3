// Package config declares the operator's settings. Each is a flag and a SUREHOOK_ variable, with its default and
// its help, stated here and nowhere else.
package config

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/alecthomas/kong"

	"github.com/surehook/surehook/internal/destination"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/health"
	"github.com/surehook/surehook/internal/model/retry"
	"github.com/surehook/surehook/internal/store/keyring"
	"github.com/surehook/surehook/internal/telemetry/logs"
)

// Database holds the Postgres URL and the encryption keys.
type Database struct {
	DatabaseURL     string        `required:"" secret:"" placeholder:"URL" help:"Postgres 14 or later, directly or through PgBouncer."`
	SecretKey       keyring.Key   `required:"" secret:"" placeholder:"BASE64" help:"Encrypts secrets at rest: base64 of 32 random bytes. Without it they cannot be read."`
	OtherSecretKeys []keyring.Key `secret:"" placeholder:"BASE64" help:"Keys that only decrypt, during a rotation."`
}

// Redis holds the URL of the notification queue.
type Redis struct {
	RedisURL string `required:"" secret:"" placeholder:"URL" help:"Redis 6.2 or later, or Valkey."`
}

// Settings holds the optional settings.
type Settings struct {
	Listen     string `default:"127.0.0.1:8071" help:"Address to listen on."`
	PublicURL  string `placeholder:"URL" help:"Where users reach this server, for links. Defaults to the listen address."`
	AdminToken string `secret:"" placeholder:"TOKEN" help:"Bearer token of the admin API, which is off without one."`

	MaxConnections int `default:"2048" help:"Most connections that clients may have open to one process."`
	BodyMemory     int `default:"48" help:"MiB of large requests and replies that one process holds at once."`

	AllowHTTP     bool           `help:"Deliver to http:// endpoints too."`
	AllowNetworks []netip.Prefix `placeholder:"CIDR" help:"Private networks that endpoints may be in."`
	EgressProxy   string         `secret:"" placeholder:"URL" help:"HTTP proxy that carries every delivery."`

	RetrySchedule       []time.Duration `default:"5s,5m,30m,2h,5h,10h,14h,20h,24h" help:"Waits between attempts, unless a tenant sets its own."`
	RequestTimeout      time.Duration   `default:"15s" help:"Time for one attempt, unless a tenant sets its own."`
	DownAfter           time.Duration   `default:"30s" help:"Outage after which an endpoint gets only probes."`
	WarnAfter           time.Duration   `default:"1h" help:"Failure without a success after which an endpoint's owners are told."`
	DisableAfter        time.Duration   `default:"120h" help:"Failure without a success after which an endpoint is disabled."`
	Concurrency         int             `default:"8192" help:"Most requests that one worker process has in flight."`
	EndpointConcurrency int             `default:"128" help:"Most requests in flight to an endpoint that sets no limit of its own."`

	RetentionDays      int `default:"90" help:"Days that messages and attempts are kept."`
	AuditRetentionDays int `default:"400" help:"Days that the audit log is kept."`

	SMTPURL  string `name:"smtp-url" secret:"" placeholder:"URL" help:"Mail server for notices about endpoints. None are mailed without one."`
	SMTPFrom string `name:"smtp-from" placeholder:"ADDRESS" help:"Sender of those notices."`

	DatabaseConnections int         `default:"16" help:"Postgres connections for requests and tasks. Accepting, delivery and leases use up to 15 more."`
	LogLevel            slog.Level  `default:"info" help:"debug, info, warn or error."`
	LogFormat           logs.Format `default:"${log_format=json}" enum:"json,text" help:"json or text."`
	MetricsListen       string      `placeholder:"ADDRESS" help:"Private address for Prometheus metrics and pprof, which are off without one."`
}

func Defaults() (Settings, error) {
	var settings Settings
	return settings, kong.ApplyDefaults(&settings)
}

// Check validates the settings, and returns one error for each invalid flag.
func (s *Settings) Check() error {
	var errs []error
	check := func(flag string, err error) {
		if err != nil {
			errs = append(errs, fmt.Errorf("--%s (SUREHOOK_%s) %w", flag, strings.ToUpper(strings.ReplaceAll(flag, "-", "_")), err))
		}
	}
	const century = 100 * 365 * 24 * time.Hour
	check("public-url", checkPublicURL(s.PublicURL))
	check("max-connections", model.CheckRange(s.MaxConnections, 16, 1_000_000))
	check("body-memory", model.CheckRange(s.BodyMemory, 24, 1<<20)) // a tenant's share must hold the largest batch
	check("retry-schedule", retry.Schedule(s.RetrySchedule).Check())
	check("request-timeout", model.CheckRange(s.RequestTimeout, time.Millisecond, model.MaxRequestTimeout))
	check("down-after", model.CheckRange(s.DownAfter, time.Millisecond, century))
	check("warn-after", model.CheckRange(s.WarnAfter, time.Millisecond, century))
	check("disable-after", model.CheckRange(s.DisableAfter, time.Millisecond, century))
	check("concurrency", model.CheckRange(s.Concurrency, 16, 1_000_000))
	check("endpoint-concurrency", model.CheckRange(s.EndpointConcurrency, 1, model.MaxConcurrency))
	check("retention-days", model.CheckRange(s.RetentionDays, 1, 3650))
	check("audit-retention-days", model.CheckRange(s.AuditRetentionDays, 1, 36500))
	check("database-connections", model.CheckRange(s.DatabaseConnections, 4, 1000))
	if s.AdminToken != "" && len(s.AdminToken) < 24 {
		check("admin-token", errors.New("must be at least 24 characters long"))
	}
	if s.SMTPURL != "" && s.SMTPFrom == "" {
		check("smtp-from", errors.New("is required with --smtp-url"))
	}
	return errors.Join(errs...)
}

func checkPublicURL(text string) error {
	parsed, err := url.Parse(text)
	if text != "" && (err != nil || parsed.Host == "" || parsed.RawQuery != "" || !slices.Contains([]string{"http", "https"}, parsed.Scheme)) {
		return errors.New("must look like https://hooks.example.com or https://example.com/hooks")
	}
	return nil
}

// EgressPolicy returns the schemes and networks that deliveries may use.
func (s *Settings) EgressPolicy() destination.Policy {
	return destination.Policy{AllowHTTP: s.AllowHTTP, AllowNetworks: s.AllowNetworks}
}

// HealthPolicy returns the thresholds for failing endpoints.
func (s *Settings) HealthPolicy() health.Policy {
	return health.Policy{DownAfter: s.DownAfter, WarnAfter: s.WarnAfter, DisableAfter: s.DisableAfter}
}

// Effective returns the tenant's settings with the operator's values for those that are unset.
func (s *Settings) Effective(tenant model.Settings) model.Settings {
	if tenant.RetrySchedule == nil {
		tenant.RetrySchedule = s.RetrySchedule
	}
	tenant.RequestTimeout = cmp.Or(tenant.RequestTimeout, s.RequestTimeout)
	if tenant.RetentionDays == 0 || tenant.RetentionDays > s.RetentionDays {
		tenant.RetentionDays = s.RetentionDays
	}
	return tenant
}
