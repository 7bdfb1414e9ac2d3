package send

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"net/http"
	"os"
	"time"

	"github.com/surehook/surehook/internal/cli"
	"github.com/surehook/surehook/internal/model/clock"
	"github.com/surehook/surehook/sdk/client"
)

const (
	maxBatchLines = 1000
	maxBatchBytes = 4 << 20
	// batchTimeout limits the wait for a batch to fill, so that a slow pipe's lines are sent promptly.
	batchTimeout   = 100 * time.Millisecond
	retryInterval  = time.Second
	readAheadLines = 16
)

// FileOptions describes an input of messages in JSON Lines.
type FileOptions struct {
	// Path is "-" for standard input.
	Path string
	// App and EventType are for the lines that name none.
	App, EventType string
	// Run is part of the eventId that a line without one is given. If empty, it is chosen from the input.
	Run string
	// StateDirectory holds the records of earlier runs against the same server.
	StateDirectory string
}

// File sends a file's messages in order. It continues after a rejected line, and then returns an error at the end.
func File(ctx context.Context, api *client.Client, console *cli.Console, file FileOptions) error {
	text, err := cli.OpenTextFile(file.Path)
	if err != nil {
		return err
	}
	defer text.Close()

	upload := upload{api: api, console: console, counts: map[outcome]int{}}
	err = upload.run(ctx, file, text)
	if upload.journal != nil {
		err = errors.Join(err, upload.journal.close(err == nil && upload.counts[rejected] == 0))
	} else if err != nil {
		return err
	}
	console.Notef("%d accepted, %d sent before, %d refused.", upload.counts[accepted], upload.counts[duplicate], upload.counts[rejected])
	if upload.counts[duplicate] > 0 {
		console.Notef("What was sent before was not sent again. If lines without an eventId are new events, send them with a new name in --run.")
	}
	switch {
	case err != nil:
		return fmt.Errorf("stopped at line %d: %w; it is safe to send the whole file again", upload.lastCompletedLine+1, err)
	case upload.counts[rejected] > 0:
		return fmt.Errorf("%d of the lines were refused; fix them and send the whole file again", upload.counts[rejected])
	default:
		return nil
	}
}

type upload struct {
	api     *client.Client
	console *cli.Console
	counts  map[outcome]int
	journal *runJournal
	// lastCompletedLine is the number of the last line with a final outcome.
	lastCompletedLine int
}

