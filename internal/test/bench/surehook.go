package bench

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/surehook/surehook/internal/cli/local"
	"github.com/surehook/surehook/internal/store/keyring"
)

func newSurehookTarget() target {
	return target{name: "surehook", start: startSurehook, adapt: func(s scenario) (scenario, string) { return s, "" }}
}

func startSurehook(ctx context.Context, r *round) (service, error) {
	postgres, err := local.StartPostgres(ctx, local.PostgresOptions{Dir: r.dir, Settings: r.options.PostgresSettings})
	if err != nil {
		return service{}, err
	}
	r.addCleanup(postgres.Stop)
	redis, err := local.StartRedis(ctx, local.RedisOptions{Dir: r.dir})
	if err != nil {
		return service{}, err
	}
	r.addCleanup(redis.Stop)
	r.printIfKeepRunning("database %s\n  redis %s", postgres.URL("postgres"), redis.URL())

	env := BuildSurehookEnv(postgres.URL("postgres"), redis.URL(), r.options.Env)
	var addresses []string
	var pids []int
	for _, role := range append([]string{"serve"}, slices.Repeat([]string{"worker"}, r.options.Workers)...) {
		address, pid, err := r.startServer(ctx, "surehook "+role, func(address string) *exec.Cmd {
			cmd := exec.Command(r.options.Binary, role)
			cmd.Env = append(slices.Clone(env), "SUREHOOK_LISTEN="+address)
			return cmd
		})
		if err != nil {
			return service{}, err
		}
		addresses, pids = append(addresses, address), append(pids, pid)
	}
	return service{
		newTenant: func(ctx context.Context, name string) (tenant, error) {
			key, err := CreateTenant(ctx, r.options.Binary, env, name)
			return surehookTenant{r.newAPIClient(addresses[0], key)}, err
		},
		address:   addresses[0],
		postgres:  postgres,
		env:       env,
		processes: []processGroup{{componentServer, pids}, {componentPostgres, []int{postgres.PID()}}, {componentRedis, []int{redis.PID()}}},
	}, nil
}

// BuildSurehookEnv is the environment of a Surehook that delivers to loopback. It
// drops the caller's own settings, so that the defaults are measured.
func BuildSurehookEnv(databaseURL, redisURL string, settings []string) []string {
	secretKey := keyring.NewKey()
	inherited := slices.DeleteFunc(os.Environ(), func(variable string) bool { return strings.HasPrefix(variable, "SUREHOOK_") })
	return slices.Concat(inherited, []string{
		"SUREHOOK_DATABASE_URL=" + databaseURL,
		"SUREHOOK_REDIS_URL=" + redisURL,
		"SUREHOOK_SECRET_KEY=" + secretKey.Reveal(),
		"SUREHOOK_ALLOW_HTTP=true",
		"SUREHOOK_ALLOW_NETWORKS=127.0.0.0/8",
	}, settings)
}

// CreateTenant runs `surehook tenant create`.
func CreateTenant(ctx context.Context, binary string, env []string, name string) (apiKey string, err error) {
	var result struct {
		APIKey string `json:"apiKey"`
	}
	err = runCommand(ctx, binary, env, &result, "tenant", "create", name)
	return result.APIKey, err
}

// runCommand runs a command of Surehook's with --json, and reads what it prints.
func runCommand[Printed any](ctx context.Context, binary string, env []string, result *Printed, args ...string) error {
	var stderr strings.Builder
	cmd := exec.CommandContext(ctx, binary, append(args, "--json")...)
	cmd.Env, cmd.Stderr = env, &stderr
	output, err := cmd.Output()
	if err == nil {
		err = json.Unmarshal(output, result)
	}
	if err != nil {
		return fmt.Errorf("surehook %s: %w: %s", strings.Join(args, " "), err, stderr.String())
	}
	return nil
}
