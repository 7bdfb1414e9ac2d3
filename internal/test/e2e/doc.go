// Package e2e tests the surehook binary as real processes, which the tests kill, suspend and disconnect.
package e2e
