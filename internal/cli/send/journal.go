package send

import (
	"bufio"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	// A journal lists the lines that an unfinished run has sent: "+KEY" before each request, "-KEY" after a rejection.
	journalSuffix = ".journal"
	// An input record holds the run of an input that has been sent.
	inputSuffix = ".input"
	// stateRetention is the server's default retention, after which it has deleted the eventIds too.
	stateRetention = 90 * 24 * time.Hour
)

// GetStateDirectory returns the directory for the runs against serverURL, or "" if the user has no home directory.
func GetStateDirectory(serverURL string) string {
	root := os.Getenv("XDG_STATE_HOME")
	if root == "" {
		home, err := os.UserHomeDir()
		if err != nil {
			return ""
		}
		root = filepath.Join(home, ".local", "state")
	}
	return filepath.Join(root, "surehook", "send", fmt.Sprintf("%.8x", sha256.Sum256([]byte(strings.TrimRight(serverURL, "/")))))
}

// stateDirectory holds journals and input records. One that cannot be read is empty here, and fails on the first write.
type stateDirectory string

func (d stateDirectory) getJournalPath(run string) string {
	return filepath.Join(string(d), url.PathEscape(run)+journalSuffix)
}

func (d stateDirectory) getInputPath(inputID string) string {
	return filepath.Join(string(d), inputID+inputSuffix)
}

func (d stateDirectory) findRun(inputID string) (run string, found bool) {
	content, err := os.ReadFile(d.getInputPath(inputID))
	return string(content), err == nil && len(content) > 0
}

// listUnfinishedRuns also deletes the files that are older than stateRetention.
func (d stateDirectory) listUnfinishedRuns() (runs []string) {
	entries, _ := os.ReadDir(string(d))
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > stateRetention {
			_ = os.Remove(filepath.Join(string(d), entry.Name()))
		} else if run, isJournal := strings.CutSuffix(entry.Name(), journalSuffix); isJournal {
			runs = append(runs, run)
		}
	}
	return runs
}

// readSentKeys returns the keys of the lines that the server accepted in a run, or may have.
func (d stateDirectory) readSentKeys(run string) (map[lineKey]bool, error) {
	sent := map[lineKey]bool{}
	file, err := os.Open(d.getJournalPath(run))
	if errors.Is(err, fs.ErrNotExist) {
		return sent, nil // another process has finished the run
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	scanner := bufio.NewScanner(file)
	for scanner.Scan() {
		// A record that a crash truncated belongs to a request that was never made.
		record := scanner.Text()
		if len(record) != len("+0123456789abcdef") {
			continue
		}
		if key, err := strconv.ParseUint(record[1:], 16, 64); err == nil && record[0] == '+' {
			sent[lineKey(key)] = true
		} else if err == nil {
			delete(sent, lineKey(key))
		}
	}
	return sent, scanner.Err()
}

// runJournal records a run from its first generated eventId on.
type runJournal struct {
	state stateDirectory
	// inputID is empty for a run that the user has named, which needs no journal.
	run, inputID string
	file         *os.File
}

// recordSending durably lists the lines of batch. It is called before they are sent.
func (j *runJournal) recordSending(batch []line) error {
	if j.inputID == "" || j.file == nil && !slices.ContainsFunc(batch, line.needsEventID) {
		return nil
	}
	if err := j.appendBatch(batch); err != nil {
		return fmt.Errorf("cannot record the run (set XDG_STATE_HOME to a writable directory, or name the run with --run): %w", err)
	}
	return nil
}

func (j *runJournal) appendBatch(batch []line) error {
	if j.file == nil {
		if err := j.openFile(); err != nil {
			return err
		}
	}
	var records []byte
	for _, line := range batch {
		if line.err == nil {
			records = fmt.Appendf(records, "\n+%016x", line.key)
		}
	}
	if _, err := j.file.Write(records); err != nil {
		return err
	}
	return j.file.Sync()
}

func (j *runJournal) openFile() (err error) {
	if err := os.MkdirAll(string(j.state), 0o700); err != nil {
		return err
	}
	if err := os.WriteFile(j.state.getInputPath(j.inputID), []byte(j.run), 0o600); err != nil {
		return err
	}
	j.file, err = os.OpenFile(j.state.getJournalPath(j.run), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	return err
}

// recordRejection notes that a corrected input need not contain the line with this key.
func (j *runJournal) recordRejection(key lineKey) error {
	if j.file == nil {
		return nil
	}
	_, err := fmt.Fprintf(j.file, "\n-%016x", key)
	return err
}

// close deletes the journal if isFinished, so that no other input resumes the run.
func (j *runJournal) close(isFinished bool) error {
	var closeErr error
	if j.file != nil {
		closeErr = j.file.Close()
	}
	path := j.state.getJournalPath(j.run)
	if _, err := os.Stat(path); err != nil || !isFinished || j.state == "" {
		return closeErr
	}
	return errors.Join(closeErr, os.Remove(path))
}
