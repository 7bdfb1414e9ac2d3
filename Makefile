.DEFAULT_GOAL := help
.PHONY: help build run test test-long lint generate check-generated dist check-deploy bench bench-large chaos fuzz fixture

GO_TEST = go test -race -p 3 -parallel 3

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "make %-16s %s\n", $$1, $$2 }' Makefile

build: ## Build bin/surehook
	go build -o bin/surehook ./cmd/surehook

run: build ## Install Postgres and Redis if they are missing, and start `surehook dev` (flags: ARGS=...)
	@scripts/install.sh run
	bin/surehook dev $(ARGS)

test: ## Install what the tests need, and run all but the long ones with the race detector (flags: ARGS=...)
	@scripts/install.sh test
	$(GO_TEST) -skip '^TestLongRun' ./... $(ARGS)

test-long: ## Run the tests named TestLongRun: large backlogs, three workers, crashes in series (flags: ARGS=...)
	@scripts/install.sh test
	$(GO_TEST) -run '^TestLongRun' $$(grep -rl --include='*_test.go' '^func TestLongRun' . | sed 's|/[^/]*$$||' | sort -u) $(ARGS)

lint: bin/golangci-lint ## Check formatting, go vet, golangci-lint and that go.mod is tidy
	@unformatted=$$("$$(go env GOROOT)/bin/gofmt" -l .) && \
		if [ -n "$$unformatted" ]; then printf 'Run gofmt -w on:\n%s\n' "$$unformatted"; exit 1; fi
	go vet ./...
	bin/golangci-lint run
	go mod tidy -diff

generate: ## Regenerate the generated code
	go generate ./...

check-generated: ## Fail if regenerating changes any file
	@scripts/check-generated.sh

dist: ## Build archives for Linux and macOS, and .deb packages, in dist/ (fewer: PLATFORMS=linux/amd64)
	@scripts/dist.sh $(PLATFORMS)

check-deploy: ## Check the Helm chart, the Compose file and the systemd unit with their own tools
	@scripts/check-deploy.sh

bench: build ## Run the benchmark (flags: ARGS=...)
	@scripts/install.sh run
	go run ./internal/test/bench/cmd $(ARGS)

bench-large: build ## Measure one server as its database grows to 10 million messages; over 20 minutes (flags: ARGS=...)
	@scripts/install.sh run
	go run ./internal/test/bench/cmd/large $(ARGS)

chaos: build ## Send a million messages through crashes and outages, and check them all (flags: ARGS=...)
	@scripts/install.sh run
	go run ./internal/test/chaos/cmd $(ARGS)

fuzz: ## Run every fuzz target in turn (each for FUZZTIME=10s)
	@scripts/fuzz.sh $(FUZZTIME)

fixture: ## Write the stored database that later versions must open, for the current schema version
	go test ./internal/test/upgrade -count=1 -run TestStoredDatabases -write

# The linter has a module of its own, which keeps it out of the product's graph.
bin/golangci-lint: tools/golangci-lint/go.mod tools/golangci-lint/go.sum
	go -C tools/golangci-lint build -o ../../$@ github.com/golangci/golangci-lint/v2/cmd/golangci-lint
	@touch $@
