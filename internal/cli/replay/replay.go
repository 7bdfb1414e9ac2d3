// Package replay implements `surehook replay`.
package replay

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/surehook/surehook/internal/cli"
	"github.com/surehook/surehook/internal/model/clock"
	"github.com/surehook/surehook/sdk/client"
)

const taskPollInterval = 250 * time.Millisecond

// Command sends messages to one endpoint again.
type Command struct {
	API           *client.Client
	Console       *cli.Console
	App, Endpoint string
	// DryRun only counts.
	DryRun bool
	// Wait polls the task until it ends.
	Wait bool
}

type replayResult struct {
	Count   int64             `json:"count"`
	AtLeast bool              `json:"atLeast,omitzero"`
	DryRun  bool              `json:"dryRun,omitzero"`
	Queued  int64             `json:"queued"`
	Task    string            `json:"task,omitzero"`
	Status  client.TaskStatus `json:"status,omitzero"`
}

// isEmpty reports whether the count is exactly zero.
func (r replayResult) isEmpty() bool { return r.Count == 0 && !r.AtLeast }

func (r replayResult) formatCount() string {
	if r.AtLeast {
		return fmt.Sprint("At least ", r.Count)
	}
	return strconv.FormatInt(r.Count, 10)
}

// Resend checks that all messages exist, then queues one more attempt for each.
func (r Command) Resend(ctx context.Context, messages []string) error {
	if _, err := r.API.GetEndpoint(ctx, r.App, r.Endpoint); err != nil {
		return err
	}
	for _, message := range messages {
		if _, err := r.API.GetMessage(ctx, r.App, message, &client.GetMessageParams{WithContent: new(false)}); err != nil {
			return fmt.Errorf("%s: %w; nothing was sent", message, err)
		}
	}
	result := replayResult{Count: int64(len(messages)), DryRun: r.DryRun}
	if r.DryRun {
		return r.print(result)
	}
	defer r.Console.StartProgress(result.Count, "messages")()
	for _, message := range messages {
		if err := r.API.ResendMessage(ctx, r.App, message, r.Endpoint); err != nil {
			return fmt.Errorf("%s: %w; the %d before it were queued", message, err, result.Queued)
		}
		result.Queued++
		r.Console.SetProgress(result.Queued)
	}
	return r.print(result)
}

// Recover resends the deliveries that failed and never succeeded.
func (r Command) Recover(ctx context.Context, period client.ReplayIn) error {
	return runTask(ctx, r, period, r.API.CountRecoverFailed, r.API.RecoverFailed)
}

// SendMissing sends the messages that match the endpoint and were never sent to it.
func (r Command) SendMissing(ctx context.Context, period client.ReplayIn) error {
	return runTask(ctx, r, period, r.API.CountReplayMissing, r.API.ReplayMissing)
}

// ResendMatching resends the deliveries that match selection, including successful ones.
func (r Command) ResendMatching(ctx context.Context, selection client.BulkReplayIn) error {
	return runTask(ctx, r, selection, r.API.CountBulkReplay, r.API.BulkReplay)
}

type endpointCall[In, Out any] func(ctx context.Context, app, endpoint string, body In, options ...client.RequestOption) (*Out, error)

func runTask[In any](ctx context.Context, r Command, body In, count endpointCall[In, client.CountOut], start endpointCall[In, client.TaskOut]) error {
	counted, err := count(ctx, r.App, r.Endpoint, body)
	if err != nil {
		return err
	}
	result := replayResult{Count: counted.Count, AtLeast: counted.AtLeast, DryRun: r.DryRun}
	if r.DryRun || result.isEmpty() {
		return r.print(result)
	}
	r.Console.Notef("%s to send.", result.formatCount())
	task, err := start(ctx, r.App, r.Endpoint, body)
	if err == nil && r.Wait {
		task, err = r.waitForTask(ctx, task, result)
	}
	if err != nil {
		return err
	}
	result.Task = task.ID
	result.Status = task.Status
	result.Queued = cli.ValueOf(task.Data.MessagesSent)
	if task.Status == client.TaskStatusFailed {
		return fmt.Errorf("the task %s failed after it had queued %d", task.ID, result.Queued)
	}
	return r.print(result)
}

func (r Command) waitForTask(ctx context.Context, task *client.TaskOut, expected replayResult) (*client.TaskOut, error) {
	total := expected.Count
	if expected.AtLeast {
		total = cli.UnknownTotal
	}
	defer r.Console.StartProgress(total, "messages")()
	for taskID := task.ID; task.Status == client.TaskStatusRunning; {
		err := clock.Sleep(ctx, taskPollInterval)
		if err == nil {
			task, err = r.API.GetTask(ctx, taskID)
		}
		if err != nil {
			return nil, fmt.Errorf("stopped watching %s, which continues on the server: %w", taskID, err)
		}
		r.Console.SetProgress(cli.ValueOf(task.Data.MessagesSent))
	}
	return task, nil
}

func (r Command) print(result replayResult) error {
	text := fmt.Sprintf("%d queued for delivery.", result.Queued)
	switch {
	case result.DryRun:
		text = result.formatCount() + " would be sent."
	case result.isEmpty():
		text = "Nothing to send."
	case result.Status == client.TaskStatusRunning:
		text = "Started " + result.Task + "."
	}
	return cli.Print(r.Console, result, text)
}
