package local

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"runtime"
	"strconv"
	"syscall"
)

// Account is the user that a server runs as. The zero value is the current user.
type Account struct {
	credential *syscall.Credential
}

// UnprivilegedAccount returns an account for programs that refuse root, as
// Postgres and PgBouncer do: the current user, unless that is root.
func UnprivilegedAccount() (Account, error) {
	if os.Geteuid() != 0 {
		return Account{}, nil
	}
	names := []string{"postgres", "nobody"}
	if runtime.GOOS == "darwin" {
		// macOS cannot bypass an inaccessible parent directory (see dataPath), and the user who ran sudo is the most
		// likely to have access.
		names = []string{os.Getenv("SUDO_USER"), "nobody"}
	}
	for _, name := range names {
		found, err := user.Lookup(name)
		if err != nil || found.Uid == "0" {
			continue
		}
		// Signed, because macOS gives nobody the id -2.
		uid, uidErr := strconv.ParseInt(found.Uid, 10, 64)
		gid, gidErr := strconv.ParseInt(found.Gid, 10, 64)
		if err := errors.Join(uidErr, gidErr); err != nil {
			return Account{}, fmt.Errorf("read the ids of user %s: %w", name, err)
		}
		return Account{&syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}}, nil
	}
	return Account{}, errors.New("there is no user named nobody to run Postgres, which refuses root; add that user, or run this as an ordinary one")
}

// selectAccount returns the account that Postgres must run as to use dataDir. Root uses the owner of an existing
// directory, so that a run under sudo does not change its ownership.
func selectAccount(dataDir string) (Account, error) {
	info, err := os.Stat(dataDir)
	if err != nil {
		return UnprivilegedAccount()
	}
	owner, self := info.Sys().(*syscall.Stat_t), os.Geteuid()
	switch {
	case self != 0 && int(owner.Uid) != self:
		return Account{}, fmt.Errorf("%s belongs to another user (id %d); choose another data directory", dataDir, owner.Uid)
	case self != 0:
		return Account{}, nil
	case owner.Uid != 0:
		return Account{&syscall.Credential{Uid: owner.Uid, Gid: owner.Gid}}, nil
	}
	// A directory owned by root is a copy, made with cp or restored from an archive.
	account, err := UnprivilegedAccount()
	if err != nil {
		return Account{}, err
	}
	return account, account.Own(dataDir)
}

// Command returns a command that runs as the account, in the root directory. It does not inherit the environment, where
// PGDATA, PGPORT or an invalid locale would affect it.
func (a Account) Command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir = "/"
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "LC_ALL=C", "TZ=UTC"}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: a.credential}
	return cmd
}

// Own recursively changes the owner of dir to the account.
func (a Account) Own(dir string) error {
	if a.credential == nil {
		return nil
	}
	return filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		return os.Lchown(path, int(a.credential.Uid), int(a.credential.Gid))
	})
}

// dataPath returns the path by which the account reaches dir, which its process has open as descriptor 3. That path
// skips the permission checks on dir's parents, so dir may be in root's home.
func (a Account) dataPath(dir string) string {
	if a.credential != nil && runtime.GOOS == "linux" {
		return "/proc/self/fd/3"
	}
	return dir
}
