package receiver

import (
	"context"
	"log/slog"
)

// warnLevelHandler drops records below WARN, such as River's periodic status reports.
type warnLevelHandler struct{ slog.Handler }

func (h warnLevelHandler) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn && h.Handler.Enabled(ctx, level)
}

func (h warnLevelHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	return warnLevelHandler{h.Handler.WithAttrs(attrs)}
}

func (h warnLevelHandler) WithGroup(name string) slog.Handler {
	return warnLevelHandler{h.Handler.WithGroup(name)}
}
