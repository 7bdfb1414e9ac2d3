// Package heap tunes the garbage collector for a server with a small live heap and a high allocation rate.
package heap

import (
	"context"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const (
	// headroomBytes is the target allocation between two collections.
	headroomBytes = 128 << 20
	minGCPercent  = 50
	maxGCPercent  = 500
)

// TuneGC adjusts the GC percentage to keep headroomBytes until ctx ends, unless the operator has set GOGC.
//
// No fixed GOGC does this: the default collects a small heap dozens of times a second under load, which costs about
// 12% more server CPU for each delivery (docs/performance.md), and a high value multiplies a large heap.
func TuneGC(ctx context.Context) {
	if os.Getenv("GOGC") != "" {
		return
	}
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/stack:bytes"}}
	// The percentage is updated after each collection, because a burst can multiply the live heap between two of them.
	collected := make(chan struct{}, 1)
	for {
		runtime.AddCleanup(new(*int), func(c chan struct{}) { c <- struct{}{} }, collected)
		select {
		case <-collected:
		case <-ctx.Done():
			return
		}
		metrics.Read(samples)
		liveBytes := 1 + samples[0].Value.Uint64() + samples[1].Value.Uint64()
		debug.SetGCPercent(int(min(max(100*headroomBytes/liveBytes, minGCPercent), maxGCPercent)))
	}
}
