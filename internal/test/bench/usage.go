package bench

import (
	"context"
	"os"
	"time"

	"github.com/shirou/gopsutil/v4/cpu"
	"github.com/shirou/gopsutil/v4/process"

	"github.com/surehook/surehook/internal/model/clock"
)

const (
	sampleInterval = 500 * time.Millisecond
	// Postgres is sampled only on every 10th sample, because listing its backends reads all of /proc and cost 1% of the CPU.
	postgresSamplePeriod = 10
)

// waitForIdleCPU returns false if CPU use does not fall below idlePercent within timeout.
func waitForIdleCPU(ctx context.Context, timeout time.Duration) (bool, error) {
	const idlePercent = 15
	for deadline := time.Now().Add(timeout); time.Now().Before(deadline); {
		if busy, err := cpu.PercentWithContext(ctx, time.Second, false); err != nil || busy[0] < idlePercent {
			return true, err
		}
	}
	return false, nil
}

// component is a group of processes whose resource usage is reported together.
type component int

const (
	componentServer component = iota
	componentPostgres
	componentRedis
	componentLoad // the clients and receivers
	componentCount
)

type processGroup struct {
	component component
	pids      []int
}

// usage is a component's resource usage. It is zero if the component was not measured.
type usage struct {
	cpu     time.Duration
	peakRSS uint64
}

// usageMeter sums the usage of processes, including those that start or exit during the measurement.
type usageMeter struct {
	groups  []processGroup
	lastCPU map[int32]float64
	usage   [componentCount]usage
}

// startUsageMeter measures groups and the current process until the returned function is called, which returns the totals.
func startUsageMeter(groups []processGroup) func() [componentCount]usage {
	m := &usageMeter{groups: append([]processGroup{{componentLoad, []int{os.Getpid()}}}, groups...), lastCPU: map[int32]float64{}}
	m.takeSample(true)
	m.usage = [componentCount]usage{}
	ctx, stop := context.WithCancel(context.Background())
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		for n := 1; clock.Sleep(ctx, sampleInterval) == nil; n++ {
			m.takeSample(n%postgresSamplePeriod == 0)
		}
		m.takeSample(true)
	}()
	return func() [componentCount]usage {
		stop()
		<-stopped
		return m.usage
	}
}

func (m *usageMeter) takeSample(withPostgres bool) {
	for _, group := range m.groups {
		if group.component == componentPostgres && !withPostgres {
			continue
		}
		total := &m.usage[group.component]
		var rss uint64
		for _, p := range group.listProcesses() {
			times, timesErr := p.Times()
			memory, memoryErr := p.MemoryInfo()
			if timesErr != nil || memoryErr != nil {
				continue // the process has exited
			}
			cpuSeconds := times.User + times.System
			total.cpu += time.Duration((cpuSeconds - m.lastCPU[p.Pid]) * float64(time.Second))
			m.lastCPU[p.Pid] = cpuSeconds
			if group.component == componentPostgres {
				rss = max(rss, memory.RSS) // a sum would count the shared buffers many times
			} else {
				rss += memory.RSS
			}
		}
		total.peakRSS = max(total.peakRSS, rss)
	}
}

func (g processGroup) listProcesses() []*process.Process {
	var all []*process.Process
	for _, pid := range g.pids {
		p := &process.Process{Pid: int32(pid)}
		all = append(all, p)
		if g.component == componentPostgres {
			backends, _ := p.Children() // if Postgres has ended, so does the round
			all = append(all, backends...)
		}
	}
	return all
}
