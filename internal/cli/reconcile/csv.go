package reconcile

import (
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
)

// maxPreambleRows is how many rows are searched for the header.
const maxPreambleRows = 50

// totalLabel is what a spreadsheet puts in a row of sums.
var totalLabel = regexp.MustCompile(`^(?i:(sub|grand )?totals?|sum):?$`)

// csvFile is a CSV file that is being read.
type csvFile struct {
	text   string
	reader *csv.Reader
}

func newReader(text string, separator rune, lazyQuotes bool) *csv.Reader {
	reader := csv.NewReader(strings.NewReader(text))
	reader.Comma, reader.FieldsPerRecord, reader.ReuseRecord = separator, -1, true
	reader.LazyQuotes, reader.TrimLeadingSpace = lazyQuotes, separator != '\t'
	return reader
}

// readRow returns a row without its trailing empty cells, and its line number. An unbalanced quote is tolerated unless
// its cell spans lines, which may have consumed later rows.
func (s *csvFile) readRow() (cells []string, line int, err error) {
	start := s.reader.InputOffset()
	cells, err = s.reader.Read()
	if err != nil {
		return nil, 0, err
	}
	line, _ = s.reader.FieldPos(0)
	if slices.ContainsFunc(cells, func(cell string) bool { return strings.Contains(cell, "\n") }) {
		if _, err := newReader(s.text[start:s.reader.InputOffset()], s.reader.Comma, false).Read(); err != nil {
			return nil, line, fmt.Errorf("line %d: a quote is not closed", line)
		}
	}
	for i := range cells {
		cells[i] = trimCell(cells[i])
	}
	for len(cells) > 0 && cells[len(cells)-1] == "" {
		cells = cells[:len(cells)-1]
	}
	return cells, line, nil
}

// header is a row of column names, and the reader positioned after it.
type header struct {
	*csvFile
	names []string
	line  int
}

// findHeader returns the first row that names the column, which also determines the separator. If there is none, it
// returns the widest row and false.
func findHeader(text string, isColumn func(string) bool) (found header, ok bool) {
	var widest header
	for _, separator := range ",;\t|" {
		s := &csvFile{text, newReader(text, separator, true)}
		for range maxPreambleRows {
			cells, line, err := s.readRow()
			if err != nil {
				break
			}
			row := header{s, slices.Clone(cells), line}
			if slices.ContainsFunc(cells, isColumn) {
				if !ok || line < found.line || line == found.line && len(cells) > len(found.names) {
					found, ok = row, true
				}
				break
			}
			if len(cells) > len(widest.names) {
				widest = row
			}
		}
	}
	if !ok {
		return widest, false
	}
	return found, true
}

func (l *idList) addColumn(text, name string) error {
	isColumn := func(cell string) bool { return strings.EqualFold(cell, trimCell(name)) }
	head, ok := findHeader(text, isColumn)
	if head.names == nil {
		return fmt.Errorf("the file has no header, so no column is named %q", name)
	}
	if !ok {
		return fmt.Errorf("no column is named %q; the header seems to be %.40q", name, head.names[:min(len(head.names), 30)])
	}
	column := slices.IndexFunc(head.names, isColumn)
	if slices.ContainsFunc(head.names[column+1:], isColumn) {
		return fmt.Errorf("line %d: two columns are named %q; rename one", head.line, name)
	}
	for {
		cells, line, err := head.readRow()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case len(cells) > len(head.names):
			// An unquoted separator has shifted the cells.
			return fmt.Errorf("line %d has %d cells, and the header names %d; quote any cell that holds %q", line, len(cells), len(head.names), head.reader.Comma)
		case len(cells) == 0, column < len(cells) && isColumn(cells[column]): // an empty row, or the header again
		case column < len(cells) && totalLabel.MatchString(cells[column]):
			l.totalRows++
		case column >= len(cells) || cells[column] == "":
			l.addWithoutID(cells, line)
		default:
			if err := l.add(cells[column], line); err != nil {
				return err
			}
		}
	}
}

// addWithoutID counts the row as a total if its first non-empty cell matches totalLabel, and otherwise as a row without
// an id.
func (l *idList) addWithoutID(cells []string, line int) {
	if totalLabel.MatchString(cmp.Or(cells...)) {
		l.totalRows++
	} else {
		l.rowsWithoutID = append(l.rowsWithoutID, line)
	}
}
