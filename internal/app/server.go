// Package app is the composition root: it constructs the stores and use cases, and starts and stops the roles.
package app

import (
	"cmp"
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/surehook/surehook/internal/config"
	"github.com/surehook/surehook/internal/destination"
	"github.com/surehook/surehook/internal/httpserver/admission"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/queue"
	"github.com/surehook/surehook/internal/service/jobs"
	"github.com/surehook/surehook/internal/telemetry/logs"
)

// shutdownTimeout is how long Stop waits for active requests, and for recording the last deliveries.
const shutdownTimeout = 10 * time.Second

// Roles says what a process does.
type Roles struct {
	// API serves the REST API and the web pages.
	API bool
	// Worker delivers messages, and runs tasks and retention jobs.
	Worker bool
}

// Options say how to start a Server.
type Options struct {
	Database config.Database
	Settings config.Settings
	Log      *slog.Logger
	Redis    config.Redis
	Roles    Roles
	// Resolver and RootCAs are nil for the system defaults.
	Resolver destination.Resolver
	RootCAs  *x509.CertPool
	// LocalClock is nil for time.Now.
	LocalClock func() time.Time
	// maxOutboundSockets is set by applyDescriptorLimit.
	maxOutboundSockets int
}

// Server is a running Surehook.
type Server struct {
	// Address is the listener's address, and URL its base URL.
	Address netip.AddrPort
	URL     string
	// MetricsURL is empty unless metrics are served.
	MetricsURL string
	*Components
	// closers are called by Stop in reverse order.
	closers []func()
	// drainTimeout is how long Stop waits for deliveries in flight.
	drainTimeout time.Duration
}

// Start migrates the database and starts the roles. The context bounds only the start.
func Start(ctx context.Context, options Options) (*Server, error) {
	s := &Server{drainTimeout: model.MaxRequestTimeout + shutdownTimeout}
	if err := s.start(ctx, options); err != nil {
		s.Stop()
		return nil, err
	}
	return s, nil
}

func (s *Server) start(ctx context.Context, options Options) error {
	if err := applyDescriptorLimit(&options); err != nil {
		return err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", options.Settings.Listen)
	if err != nil {
		return fmt.Errorf("--listen: %w", err)
	}
	s.onStop(func() { _ = listener.Close() })
	s.Address = netip.MustParseAddrPort(listener.Addr().String())
	s.URL = "http://" + listener.Addr().String()
	options.Settings.PublicURL = strings.TrimRight(cmp.Or(options.Settings.PublicURL, s.URL), "/")

	producer, err := queue.NewProducer(options.Redis.RedisURL, options.Log)
	if err != nil {
		return err
	}
	s.onStop(producer.Close)
	rateLimiter, err := queue.NewRateLimiter(options.Redis.RedisURL, options.Log)
	if err != nil {
		return err
	}
	s.onStop(rateLimiter.Close)

	s.Components, err = openComponents(ctx, options, producer, rateLimiter)
	if err != nil {
		return err
	}
	s.onStop(s.Close)
	if err := s.createPartitions(ctx); err != nil {
		return err
	}
	s.onStop(func() {
		if err := s.Services.Sources.SaveCounts(context.Background()); err != nil {
			logs.Error(options.Log, "the last counts of sources were not saved", err)
		}
	})
	if err := s.serveMetrics(ctx, producer); err != nil {
		return err
	}
	s.onStop(jobs.RunPeriodicJobs(s.listPeriodicJobs(options.Roles), options.Log))
	if options.Roles.Worker {
		if err := s.startWorker(options.Redis.RedisURL, producer); err != nil {
			return err
		}
	}
	s.serveHTTP(listener, options.Settings.MaxConnections, s.newHandler(options.Roles))
	return nil
}

func (s *Server) serveHTTP(listener net.Listener, maxConnections int, handler http.Handler) {
	httpServer := &http.Server{
		Handler: handler, ErrorLog: slog.NewLogLogger(s.log.Handler(), slog.LevelWarn), MaxHeaderBytes: 16 << 10,
		ReadHeaderTimeout: 10 * time.Second, ReadTimeout: time.Minute, WriteTimeout: 10 * time.Minute, IdleTimeout: 2 * time.Minute,
	}
	go func() {
		if err := admission.NewConnectionLimiter(maxConnections).Serve(httpServer, listener); !errors.Is(err, http.ErrServerClosed) {
			s.log.Error("stopped listening", "error", err)
		}
	}()
	s.onStop(func() {
		ctx, cancel := context.WithTimeout(context.Background(), shutdownTimeout)
		defer cancel()
		if httpServer.Shutdown(ctx) != nil {
			_ = httpServer.Close()
		}
	})
}

func (s *Server) onStop(closer func()) { s.closers = append(s.closers, closer) }

// Stop completes the active requests, finishes and records the deliveries in flight, and disconnects.
func (s *Server) Stop() {
	for _, closer := range slices.Backward(s.closers) {
		closer()
	}
	s.closers = nil
}

// Abort is Stop, except that deliveries in flight are canceled. They will be sent again.
func (s *Server) Abort() {
	s.drainTimeout = 0
	s.Stop()
}
