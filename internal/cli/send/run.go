package send

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"hash"
	"os"
	"path/filepath"
	"time"

	"github.com/surehook/surehook/internal/cli"
)

// A run is the scope of generated eventIds: a line without an eventId is a duplicate only within its run. This file
// decides whether an input starts a run or resumes one.

// A pipe cannot be read twice, so its run is chosen from the lines before its first pause, within these limits.
const (
	pipePauseTimeout = time.Second
	maxBufferedLines = 100_000
	maxBufferedBytes = 32 << 20
)

// inputSummary describes the lines that were read before sending.
type inputSummary struct {
	keys map[lineKey]bool
	// digest covers the input's name, the UTC date of its modification, and its lines' keys in order.
	digest hash.Hash
	// needsEventID is true if a line has no eventId.
	needsEventID bool
	// isPartial is true if more lines may follow, and isPaused if that is because the pipe's writer paused.
	isPartial, isPaused bool
}

func newInputSummary(name string, modified time.Time) *inputSummary {
	summary := &inputSummary{keys: map[lineKey]bool{}, digest: sha256.New()}
	fmt.Fprintf(summary.digest, "%q%s", name, modified.UTC().Format(time.DateOnly))
	return summary
}

func (s *inputSummary) addLine(line line) {
	if line.err == nil {
		s.keys[line.key] = true
		s.needsEventID = s.needsEventID || line.needsEventID()
		fmt.Fprintf(s.digest, " %x", line.key)
	}
}

// summarizeInput reads a regular file a second time. From a pipe it consumes lines, and returns them in buffered.
func summarizeInput(ctx context.Context, file FileOptions, lines <-chan line) (summary *inputSummary, buffered []line, err error) {
	info, err := os.Stat(file.Path)
	if file.Path == "-" || err != nil || !info.Mode().IsRegular() {
		summary, buffered = summarizePipe(ctx, lines)
		return summary, buffered, context.Cause(ctx)
	}
	text, err := cli.OpenTextFile(file.Path)
	if err != nil {
		return nil, nil, err
	}
	defer text.Close()
	summary = newInputSummary(filepath.Base(file.Path), info.ModTime())
	for line := range file.readLines(text) {
		if ctx.Err() != nil {
			break
		}
		summary.addLine(line)
	}
	return summary, nil, context.Cause(ctx)
}

func summarizePipe(ctx context.Context, lines <-chan line) (summary *inputSummary, buffered []line) {
	summary = newInputSummary("-", time.Now())
	var paused <-chan time.Time // nil until the first line
	for byteCount := 0; len(buffered) < maxBufferedLines && byteCount < maxBufferedBytes; paused = time.After(pipePauseTimeout) {
		select {
		case line, isOpen := <-lines:
			if !isOpen {
				return summary, buffered
			}
			summary.addLine(line)
			buffered = append(buffered, line)
			byteCount += line.size
		case <-paused:
			summary.isPartial, summary.isPaused = true, true
			return summary, buffered
		case <-ctx.Done():
			return summary, nil
		}
	}
	summary.isPartial = true
	return summary, buffered
}

// selectRun returns the journal of the run to which an input belongs.
func selectRun(state stateDirectory, input *inputSummary, console *cli.Console) (*runJournal, error) {
	// inputID needs no stored state, so an interrupted run can be repeated on another machine.
	inputID := fmt.Sprintf("%.16x", input.digest.Sum(nil))
	if input.isPaused {
		inputID = rand.Text() // the first lines of a slow pipe do not identify it
	}
	journal := &runJournal{state: state, inputID: inputID, run: inputID}
	if !input.needsEventID && !input.isPartial {
		return journal, nil
	}
	if run, found := state.findRun(inputID); found {
		journal.run = run
		return journal, nil
	}
	run, err := findResumableRun(state, input)
	if err != nil {
		return nil, err
	}
	if run != "" {
		console.Notef("Resuming the unfinished run %s, whose lines this input repeats.", run)
		journal.run = run
	}
	return journal, nil
}

// findResumableRun returns the unfinished run whose sent lines are all in input, or "" if there is none. It fails if
// input has most but not all of a run's lines, because that may be either a correction or a later file.
func findResumableRun(state stateDirectory, input *inputSummary) (resumable string, ambiguity error) {
	maxSharedCount := 0
	for _, run := range state.listUnfinishedRuns() {
		sent, err := state.readSentKeys(run)
		if err != nil {
			return "", err
		}
		sharedCount := 0
		for key := range sent {
			if input.keys[key] {
				sharedCount++
			}
		}
		switch {
		case 2*sharedCount <= min(len(sent), len(input.keys)):
		case sharedCount < len(sent) && !input.isPartial:
			ambiguity = fmt.Errorf("the input repeats %d of the %d lines that an unfinished run sent, so nothing was sent; "+
				"to skip those lines pass --run %s or, if they are new events, delete %s", sharedCount, len(sent), run, state.getJournalPath(run))
		case sharedCount > maxSharedCount:
			resumable, maxSharedCount = run, sharedCount
		}
	}
	if resumable != "" {
		return resumable, nil
	}
	return "", ambiguity
}
