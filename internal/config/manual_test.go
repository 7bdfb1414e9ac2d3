package config_test

import (
	"os"
	"testing"

	"github.com/alecthomas/kong"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/config"
)

func TestTheManualHasEverySettingWithItsDefault(t *testing.T) {
	manual, err := os.ReadFile("../../docs/configuration.md")
	require.NoError(t, err)
	var flags struct {
		config.Database `embed:""`
		config.Redis    `embed:""`
		config.Settings `embed:""`
	}
	parser, err := kong.New(&flags, kong.DefaultEnvars("SUREHOOK"), kong.NoDefaultHelp())
	require.NoError(t, err)
	require.NotEmpty(t, parser.Model.Flags)

	for _, flag := range parser.Model.Flags {
		row := "| `" + flag.Envs[0] + "` |"
		if flag.Default != "" {
			row += " `" + flag.Default + "` |"
		}
		assert.Contains(t, string(manual), row)
	}
}

func TestTheDefaultsAreSafe(t *testing.T) {
	settings, err := config.Defaults()
	require.NoError(t, err)
	require.NoError(t, settings.Check())
	assert.Zero(t, settings.EgressPolicy(), "HTTPS to public addresses only")
	assert.Empty(t, settings.AdminToken)
	assert.Equal(t, "127.0.0.1:8071", settings.Listen)
}
