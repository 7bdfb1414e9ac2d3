package testkit

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const mainPackage = "github.com/surehook/surehook/cmd/surehook"

// BuildBinary returns the path of the surehook program, built once per test binary.
func BuildBinary(t testing.TB) string {
	t.Helper()
	path, err := getSharedFixtures(t).binary()
	require.NoError(t, err)
	return path
}

func (f *fixtures) buildBinary() (string, error) {
	path := filepath.Join(f.dir, "surehook")
	if err := Build(mainPackage, path); err != nil {
		return "", err
	}
	return path, statSourceFiles()
}

// Build writes the executable of pkg to path. It uses `go run -exec cp` because `go run`, unlike `go build`, caches the
// linked executable, which saves seconds in each test binary.
func Build(pkg, path string, buildFlags ...string) error {
	args := slices.Concat([]string{"run", "-buildvcs=false", "-exec", "cp"}, buildFlags, []string{pkg, path})
	if output, err := exec.Command("go", args...).CombinedOutput(); err != nil {
		return fmt.Errorf("build %s: %w\n%s", pkg, err, output)
	}
	return nil
}

// statSourceFiles makes the binary's source files inputs of the `go test` cache, which tracks only files that the test
// accesses.
func statSourceFiles() error {
	const format = `{{if and .Module .Module.Main}}` +
		`{{range .GoFiles}}{{$.Dir}}/{{println .}}{{end}}{{range .EmbedFiles}}{{$.Dir}}/{{println .}}{{end}}{{println .Dir}}{{end}}`
	paths, err := exec.Command("go", "list", "-buildvcs=false", "-deps", "-f", format, mainPackage).Output()
	if err != nil {
		return fmt.Errorf("list surehook's sources: %w", err)
	}
	for path := range strings.Lines(string(paths)) {
		_, _ = os.Stat(strings.TrimSuffix(path, "\n"))
	}
	return nil
}
