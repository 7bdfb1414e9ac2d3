version: "2"

run:
  # Checkouts side by side may be linted at the same time.
  allow-parallel-runners: true

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

linters:
  default: standard # errcheck, govet, ineffassign, staticcheck, unused
  enable:
    - bidichk
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - exhaustive
    - gocheckcompilerdirectives
    - godox
    - makezero
    - misspell
    - nilnesserr
    - nolintlint
    - revive
    - sloglint
    - testifylint
    - unconvert
    - usestdlibvars
    - wastedassign

  settings:
    depguard:
      rules:
        api:
          files: ["${base-path}/api/**", "!$test"]
          deny:
            - { pkg: github.com/surehook/surehook/web, desc: &roles "api, web and worker never import one another" }
            - { pkg: github.com/surehook/surehook/worker, desc: *roles }
        web:
          files: ["${base-path}/web/**", "!$test"]
          deny:
            - { pkg: github.com/surehook/surehook/api, desc: *roles }
            - { pkg: github.com/surehook/surehook/worker, desc: *roles }
        worker:
          files: ["${base-path}/worker/**", "!$test"]
          deny:
            - { pkg: github.com/surehook/surehook/api, desc: *roles }
            - { pkg: github.com/surehook/surehook/web, desc: *roles }
        handlers:
          files: ["${base-path}/api/**", "${base-path}/web/**", "!$test"]
          deny:
            - { pkg: github.com/surehook/surehook/internal/store, desc: &store "api and web reach the store only through the use cases" }
            - { pkg: github.com/jackc/pgx, desc: *store }
            - { pkg: database/sql, desc: *store }
        sdk:
          files: ["${base-path}/sdk/**", "!$test"]
          deny:
            - { pkg: github.com/surehook/surehook/internal, desc: "sdk is public and imports nothing from internal" }
        model:
          files: ["${base-path}/internal/model/**", "!$test"]
          list-mode: lax
          allow: [github.com/surehook/surehook/internal/model]
          deny:
            - { pkg: github.com/surehook/surehook, desc: "model imports no other package of ours" }
        pure:
          files: ["${base-path}/internal/model/**", "${base-path}/internal/delivery/**", "!$test"]
          deny:
            - { pkg: github.com/labstack/echo, desc: &pure "model and delivery use no Echo, SQL or Redis" }
            - { pkg: github.com/jackc/pgx, desc: *pure }
            - { pkg: github.com/redis/go-redis, desc: *pure }
            - { pkg: github.com/hibiken/asynq, desc: *pure }
            - { pkg: github.com/surehook/surehook/internal/store, desc: *pure }
        scheduler:
          files: ["${base-path}/worker/scheduler/**", "!$test"]
          list-mode: strict
          allow:
            [cmp, container, iter, maps, math$, slices, time, golang.org/x/time/rate,
             github.com/surehook/surehook/internal/model, github.com/surehook/surehook/internal/lists,
             github.com/surehook/surehook/internal/destination$]
        destination:
          files: ["${base-path}/internal/destination/**", "!$test"]
          list-mode: lax
          allow: [github.com/surehook/surehook/internal/model, github.com/surehook/surehook/internal/destination, github.com/surehook/surehook/internal/cache, github.com/surehook/surehook/internal/lists]
          deny:
            - { pkg: github.com/surehook/surehook, desc: "a driver depends only on the model and the dialer" }
        drivers:
          files: ["${base-path}/worker/**", "${base-path}/internal/delivery/**", "!$test"]
          deny:
            - { pkg: github.com/surehook/surehook/internal/destination/, desc: "the delivery path uses the Destination interface, not a driver" }
        shared:
          files: ["${base-path}/internal/httpserver/**", "${base-path}/internal/telemetry/**", "!$test"]
          deny:
            - { pkg: github.com/surehook/surehook/internal/store, desc: &shared "httpserver and telemetry use no store or service" }
            - { pkg: github.com/surehook/surehook/internal/service, desc: *shared }
        composition-root:
          files:
            - $all
            - "!$test"
            - "!${base-path}/cmd/**"
            - "!${base-path}/internal/app/**"
            - "!${base-path}/internal/cli/**"
            - "!${base-path}/internal/test/**"
          deny:
            - { pkg: github.com/surehook/surehook/internal/app, desc: "only cmd, cli and tests import the composition root" }
    errcheck:
      exclude-functions:
        # Deferred after a commit, it has nothing to report.
        - (github.com/jackc/pgx/v5.Tx).Rollback
    exhaustive:
      default-signifies-exhaustive: true
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      rules:
        - name: context-as-argument
          arguments: [{ allowTypesBefore: "*testing.T,testing.TB" }]
        - name: context-keys-type
        - name: error-naming
        - name: error-return
        - name: indent-error-flow
        - name: package-comments
        - name: receiver-naming
        - name: superfluous-else
        - name: var-naming
    testifylint:
      # Whether to go on after a failed check is the test's own choice.
      disable: [require-error, float-compare, encoded-compare]

  exclusions:
    generated: strict
    presets: [std-error-handling]
    paths: [node_modules]
    rules:
      # Tests read best with plain status numbers.
      - { path: _test\.go, linters: [usestdlibvars] }

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/surehook/surehook]
