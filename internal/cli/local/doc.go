// Package local runs a private Postgres and Redis as child processes, from the
// programs installed on the machine. `surehook dev`, the tests, the
// benchmark and the chaos run use it.
//
// The servers listen only on Unix sockets, in directories that other users
// cannot enter, and they end when this process does, even if it is killed.
package local
