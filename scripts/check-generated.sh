#!/bin/sh
# Fails if `go generate` changes, adds or removes a file. It compares the work
# tree with itself, not with the last commit, so uncommitted edits do not count.
set -eu
cd "$(dirname "$0")/.."

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# A temporary repository leaves the real one and its index unchanged.
scratch_git() {
	GIT_INDEX_FILE=$scratch/index git --git-dir="$scratch" --work-tree=. "$@"
}

scratch_git init --quiet
scratch_git add --all
before=$(scratch_git write-tree)
go generate ./...
scratch_git add --all
changed=$(scratch_git diff-index --cached --name-only "$before")

if [ -n "$changed" ]; then
	printf 'Generated code was out of date. These files are now regenerated; commit them:\n%s\n' "$changed" >&2
	exit 1
fi
