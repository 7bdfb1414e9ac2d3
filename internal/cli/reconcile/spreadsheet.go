package reconcile

import (
	"regexp"
	"strings"
)

const (
	reexportHint = "export the file again and do not save it from a spreadsheet, or import the column there as text"
	// significantDigits is the precision of a spreadsheet's numbers.
	significantDigits = 15
)

var (
	scientificPattern      = regexp.MustCompile(`^\d([.,]\d+)?[eE]\+\d+$|^\d[.,]\d+[eE]-?\d+$`)
	formattedNumberPattern = regexp.MustCompile(`^\d{1,3}([,.'’ \x{a0}\x{202f}]\d{2,3})*[,.'’ \x{a0}\x{202f}]\d{3}([.,]0+)?$|^\d+[.,]0+$`)
	datePattern            = regexp.MustCompile(`^(\d{1,2}[-. ]+[A-Z][a-z]{2}([- ]\d{2,4})?|[A-Z][a-z]{2}[- ]\d{2}|\d{1,4}/\d{1,2}/\d{1,4}|\d\d\.\d\d\.\d{4})$`)
	errorValuePattern      = regexp.MustCompile(`^#(#+|[A-Z/0]+[!?]?)$`)
)

// describeCorruption names the spreadsheet conversion that id shows, or returns "".
func describeCorruption(id string) string {
	switch {
	case scientificPattern.MatchString(id):
		return "is in scientific notation, which loses digits"
	case formattedNumberPattern.MatchString(id):
		return "is formatted as a number"
	case datePattern.MatchString(id):
		return "has been turned into a date"
	case errorValuePattern.MatchString(id):
		return "is a spreadsheet's error, not an id"
	default:
		return ""
	}
}

// normalizeID returns the same key for an id before and after a spreadsheet's undetectable conversions: case, leading
// zeros, and rounding to significantDigits.
func normalizeID(id string) string {
	if strings.Trim(id, "0123456789") != "" {
		return strings.ToLower(id)
	}
	id = strings.TrimLeft(id, "0")
	if len(id) > significantDigits {
		return id[:significantDigits] + strings.Repeat("0", len(id)-significantDigits)
	}
	return "0" + id // never empty
}
