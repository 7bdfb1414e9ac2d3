package config

import (
	"fmt"
	"os"
	"strings"

	"github.com/alecthomas/kong"
)

// SecretFiles reads each setting tagged `secret` from the file named by its variable plus _FILE, as Docker, Kubernetes and systemd
// provide secrets.
func SecretFiles() kong.Option { return kong.Resolvers(kong.ResolverFunc(resolveSecret)) }

func resolveSecret(_ *kong.Context, _ *kong.Path, flag *kong.Flag) (any, error) {
	if !flag.Tag.Has("secret") || len(flag.Envs) == 0 {
		return nil, nil
	}
	name := flag.Envs[0]
	value, path := os.Getenv(name), os.Getenv(name+"_FILE")
	switch {
	case value != "" && path != "":
		return nil, fmt.Errorf("set %s or %[1]s_FILE, not both", name)
	case value != "":
		return value, nil // kong's own error for a malformed variable would quote the secret
	case path == "":
		return nil, nil
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("%s_FILE: %w", name, err)
	}
	value = strings.TrimSpace(string(content))
	if value == "" && flag.Required {
		return nil, fmt.Errorf("%s_FILE: %s is empty", name, path)
	}
	return value, nil
}