func (u *upload) run(ctx context.Context, file FileOptions, text io.Reader) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	lines := readAhead(ctx, readAheadLines, file.readLines(text))
	buffered, err := u.startRun(ctx, file, lines)
	if err != nil {
		return err
	}
	if u.console.Interactive {
		defer u.console.StartProgress(countLines(file.Path), "lines")()
	}
	if len(buffered) > 0 {
		lines = readAhead(ctx, readAheadLines, prependLines(buffered, lines))
	}
	// Sending one batch at a time preserves the order. The next batch is read while the server stores this one.
	batches := readAhead(ctx, 1, groupIntoBatches(lines))
	for {
		select {
		case batch, more := <-batches:
			if !more {
				return context.Cause(ctx)
			}
			if err := u.sendBatch(ctx, batch); err != nil {
				return err
			}
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// startRun sets u.journal, and returns the lines that it consumed to choose the run.
func (u *upload) startRun(ctx context.Context, file FileOptions, lines <-chan line) (buffered []line, err error) {
	state := stateDirectory(file.StateDirectory)
	if file.Run != "" {
		u.journal = &runJournal{state: state, run: file.Run}
		return nil, nil
	}
	summary, buffered, err := summarizeInput(ctx, file, lines)
	if err != nil {
		return nil, err
	}
	u.journal, err = selectRun(state, summary, u.console)
	return buffered, err
}

func prependLines(first []line, rest <-chan line) iter.Seq[line] {
	return func(yield func(line) bool) {
		for _, line := range first {
			if !yield(line) {
				return
			}
		}
		for line := range rest {
			if !yield(line) {
				return
			}
		}
	}
}

func readAhead[T any](ctx context.Context, capacity int, items iter.Seq[T]) <-chan T {
	ready := make(chan T, capacity)
	go func() {
		defer close(ready)
		for item := range items {
			select {
			case ready <- item:
			case <-ctx.Done():
				return
			}
		}
	}()
	return ready
}

func groupIntoBatches(lines <-chan line) iter.Seq[[]line] {
	return func(yield func([]line) bool) {
		for first := range lines {
			if !yield(fillBatch(first, lines)) {
				return
			}
		}
	}
}

func fillBatch(first line, lines <-chan line) []line {
	batch, size, timeout := []line{first}, first.size, time.After(batchTimeout)
	for len(batch) < maxBatchLines && size < maxBatchBytes {
		select {
		case next, isOpen := <-lines:
			if !isOpen {
				return batch
			}
			batch = append(batch, next)
			size += next.size
		case <-timeout:
			return batch
		}
	}
	return batch
}

// sendBatch retries until the server has accepted or rejected every line of batch.
func (u *upload) sendBatch(ctx context.Context, batch []line) error {
	if err := u.journal.recordSending(batch); err != nil {
		return err
	}
	for warned := false; ; warned = true {
		rest, reason, err := u.sendRequest(ctx, batch)
		if err != nil || len(rest) == 0 {
			return err
		}
		batch = rest
		if !warned {
			u.console.Notef("line %d: waiting: %s", rest[0].number, reason)
		}
		if err := clock.Sleep(ctx, retryInterval); err != nil {
			return err
		}
	}
}

// sendRequest makes one request, and returns the lines from the first one that got 429 or 503.
func (u *upload) sendRequest(ctx context.Context, batch []line) (rest []line, reason string, err error) {
	var request client.BatchIn
	for _, line := range batch {
		if line.err == nil {
			request.Messages = append(request.Messages, line.buildMessage(u.journal.run))
		}
	}
	response := &client.BatchOut{}
	if len(request.Messages) > 0 {
		response, err = u.api.SendBatch(ctx, request)
		if err != nil {
			return nil, "", err
		}
	}
	results := response.Results
	if len(results) != len(request.Messages) {
		return nil, "", fmt.Errorf("the server gave %d results for %d messages", len(results), len(request.Messages))
	}
	defer func() { u.console.SetProgress(int64(u.lastCompletedLine)) }()
	for i, line := range batch {
		var result client.BatchResult
		if line.err != nil {
			result.Detail = new(line.err.Error())
		} else {
			result, results = results[0], results[1:]
		}
		if result.Status == http.StatusTooManyRequests || result.Status == http.StatusServiceUnavailable {
			return batch[i:], cli.ValueOf(result.Detail), nil
		}
		if line.err == nil && cli.ValueOf(result.ID) == "" {
			if err := u.journal.recordRejection(line.key); err != nil {
				return nil, "", err
			}
		}
		if err := u.recordResult(line.number, result); err != nil {
			return nil, "", err
		}
	}
	return nil, "", nil
}

func (u *upload) recordResult(number int, result client.BatchResult) error {
	output := messageResult{Line: number, Outcome: accepted, ID: cli.ValueOf(result.ID)}
	if output.ID == "" {
		output.Outcome = rejected
		output.Error = cli.ValueOf(result.Detail)
		u.console.Notef("line %d: %s", number, output.Error)
	} else if result.Status == http.StatusConflict {
		output.Outcome = duplicate
	}
	u.lastCompletedLine = number
	u.counts[output.Outcome]++
	return cli.Print(u.console, output)
}

// countLines returns the total for the progress bar, or cli.UnknownTotal if path cannot be read twice.
func countLines(path string) int64 {
	if info, err := os.Stat(path); path == "-" || err != nil || !info.Mode().IsRegular() {
		return cli.UnknownTotal
	}
	text, err := cli.OpenTextFile(path)
	if err != nil {
		return cli.UnknownTotal
	}
	defer text.Close()
	lines, last, chunk := int64(0), byte('\n'), make([]byte, 256<<10)
	for {
		n, err := text.Read(chunk)
		if n > 0 {
			lines += int64(bytes.Count(chunk[:n], []byte("\n")))
			last = chunk[n-1]
		}
		if err != nil {
			break
		}
	}
	if last != '\n' {
		lines++
	}
	return lines
}
