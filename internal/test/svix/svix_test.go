package svix

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/test/apptest"
	"github.com/surehook/surehook/internal/test/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }

func TestSvixClient(t *testing.T) {
	t.Parallel()
	// The `go test` cache tracks only files that the test accesses.
	scripts, err := filepath.Glob("*.js*")
	require.NoError(t, err)
	for _, script := range scripts {
		_, err := os.Stat(script)
		require.NoError(t, err)
	}
	require.DirExists(t, "node_modules", "run make test, or npm ci in this directory")

	s := apptest.Start(t)
	node := testkit.StartProcess(t, "node", []string{"main.js"}, []string{"SERVER_URL=" + s.URL, "API_KEY=" + s.Token})
	require.Zero(t, node.Wait())
	assert.Regexp(t, `\d+ operations work, and \d+ are not supported`, node.Output())
	t.Log(node.Output())
}
