package audit

import (
	"context"
	"encoding/csv"
	"io"
	"regexp"
	"time"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/access"
	"github.com/surehook/surehook/internal/model/id"
)

// formulaStart matches where a spreadsheet would start a formula: at the start of a cell, or after a character that
// some locales and importers treat as a separator, ignoring whitespace and quotes in between.
var formulaStart = regexp.MustCompile(`(^|[,;\t\r\n])([\pZ\pC"]*[=+\-@＝＋－＠])`)

// escapeFormulas prevents CSV injection by inserting an apostrophe before each formulaStart.
func escapeFormulas(text string) string {
	for formulaStart.MatchString(text) { // one match can consume the separator of the next
		text = formulaStart.ReplaceAllString(text, "$1'$2")
	}
	return text
}

// ExportCSV is Export as CSV with a header line. It writes nothing if the caller is not authorized.
func (s *Service) ExportCSV(ctx context.Context, caller access.Caller, period model.Period, w io.Writer) error {
	writer := csv.NewWriter(w) // buffered, so the header is not written before the first page is read
	if err := writer.Write([]string{"id", "timestamp", "actorKind", "actorId", "actorName", "action", "appId", "target"}); err != nil {
		return err
	}
	err := s.Export(ctx, caller, period, func(e access.AuditEntry) error {
		return writer.Write([]string{
			id.AuditEntry.Format(e.ID), e.ID.Time().Format(time.RFC3339Nano), string(e.Actor.Kind), e.Actor.ID, escapeFormulas(e.Actor.Name),
			e.Action, e.App, escapeFormulas(e.Target),
		})
	})
	if err != nil {
		return err
	}
	writer.Flush()
	return writer.Error()
}
