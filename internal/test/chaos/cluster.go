package chaos

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/surehook/surehook/internal/cli/local"
	"github.com/surehook/surehook/internal/test/bench"
)

type role string

const (
	apiRole    role = "api"
	workerRole role = "worker"
)

func (r role) countProcesses() int {
	if r == apiRole {
		return 2
	}
	return 3
}

// cluster is the stores and Surehook's processes.
type cluster struct {
	postgres                  *local.Postgres
	redis                     *local.Redis
	postgresMutex, redisMutex sync.Mutex
	processes                 map[role][]*process
	// env connects to the stores directly, without the proxies.
	env []string
}

func (c *cluster) listProcesses() []*process {
	return slices.Concat(c.processes[apiRole], c.processes[workerRole])
}

func (r *run) startCluster(ctx context.Context, dir string) (err error) {
	c := &cluster{processes: map[role][]*process{}}
	r.cluster = c
	// Reset or paused connections briefly coexist with their replacements.
	c.postgres, err = local.StartPostgres(ctx, local.PostgresOptions{Dir: dir, Settings: []string{"max_connections=400"}})
	if err != nil {
		return err
	}
	r.addCleanup(c.postgres.Crash)
	c.redis, err = local.StartRedis(ctx, local.RedisOptions{Dir: dir})
	if err != nil {
		return err
	}
	r.addCleanup(c.redis.Stop)
	c.env = bench.BuildSurehookEnv(c.postgres.URL("postgres"), c.redis.URL(), []string{
		"SUREHOOK_RETRY_SCHEDULE=200ms,200ms,500ms,1s,1s,1s,2s,2s,5s", "SUREHOOK_RETENTION_DAYS=3", "SUREHOOK_LOG_LEVEL=warn",
	})

	for _, role := range []role{apiRole, workerRole} {
		for i := range role.countProcesses() {
			name := fmt.Sprint(role, "-", i+1)
			p := &process{binary: r.Binary, role: role, name: name, logPath: filepath.Join(dir, name+".log"), violations: r.violations}
			if err := r.configureProcess(p); err != nil {
				return err
			}
			r.addCleanup(p.kill)
			c.processes[role] = append(c.processes[role], p)
		}
	}
	group, ctx := errgroup.WithContext(ctx)
	for _, p := range c.listProcesses() {
		group.Go(func() error { return p.start(ctx) })
	}
	return group.Wait()
}

// configureProcess gives p a listen address, and its own proxies to Postgres and Redis.
func (r *run) configureProcess(p *process) error {
	address, release, err := local.ReserveAddress()
	if err != nil {
		return err
	}
	r.addCleanup(release)
	p.address = address
	// /tmp keeps the socket paths within the length limit.
	socketDir, err := os.MkdirTemp("/tmp", "surehook-proxies-")
	if err != nil {
		return err
	}
	remove, err := local.RemoveAtExit(socketDir)
	if err != nil {
		return err
	}
	r.addCleanup(remove)

	databaseURL := r.cluster.postgres.URL("postgres")
	database, err := url.Parse(databaseURL)
	if err != nil {
		return err
	}
	postgresDir, redisSocket := database.Query().Get("host"), strings.TrimPrefix(r.cluster.redis.URL(), "unix://")
	for _, socket := range []string{filepath.Join(postgresDir, ".s.PGSQL."+database.Query().Get("port")), redisSocket} {
		proxy, err := startSocketProxy(filepath.Join(socketDir, filepath.Base(socket)), socket)
		if err != nil {
			return err
		}
		r.addCleanup(proxy.close)
		p.proxies = append(p.proxies, proxy)
	}
	p.env = append(slices.Clone(r.cluster.env), "SUREHOOK_LISTEN="+p.address,
		"SUREHOOK_DATABASE_URL="+strings.Replace(databaseURL, postgresDir, socketDir, 1),
		"SUREHOOK_REDIS_URL=unix://"+filepath.Join(socketDir, filepath.Base(redisSocket)))
	return nil
}

// checkLogs records each ERROR line as a violation. Outages are logged as warnings, so an error indicates a bug.
func (c *cluster) checkLogs() error {
	for _, p := range c.listProcesses() {
		log, err := os.ReadFile(p.logPath)
		if err != nil {
			return err
		}
		for line := range strings.Lines(string(log)) {
			if strings.Contains(line, `"level":"ERROR"`) {
				p.violations.add(loggedError, "%s: %s", p.name, strings.TrimSpace(line))
			}
		}
	}
	return nil
}
