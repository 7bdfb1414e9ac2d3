package dev

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"github.com/google/renameio/v2"

	"github.com/surehook/surehook/internal/store/keyring"
)

// state holds the secret key and the API key, which are stored in files because the database has only the API key's
// hash.
type state struct {
	dir    string
	key    keyring.Key
	apiKey string
}

const (
	secretKeyFile = "secret-key"
	apiKeyFile    = "api-key"
	envFile       = "env"
)

func loadState(dir string) (*state, error) {
	s := &state{dir: dir}
	key, err := s.read(secretKeyFile)
	if err != nil {
		return nil, err
	}
	if key == "" {
		s.key = keyring.NewKey()
		return s, s.write(secretKeyFile, s.key.Reveal())
	}
	if err := s.key.UnmarshalText([]byte(key)); err != nil {
		return nil, fmt.Errorf("%s %w", filepath.Join(dir, secretKeyFile), err)
	}
	s.apiKey, err = s.read(apiKeyFile)
	return s, err
}

func (s *state) read(name string) (string, error) {
	content, err := os.ReadFile(filepath.Join(s.dir, name))
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return strings.TrimSpace(string(content)), err
}

func (s *state) write(name, content string) error {
	return renameio.WriteFile(filepath.Join(s.dir, name), []byte(content+"\n"), 0o600)
}

const envText = `export PATH=%s:"$PATH"
export SUREHOOK_URL=%s
export SUREHOOK_API_KEY=%s
export SUREHOOK_DATABASE_URL=%s
export SUREHOOK_SECRET_KEY_FILE=%s`

// writeEnv writes the script that points a shell at this run, and returns the line that loads it.
func (s *state) writeEnv(program, serverURL, databaseURL string) (load string, err error) {
	quote := shellescape.Quote
	script := fmt.Sprintf(envText, quote(filepath.Dir(program)), quote(serverURL), quote(s.apiKey), quote(databaseURL),
		quote(filepath.Join(s.dir, secretKeyFile)))
	return ". " + quote(filepath.Join(s.dir, envFile)), s.write(envFile, script)
}
