package testkit

import "runtime"

// MeasureLiveHeap returns the bytes that this process retains. The test that calls it must not be parallel.
func MeasureLiveHeap() int {
	runtime.GC()
	runtime.GC() // empties each sync.Pool
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}
