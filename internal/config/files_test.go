package config_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/alecthomas/kong"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/config"
	"github.com/surehook/surehook/internal/store/keyring"
)

func TestSecretsComeFromFiles(t *testing.T) {
	writeFile := func(content string) string {
		path := filepath.Join(t.TempDir(), "secret")
		require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
		return path
	}
	parse := func(args ...string) (database config.Database, err error) {
		_, err = kong.Must(&database, kong.DefaultEnvars("TEST"), config.SecretFiles()).Parse(args)
		return database, err
	}
	key, second, third := keyring.NewKey(), keyring.NewKey(), keyring.NewKey()
	t.Setenv("TEST_DATABASE_URL_FILE", writeFile("postgres://u:p@host/db\n"))
	t.Setenv("TEST_SECRET_KEY_FILE", writeFile(key.Reveal()+"\r\n"))
	t.Setenv("TEST_OTHER_SECRET_KEYS_FILE", writeFile(second.Reveal()+","+third.Reveal()))
	database, err := parse()
	require.NoError(t, err)
	assert.Equal(t, config.Database{DatabaseURL: "postgres://u:p@host/db", SecretKey: key, OtherSecretKeys: []keyring.Key{second, third}}, database)

	t.Setenv("TEST_OTHER_SECRET_KEYS_FILE", writeFile(""))
	database, err = parse("--database-url", "postgres://flag")
	require.NoError(t, err)
	assert.Equal(t, "postgres://flag", database.DatabaseURL)
	assert.Empty(t, database.OtherSecretKeys)

	for reason, variables := range map[string][2]string{
		"not both":     {key.Reveal(), writeFile(key.Reveal())},
		"no such file": {"", filepath.Join(t.TempDir(), "missing")},
		"is empty":     {"", writeFile("\n")},
		"32 bytes":     {"", writeFile(key.Reveal() + "!")},
		"base64":       {key.Reveal() + "!", ""},
	} {
		t.Setenv("TEST_SECRET_KEY", variables[0])
		t.Setenv("TEST_SECRET_KEY_FILE", variables[1])
		_, err := parse()
		require.ErrorContains(t, err, reason)
		assert.NotContains(t, err.Error(), strings.TrimRight(key.Reveal(), "="))
	}
}
