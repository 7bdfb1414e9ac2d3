package reconcile

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode"

	"github.com/surehook/surehook/internal/model"
)

const (
	// maxFileBytes fits ten million UUIDs, or a million wide rows.
	maxFileBytes = 512 << 20
	placeholder  = "{{id}}"
)

// template maps a business system's id to an eventId.
type template struct{ prefix, suffix string }

func parseTemplate(text string) (template, error) {
	prefix, suffix, found := strings.Cut(text, placeholder)
	if !found || model.CheckName(prefix+"1"+suffix) != nil {
		return template{}, fmt.Errorf("--event-id must hold %s once, with only letters, digits and _.- around it", placeholder)
	}
	return template{prefix, suffix}, nil
}

// extractID returns the id within eventID, or "" if eventID does not match the template.
func (t template) extractID(eventID string) string {
	rest, hasPrefix := strings.CutPrefix(eventID, t.prefix)
	id, hasSuffix := strings.CutSuffix(rest, t.suffix)
	if !hasPrefix || !hasSuffix {
		return ""
	}
	return id
}

// idList is the distinct ids of a file, in its order.
type idList struct {
	entries []entry
	index   map[string]int
	repeats int
	// rowsWithoutID holds the line numbers of non-empty CSV rows, other than totals, whose id cell is empty.
	rowsWithoutID []int
	totalRows     int
}

type entry struct {
	id   string
	line int
	// repeatCount is the number of further rows with this id, and messageCount the number of messages found for it.
	repeatCount, messageCount int
}

// readIDs reads an id from each line, or from a CSV file's column if one is named.
func readIDs(input io.Reader, column string) (*idList, error) {
	var content strings.Builder
	if _, err := io.Copy(&content, io.LimitReader(input, maxFileBytes+1)); err != nil {
		return nil, err
	}
	text := content.String()
	switch {
	case len(text) > maxFileBytes:
		return nil, fmt.Errorf("the file is larger than %d MiB; reconcile a shorter period", maxFileBytes>>20)
	case strings.HasPrefix(text, "PK\x03\x04") || strings.HasPrefix(text, "\xd0\xcf\x11\xe0"):
		return nil, errors.New("this is a workbook, not text; save it as CSV")
	case strings.ContainsRune(text[:min(len(text), 4)], 0): // UTF-16 without a byte order mark
		return nil, errors.New("this is not UTF-8 text; save it as that")
	}
	// DOS tools end a file with Ctrl-Z, and Excel for Mac ends lines with CR alone.
	text = strings.ReplaceAll(strings.ReplaceAll(strings.TrimSuffix(text, "\x1a"), "\r\n", "\n"), "\r", "\n")

	ids := &idList{index: make(map[string]int, min(strings.Count(text, "\n"), len(text)/8))}
	if column != "" {
		return ids, ids.addColumn(text, column)
	}
	return ids, ids.addLines(text)
}

func (l *idList) addLines(text string) error {
	number := 0
	for line := range strings.Lines(text) {
		number++
		id := trimCell(line)
		if id == "" {
			continue
		}
		if err := l.add(id, number); err != nil {
			if strings.ContainsAny(id, ",;\t|") && describeCorruption(id) == "" {
				return fmt.Errorf("line %d has several columns; name the one with the ids in --column", number)
			}
			return err
		}
	}
	return nil
}

func (l *idList) add(id string, line int) error {
	if err := model.CheckName(id); err != nil {
		if corruption := describeCorruption(id); corruption != "" {
			return fmt.Errorf("line %d: %.60q %s; %s", line, id, corruption, reexportHint)
		}
		return fmt.Errorf("line %d: %.60q cannot be in an eventId, which %w", line, id, err)
	}
	if i, repeated := l.index[id]; repeated {
		l.entries[i].repeatCount++
		l.repeats++
		return nil
	}
	l.index[id] = len(l.entries)
	l.entries = append(l.entries, entry{id: id, line: line})
	return nil
}

// trimCell removes surrounding whitespace, invisible format characters and quotes, and the ' or ="…" that makes a
// spreadsheet treat a number as text.
func trimCell(cell string) string {
	isInvisible := func(r rune) bool { return unicode.IsSpace(r) || r > unicode.MaxASCII && unicode.Is(unicode.Cf, r) }
	cell = strings.TrimFunc(cell, isInvisible)
	if strings.HasPrefix(cell, `="`) {
		cell = cell[1:]
	}
	if last := len(cell) - 1; last > 0 && cell[0] == cell[last] && (cell[0] == '"' || cell[0] == '\'') {
		return strings.TrimFunc(cell[1:last], isInvisible)
	}
	return strings.TrimPrefix(cell, "'")
}
