// Package logs holds Surehook's conventions for logging.
package logs

import (
	"context"
	"io"
	"log/slog"

	"github.com/surehook/surehook/internal/model/apperr"
)

// Format is the encoding of log lines.
type Format string

const (
	JSON Format = "json"
	Text Format = "text"
)

// New returns a logger that writes records of level and above to out.
func New(out io.Writer, format Format, level slog.Level) *slog.Logger {
	options := &slog.HandlerOptions{Level: level}
	if format == Text {
		return slog.New(slog.NewTextHandler(out, options))
	}
	return slog.New(slog.NewJSONHandler(out, options))
}

// Error logs err at level ERROR, or at WARN if its code is apperr.Unavailable, which is transient.
func Error(log *slog.Logger, message string, err error, attributes ...any) {
	level := slog.LevelError
	if apperr.Is(err, apperr.Unavailable) {
		level = slog.LevelWarn
	}
	log.Log(context.Background(), level, message, append(attributes, "error", err.Error())...)
}
