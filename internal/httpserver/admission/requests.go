package admission

import (
	"context"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/access"
	"github.com/surehook/surehook/internal/model/apperr"
	"github.com/surehook/surehook/internal/model/flowcontrol"
)

// RequestClass selects the concurrency limit of a route. Each class has its own slots, so that a tenant's slow
// requests of one class do not block its requests of another.
type RequestClass int

// The request classes.
const (
	// ClassStandard holds a database connection for most of its duration.
	ClassStandard RequestClass = iota
	// ClassCompute parses, compiles or evaluates its input.
	ClassCompute
	// ClassOutbound waits for a receiver.
	ClassOutbound
	// ClassExport streams a response for minutes, and holds its slot until the response ends.
	ClassExport
	// ClassSend accepts messages. It takes no slot, because concurrent sends share commits.
	ClassSend
	// ClassAnonymous has no tenant and a constant response. No limit applies to it.
	ClassAnonymous
)

// computeBodyBytes is the body size above which decoding makes a ClassStandard request a ClassCompute one.
const computeBodyBytes = 256 << 10

// The indexes of RequestLimiter.levels. A request counts against its caller's level and all later ones.
const (
	applicationPortalLevel = iota
	tenantPortalLevel
	tenantNonSendLevel
	tenantLevel
	levelCount
)

// RequestLimiter bounds each tenant's open requests, and so its inbound connections, and its executing requests,
// and so its database connections and CPU. Portal tokens get only a part of their tenant's limits.
type RequestLimiter struct {
	// mu guards each level's openCounts.
	mu     sync.Mutex
	levels [levelCount]limitLevel
}

type limitLevel struct {
	// description names the level's requests in an error.
	description string
	maxOpen     int
	openCounts  map[model.Scope]int
	// slots is indexed by RequestClass, and is empty at tenantLevel.
	slots []*flowcontrol.KeyedSemaphore[model.Scope]
}

// NewRequestLimiter derives the limits from the process's maximum inbound connections and database pool size.
func NewRequestLimiter(maxConnections, databaseConnections int) *RequestLimiter {
	newLevel := func(description string, maxOpen, slotCount int) limitLevel {
		level := limitLevel{description: description, maxOpen: maxOpen, openCounts: map[model.Scope]int{}}
		if slotCount > 0 {
			newSlots := flowcontrol.NewKeyedSemaphore[model.Scope]
			level.slots = []*flowcontrol.KeyedSemaphore[model.Scope]{
				ClassStandard: newSlots(slotCount), ClassCompute: newSlots(1), ClassOutbound: newSlots(slotCount), ClassExport: newSlots(1),
			}
		}
		return level
	}
	maxOpen, slotCount := max(maxConnections/8, 8), max(databaseConnections/4, 2)
	return &RequestLimiter{levels: [levelCount]limitLevel{
		applicationPortalLevel: newLevel("portal requests of this application", max(maxOpen/8, 4), slotCount/2),
		tenantPortalLevel:      newLevel("portal requests of this tenant", maxOpen*3/4, slotCount*3/4),
		tenantNonSendLevel:     newLevel("requests of this tenant other than sends", maxOpen, slotCount),
		tenantLevel:            newLevel("requests of this tenant", maxConnections*3/4, 0),
	}}
}

// Admission is one open request. It must be closed.
type Admission struct {
	limiter      *RequestLimiter
	scope        model.Scope
	class        RequestClass
	firstLevel   int
	slotReleases []func()
}

// Admit counts a request as open, before its body is read. Beyond a limit it returns an error and marks the
// connection to be closed, so that a client that retries at once does not keep it.
func (l *RequestLimiter) Admit(caller access.Caller, class RequestClass, w http.ResponseWriter, r *http.Request) (*Admission, error) {
	// Rejecting a caller who may not send takes a query.
	if class == ClassSend && !caller.Can(access.Send) {
		class = ClassStandard
	}
	admission := &Admission{limiter: l, scope: caller.Scope, class: class, firstLevel: tenantNonSendLevel}
	switch {
	case class == ClassAnonymous:
		admission.firstLevel = levelCount
	case class == ClassSend:
		admission.firstLevel = tenantLevel
	case caller.Actor.Kind == access.ActorPortal:
		admission.firstLevel = applicationPortalLevel
	}
	if err := admission.incrementOpenCounts(); err != nil {
		// A client that is still writing its body might not read the response.
		_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(stallTimeout))
		_, _ = io.Copy(io.Discard, r.Body)
		w.Header().Set("Connection", "close")
		return nil, err
	}
	return admission, nil
}

func (a *Admission) getKey(level int) model.Scope {
	if level == applicationPortalLevel {
		return a.scope
	}
	return model.Scope{Tenant: a.scope.Tenant}
}

func (a *Admission) incrementOpenCounts() error {
	a.limiter.mu.Lock()
	defer a.limiter.mu.Unlock()
	for i := a.firstLevel; i < levelCount; i++ {
		if level := &a.limiter.levels[i]; level.openCounts[a.getKey(i)] >= level.maxOpen {
			return a.newRejection("too many %s are open at once (max %d); retry later", level.description, level.maxOpen)
		}
	}
	for i := a.firstLevel; i < levelCount; i++ {
		a.limiter.levels[i].openCounts[a.getKey(i)]++
	}
	return nil
}

// newRejection uses Unavailable for a send, which every sender and provider retries. Other requests get RateLimited,
// so that a portal token cannot trigger the operator's alerts on server errors.
func (a *Admission) newRejection(format string, args ...any) error {
	rejection := apperr.New(apperr.RateLimited, format, args...)
	if a.class == ClassSend {
		rejection.Code = apperr.Unavailable
	}
	return rejection
}

// AcquireSlot waits up to timeout for a slot, and returns the context in which to execute the request. While a slot
// is held, that context ignores a client's disconnection: canceling a query closes its pooled connection, so aborted
// requests would make Postgres start backends without limit.
func (a *Admission) AcquireSlot(ctx context.Context, bodyBytes int, timeout time.Duration) (context.Context, error) {
	if a.firstLevel >= tenantLevel {
		return ctx, nil
	}
	if a.class == ClassStandard && bodyBytes > computeBodyBytes {
		a.class = ClassCompute
	}
	waitCtx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	for i := a.firstLevel; i < tenantLevel; i++ {
		level := &a.limiter.levels[i]
		release, err := level.slots[a.class].Acquire(waitCtx, a.getKey(i))
		if err != nil {
			a.releaseSlots()
			return nil, a.newRejection("earlier %s were still executing after %s; make fewer at once", level.description, timeout)
		}
		a.slotReleases = append(a.slotReleases, release)
	}
	return context.WithoutCancel(ctx), nil
}

// BeginResponse releases the slot, so that a client that reads slowly does not hold it.
func (a *Admission) BeginResponse() {
	if a.class != ClassExport {
		a.releaseSlots()
	}
}

func (a *Admission) releaseSlots() {
	for _, release := range a.slotReleases {
		release()
	}
	a.slotReleases = nil
}

// Close ends the request.
func (a *Admission) Close() {
	a.releaseSlots()
	a.limiter.mu.Lock()
	defer a.limiter.mu.Unlock()
	for i := a.firstLevel; i < levelCount; i++ {
		counts, key := a.limiter.levels[i].openCounts, a.getKey(i)
		counts[key]--
		if counts[key] == 0 {
			delete(counts, key)
		}
	}
}
