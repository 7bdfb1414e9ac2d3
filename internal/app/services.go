package app

import (
	"github.com/surehook/surehook/internal/service"
	"github.com/surehook/surehook/internal/service/applications"
	"github.com/surehook/surehook/internal/service/audit"
	"github.com/surehook/surehook/internal/service/auth"
	"github.com/surehook/surehook/internal/service/catalog"
	"github.com/surehook/surehook/internal/service/endpoints"
	"github.com/surehook/surehook/internal/service/erasure"
	"github.com/surehook/surehook/internal/service/history"
	"github.com/surehook/surehook/internal/service/idempotency"
	"github.com/surehook/surehook/internal/service/portalaccess"
	"github.com/surehook/surehook/internal/service/replay"
	"github.com/surehook/surehook/internal/service/sending"
	"github.com/surehook/surehook/internal/service/sources"
	"github.com/surehook/surehook/internal/service/tenants"
)

func (c *Components) newServices(rateLimiter auth.SharedRateLimiter) *service.Services {
	s := &service.Services{Clock: c.Clock}
	s.Applications = applications.New(applications.Dependencies{DB: c.Pools.Requests, Config: c.Config, Queue: c.Queue})
	s.Audit = audit.New(audit.Dependencies{DB: c.Pools.Requests, Clock: c.Clock, Config: c.Config, Settings: c.settings})
	s.Auth = auth.New(auth.Dependencies{
		DB: c.Pools.Requests, AcceptDB: c.Pools.Accept, Clock: c.Clock, Config: c.Config, Settings: c.settings, RateLimiter: rateLimiter,
	})
	s.Catalog = catalog.New(catalog.Dependencies{DB: c.Pools.Requests, Config: c.Config})
	s.Endpoints = endpoints.New(endpoints.Dependencies{
		DB: c.Pools.Requests, Clock: c.Clock, Config: c.Config, Queue: c.Queue, Egress: c.egress,
		Settings: c.settings, Telemetry: c.telemetry, Applications: s.Applications, Email: c.email,
	})
	s.Erasure = erasure.New(erasure.Dependencies{
		DB: c.Pools.Requests, Clock: c.Clock, Config: c.Config, Queue: c.Queue,
		History: c.history, Counters: c.counters, Settings: c.settings, Applications: s.Applications,
	})
	s.History = history.New(history.Dependencies{
		DB: c.Pools.Requests, Clock: c.Clock, Config: c.Config, Queue: c.Queue, History: c.history, Counters: c.counters, Applications: s.Applications,
	})
	s.Idempotency = idempotency.New(idempotency.Dependencies{DB: c.Pools.Requests, Config: c.Config, Queue: c.Queue, Keys: c.Keys, Telemetry: c.telemetry})
	s.PortalAccess = portalaccess.New(portalaccess.Dependencies{DB: c.Pools.Requests, Clock: c.Clock, Config: c.Config, Settings: c.settings, Applications: s.Applications})
	s.Replay = replay.New(replay.Dependencies{
		DB: c.Pools.Requests, Clock: c.Clock, Config: c.Config, Queue: c.Queue, History: c.history,
		Counters: c.counters, Settings: c.settings, Applications: s.Applications, Endpoints: s.Endpoints,
	})
	s.Sending = sending.New(sending.Dependencies{
		DB: c.Pools.Requests, AcceptDB: c.Pools.Accept, Clock: c.Clock, Config: c.Config, Queue: c.Queue, History: c.history,
		Counters: c.counters, Settings: c.settings, Telemetry: c.telemetry, PayloadCache: c.payloadCache, Applications: s.Applications, Catalog: s.Catalog,
	})
	s.Sources = sources.New(sources.Dependencies{
		DB: c.Pools.Requests, AcceptDB: c.Pools.Accept, Clock: c.Clock, Config: c.Config,
		Settings: c.settings, Telemetry: c.telemetry, Applications: s.Applications, Sending: s.Sending,
	})
	s.Tenants = tenants.New(tenants.Dependencies{
		DB: c.Pools.Requests, Clock: c.Clock, Config: c.Config, Queue: c.Queue,
		History: c.history, Counters: c.counters, Settings: c.settings, Log: c.log,
	})
	return s
}
