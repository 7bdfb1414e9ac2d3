package cli_test

import (
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/cli"
)

func TestOpenGivesUTF8(t *testing.T) {
	t.Parallel()
	for saved, expected := range map[string]string{
		"₹1":                    "₹1",
		"\xef\xbb\xbf₹1":        "₹1",
		"\xff\xfe\xb9\x201\x00": "₹1",
		"\xfe\xff\x20\xb9\x001": "₹1",
		"caf\xe9":               "caf\xe9",
		"":                      "",
	} {
		path := filepath.Join(t.TempDir(), "text")
		require.NoError(t, os.WriteFile(path, []byte(saved), 0o600))
		file, err := cli.OpenTextFile(path)
		require.NoError(t, err)
		text, err := io.ReadAll(file)
		require.NoError(t, err)
		assert.Equal(t, expected, string(text))
		require.NoError(t, file.Close())
	}
}
