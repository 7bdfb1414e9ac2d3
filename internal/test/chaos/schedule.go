package chaos

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/surehook/surehook/internal/lists"
)

type faultAction string

const (
	kill             faultAction = "kill"
	restart          faultAction = "restart"
	suspend          faultAction = "suspend"
	isolate          faultAction = "isolate"
	flushRedis       faultAction = "flush Redis"
	restartRedis     faultAction = "restart Redis"
	crashPostgres    faultAction = "crash Postgres"
	resetConnections faultAction = "reset connections"
)

// faultType is an action and, if it targets one process, that process's role.
type faultType struct {
	action faultAction
	role   role
	// A worker loses its lease if a fault lasts more than 6 s.
	maxDuration time.Duration
}

func listFaultTypes() []faultType {
	return []faultType{
		{kill, workerRole, 2 * time.Second}, {kill, apiRole, 2 * time.Second},
		{restart, workerRole, 0}, {restart, apiRole, 0},
		{suspend, workerRole, 12 * time.Second}, {suspend, apiRole, 8 * time.Second},
		{isolate, workerRole, 12 * time.Second}, {isolate, apiRole, 8 * time.Second},
		{flushRedis, "", 0}, {restartRedis, "", 5 * time.Second},
		{crashPostgres, "", 8 * time.Second}, {resetConnections, "", 2 * time.Second},
	}
}

func (k faultType) String() string { return strings.TrimSpace(string(k.action) + " " + string(k.role)) }

// selectFaultTypes returns all types if names is empty.
func selectFaultTypes(names []string) (selected []faultType, _ error) {
	all := listFaultTypes()
	for _, name := range names {
		i := slices.IndexFunc(all, func(k faultType) bool { return strings.EqualFold(k.String(), name) })
		if i < 0 {
			return nil, fmt.Errorf("--fault-types: unknown type %q; choose from %q", name, all)
		}
		selected = append(selected, all[i])
	}
	if selected == nil {
		return all, nil
	}
	return selected, nil
}

// mayCauseDuplicates reports whether a worker may lose its lease or be killed before it records a result.
func (k faultType) mayCauseDuplicates() bool {
	return k.role == workerRole && k.action != restart
}

type fault struct {
	faultType
	// processIndex selects the target among the processes of its role.
	processIndex int
	// delay is relative to the start of the wave.
	delay, duration time.Duration
	// injectedAt and clearedAt are the measured start and end.
	injectedAt, clearedAt time.Time
}

func (f *fault) String() string {
	text := f.faultType.String()
	if f.role != "" {
		text += fmt.Sprint(" ", f.processIndex+1)
	}
	if f.duration > 0 {
		text += fmt.Sprintf(" for %.1fs", f.duration.Seconds())
	}
	return text
}

// wave is a group of overlapping faults.
type wave struct {
	// startDelay is the fault-free time before the wave.
	startDelay time.Duration
	faults     []*fault
	// recovery is the time from the end of the last fault until all messages sent before then are delivered.
	recovery   time.Duration
	duplicates int
}

func (w *wave) String() string {
	return strings.Join(lists.Map(w.faults, (*fault).String), ", ")
}

// schedule draws fault types in shuffled rounds, so every type occurs before any repeats.
type schedule struct {
	random           *rand.Rand
	faultsPerWave    int
	types, remaining []faultType
}

func newSchedule(seed uint64, faultsPerWave int, types []faultType) *schedule {
	return &schedule{random: rand.New(rand.NewPCG(seed, 0)), faultsPerWave: faultsPerWave, types: types}
}

func (s *schedule) nextWave() *wave {
	size := s.faultsPerWave
	if size == 0 {
		size = []int{1, 1, 1, 1, 2, 3}[s.random.IntN(6)]
	}
	w := &wave{startDelay: s.randomDuration(2 * time.Second)}
	var delay time.Duration
	for range size {
		f := &fault{faultType: s.nextFaultType(), delay: delay}
		f.duration = s.randomDuration(f.maxDuration)
		if f.role != "" {
			f.processIndex = s.random.IntN(f.role.countProcesses())
		}
		w.faults = append(w.faults, f)
		delay += s.randomDuration(time.Second)
	}
	return w
}

func (s *schedule) nextFaultType() (next faultType) {
	if len(s.remaining) == 0 {
		s.remaining = slices.Clone(s.types)
		s.random.Shuffle(len(s.remaining), func(i, j int) { s.remaining[i], s.remaining[j] = s.remaining[j], s.remaining[i] })
	}
	next, s.remaining = s.remaining[0], s.remaining[1:]
	return next
}

// randomDuration returns a duration between maximum/4 and maximum.
func (s *schedule) randomDuration(maximum time.Duration) time.Duration {
	return time.Duration(float64(maximum) * (1 + 3*s.random.Float64()) / 4)
}
