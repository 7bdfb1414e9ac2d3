package local

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
)

// Program is a server program and the ways to find and install it.
type Program struct {
	// Title is the name in error messages.
	Title string
	// Executables are the file names it may have, the preferred one first.
	Executables []string
	// Dirs are patterns for the directories off PATH where packages put it.
	Dirs []string
	// AptPackage and BrewFormula are the packages that hold it.
	AptPackage, BrewFormula string
}

// PostgresProgram is the Postgres server. Its tools are in the same directory.
func PostgresProgram() Program {
	return Program{
		Title:       "Postgres",
		Executables: []string{"postgres"},
		Dirs: []string{
			"/usr/lib/postgresql/*/bin",
			"/usr/pgsql-*/bin",
			"/opt/homebrew/opt/postgresql*/bin",
			"/usr/local/opt/postgresql*/bin",
			"/home/linuxbrew/.linuxbrew/opt/postgresql*/bin",
		},
		AptPackage:  "postgresql",
		BrewFormula: "postgresql@17",
	}
}

// RedisProgram is Redis or Valkey.
func RedisProgram() Program {
	return Program{
		Title:       "Redis",
		Executables: []string{"redis-server", "valkey-server"},
		Dirs:        []string{"/opt/homebrew/bin", "/usr/local/bin", "/usr/bin"},
		AptPackage:  "redis-server",
		BrewFormula: "redis",
	}
}

// Find returns the installed copies of the program: the one on PATH, then the
// others, newest first. If there is none, the error says how to install it.
func (p Program) Find() ([]string, error) {
	var found []string
	for _, name := range p.Executables {
		candidates := []string{name}
		for _, dir := range p.Dirs {
			matches, _ := filepath.Glob(filepath.Join(dir, name))
			slices.Reverse(matches)
			candidates = append(candidates, matches...)
		}
		for _, candidate := range candidates {
			if path, err := exec.LookPath(candidate); err == nil {
				found = append(found, path)
			}
		}
	}
	if len(found) == 0 {
		return nil, fmt.Errorf("%s is not installed; install it with: %s", p.Title, p.installCommand())
	}
	return found, nil
}

func (p Program) installCommand() string {
	switch {
	case runtime.GOOS == "darwin":
		return "brew install " + p.BrewFormula
	case os.Geteuid() == 0:
		return "apt-get install " + p.AptPackage
	default:
		return "sudo apt-get install " + p.AptPackage
	}
}

var majorVersion = regexp.MustCompile(`\(PostgreSQL\) (\d+)`)

// findPostgresBinDir returns the directory of a Postgres that the account may run
// and that can open dataDir: data is tied to the major version that made it.
func findPostgresBinDir(account Account, dataDir string) (string, error) {
	programs, err := PostgresProgram().Find()
	if err != nil {
		return "", err
	}
	versionFile, _ := os.ReadFile(filepath.Join(dataDir, "PG_VERSION"))
	desired := strings.TrimSpace(string(versionFile))

	var reasons []string
	for _, program := range programs {
		// initdb is in the directory of the symlink's target.
		if target, err := filepath.EvalSymlinks(program); err == nil {
			program = target
		}
		output, err := account.Command(program, "--version").Output()
		version := majorVersion.FindSubmatch(output)
		switch {
		case err != nil:
			reasons = append(reasons, fmt.Sprintf("%s does not run (%v)", program, err))
		case version == nil:
			reasons = append(reasons, program+" does not report its version")
		case desired != "" && string(version[1]) != desired:
			reasons = append(reasons, fmt.Sprintf("%s is version %s", program, version[1]))
		default:
			return filepath.Dir(program), nil
		}
	}
	needed, reason := PostgresProgram(), strings.Join(reasons, ", ")
	if desired == "" {
		return "", fmt.Errorf("no usable Postgres: %s; install one with: %s", reason, needed.installCommand())
	}
	needed.AptPackage, needed.BrewFormula = "postgresql-"+desired, "postgresql@"+desired
	return "", fmt.Errorf("%s needs Postgres %s, but %s; choose another data directory, or install that version with: %s",
		dataDir, desired, reason, needed.installCommand())
}
