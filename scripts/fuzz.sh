#!/bin/sh
# Runs every fuzz target in turn, since go test fuzzes one at a time.
#
#   scripts/fuzz.sh [TIME_PER_TARGET]
#
# An input that fails is saved under its package's testdata/fuzz, where go test
# runs it from then on.
set -eu
cd "$(dirname "$0")/.."

status=0
for target in $(grep -r --include='*_test.go' --exclude-dir=node_modules -o '^func Fuzz[A-Za-z0-9_]*' . | sed 's/:func /:/' | sort); do
	package=$(dirname "${target%:*}")
	echo "== $package ${target#*:}"
	go test "$package" -run '^$' -fuzz "^${target#*:}\$" -fuzztime "${1:-10s}" -fuzzminimizetime 2s || status=1
done
exit $status
