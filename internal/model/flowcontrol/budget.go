package flowcontrol

import "github.com/surehook/surehook/internal/model/id"

// Priority selects the part of a Budget that a request may use.
type Priority int

// The priorities.
const (
	// Foreground is a first attempt to an endpoint that is not known to be slow.
	Foreground Priority = iota
	// Background is a retry, a replay, or anything to a slow endpoint. It gets at most half of the budget.
	Background
	// PriorityCount is their number.
	PriorityCount
)

const (
	bytesPerSlot = 16 << 10
	// shareFactor limits a tenant to this multiple of the free slots. One tenant gets 4/5 of the capacity. Several get
	// equal shares, and some slots stay free for a tenant that holds none.
	shareFactor = 4
)

// CountSlots returns the cost of a request: one slot plus one for each 16 KiB, so that one budget bounds both
// connections and memory.
func CountSlots(payloadBytes int) int { return 1 + payloadBytes/bytesPerSlot }

// Budget shares a process's slots among tenants.
type Budget struct {
	capacity int
	all      usage
	tenants  map[id.ID]usage
}

type usage struct{ total, background int }

// NewBudget returns a budget of this many slots.
func NewBudget(capacity int) *Budget { return &Budget{capacity: capacity, tenants: map[id.ID]usage{}} }

// Available returns how many more slots a tenant may reserve for an endpoint that holds endpointSlots. Those weigh
// more than the tenant's other slots, so that one endpoint cannot use the tenant's whole share.
func (b *Budget) Available(tenant id.ID, priority Priority, endpointSlots int) int {
	tenantUsage := b.tenants[tenant]
	available := computeShare(b.capacity-b.all.total, tenantUsage.total+shareFactor*endpointSlots)
	if priority == Background {
		available = min(available, computeShare(b.capacity/2-b.all.background, tenantUsage.background))
	}
	return available
}

// computeShare returns how many slots can be reserved, one at a time, while held stays below shareFactor times free.
func computeShare(free, held int) int {
	return max(0, (shareFactor*free-held+shareFactor)/(shareFactor+1))
}

// Reserve reserves slots, or releases them if the number is negative.
func (b *Budget) Reserve(tenant id.ID, priority Priority, slots int) {
	tenantUsage := b.tenants[tenant]
	tenantUsage.total += slots
	b.all.total += slots
	if priority == Background {
		tenantUsage.background += slots
		b.all.background += slots
	}
	b.tenants[tenant] = tenantUsage
	if tenantUsage.total == 0 {
		delete(b.tenants, tenant)
	}
}
