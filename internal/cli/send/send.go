// Package send implements `surehook send`.
package send

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"unicode/utf8"

	"github.com/surehook/surehook/internal/cli"
	"github.com/surehook/surehook/sdk/client"
	"github.com/surehook/surehook/sdk/client/rawjson"
)

type outcome string

const (
	accepted  outcome = "accepted"
	duplicate outcome = "repeated"
	rejected  outcome = "refused"
)

// messageResult is the printed outcome of one message.
type messageResult struct {
	Line    int     `json:"line,omitzero"`
	Outcome outcome `json:"outcome"`
	ID      string  `json:"id,omitzero"`
	Error   string  `json:"error,omitzero"`
}

// Message sends one message and prints its id. A duplicate eventId is not an error.
func Message(ctx context.Context, api *client.Client, console *cli.Console, app string, message client.MessageIn) error {
	sent, err := api.SendMessage(ctx, app, message, &client.SendMessageParams{WithContent: new(false)})
	if apiErr, ok := errors.AsType[*client.Error](err); ok && apiErr.StatusCode == http.StatusConflict && apiErr.ID != "" {
		console.Notef("This eventId was accepted before, so nothing more was sent.")
		return cli.Print(console, messageResult{Outcome: duplicate, ID: apiErr.ID}, apiErr.ID)
	}
	if err != nil {
		return err
	}
	return cli.Print(console, messageResult{Outcome: accepted, ID: sent.ID}, sent.ID)
}

// ReadPayload returns the JSON in argument, or in the file that it names as @PATH.
func ReadPayload(argument string) ([]byte, error) {
	payload := []byte(argument)
	if path, isFile := strings.CutPrefix(argument, "@"); isFile {
		file, err := cli.OpenTextFile(path)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		payload, err = io.ReadAll(io.LimitReader(file, maxLineBytes+1))
		if err != nil {
			return nil, err
		}
	}
	switch {
	case len(payload) > maxLineBytes:
		return nil, errors.New("the payload is larger than 1 MiB")
	case !utf8.Valid(payload):
		return nil, errors.New("the payload is not UTF-8 text")
	case !rawjson.Valid(payload):
		return nil, errors.New(`the payload is not one JSON value; quote it as in '{"id": 1}', name a file as @PATH, or pass --file for JSON Lines`)
	}
	return bytes.TrimSpace(payload), nil
}
