package app

import (
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/surehook/surehook/api"
	"github.com/surehook/surehook/internal/httpserver"
	"github.com/surehook/surehook/internal/httpserver/admission"
	"github.com/surehook/surehook/internal/store"
	"github.com/surehook/surehook/web"
)

func (s *Server) newHandler(roles Roles) http.Handler {
	next := http.NotFoundHandler()
	if roles.API {
		pipeline := httpserver.Pipeline{
			Memory:  admission.NewMemoryBudget(s.settings.BodyMemory << 20),
			Limiter: admission.NewRequestLimiter(s.settings.MaxConnections, s.settings.DatabaseConnections),
		}
		next = routeByPrefix(api.New(s.Services, pipeline, s.log), web.New(s.Services, s.settings.PublicURL, pipeline))
		next = admission.ThrottleRejections(next, s.settings.MaxConnections)
	}
	next = s.telemetry.Observe(admission.Reject(next))
	routed := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/healthz":
			_, _ = io.WriteString(w, "ok\n")
		case "/readyz":
			s.serveReadiness(w, r)
		default:
			next.ServeHTTP(w, r)
		}
	})
	public, _ := url.Parse(s.settings.PublicURL) // checked with the settings
	return withOptionalPrefix(public.Path, routed)
}

func routeByPrefix(apiHandler, pages http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if firstSegment, _, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/"); firstSegment == "api" || firstSegment == "ingest" {
			apiHandler.ServeHTTP(w, r)
		} else {
			pages.ServeHTTP(w, r)
		}
	})
}

// withOptionalPrefix serves a sub-path whether or not the proxy in front has removed it.
func withOptionalPrefix(prefix string, next http.Handler) http.Handler {
	if prefix == "" {
		return next
	}
	stripped := http.StripPrefix(prefix, next)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.URL.Path, prefix+"/") {
			stripped.ServeHTTP(w, r)
		} else {
			next.ServeHTTP(w, r)
		}
	})
}

// serveReadiness checks only Postgres. Every role works without Redis, with higher latency.
func (s *Server) serveReadiness(w http.ResponseWriter, r *http.Request) {
	switch err := s.Pools.CheckWritable(r.Context()); {
	case err == nil:
		_, _ = io.WriteString(w, "ok\n")
	case errors.Is(err, store.ErrReadOnly):
		http.Error(w, "Postgres is read-only", http.StatusServiceUnavailable)
	case errors.Is(err, store.ErrDiskFailure):
		http.Error(w, "Postgres cannot write to its disk", http.StatusServiceUnavailable)
	default:
		http.Error(w, "Postgres is unreachable or does not commit writes", http.StatusServiceUnavailable)
	}
}
