package cli

import (
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// OpenTextFile opens path, or standard input for "-", as UTF-8. It strips a byte order mark and decodes UTF-16 that
// starts with one. Other bytes pass unchanged, so that the caller can reject invalid UTF-8.
func OpenTextFile(path string) (io.ReadCloser, error) {
	file := io.NopCloser(os.Stdin)
	if path != "-" {
		opened, err := os.Open(path) //nolint:gosec // The user chooses the file.
		if err != nil {
			return nil, err
		}
		file = opened
	}
	return struct {
		io.Reader
		io.Closer
	}{transform.NewReader(file, unicode.BOMOverride(transform.Nop)), file}, nil
}
