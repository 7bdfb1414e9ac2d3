package send

import (
	"bufio"
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"iter"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/surehook/surehook/internal/cli"
	"github.com/surehook/surehook/sdk/client"
)

// maxLineBytes is the API's limit on the body of a single send.
const maxLineBytes = 4 << 20

// line is one line of JSON Lines that is not blank.
type line struct {
	number  int
	size    int
	message client.BatchMessage
	// err is set if the line is not a valid message.
	err error
	key lineKey
	// content and ordinal are set if the line has no eventId. ordinal numbers the identical lines of an input, from 1.
	content []byte
	ordinal uint32
}

// lineKey identifies a line's message independently of its position and its run.
type lineKey uint64

func newLineKey(identity []byte) lineKey {
	sum := sha256.Sum256(identity)
	return lineKey(binary.BigEndian.Uint64(sum[:]))
}

func (l line) needsEventID() bool { return l.content != nil }

// buildMessage returns the line's message. One without an eventId gets one that is constant within run.
func (l line) buildMessage(run string) client.BatchMessage {
	message := l.message
	if l.needsEventID() {
		sum := sha256.Sum256(append(fmt.Appendf(nil, "%q%q", run, message.EventType), l.content...))
		message.EventID = new(fmt.Sprintf("line-%x-%d", sum[:16], l.ordinal))
	}
	return message
}

// lineReader turns JSON Lines into messages.
type lineReader struct {
	FileOptions
	// occurrences counts the lines without an eventId, by content.
	occurrences map[lineKey]uint32
}

func (f FileOptions) readLines(text io.Reader) iter.Seq[line] {
	return func(yield func(line) bool) {
		reader := lineReader{FileOptions: f, occurrences: map[lineKey]uint32{}}
		scanner := bufio.NewScanner(text)
		scanner.Buffer(make([]byte, 64<<10), maxLineBytes+len("\r\n"))
		number := 1
		for ; scanner.Scan(); number++ {
			// Concatenated files keep their byte order marks.
			content := bytes.TrimSpace(bytes.TrimPrefix(scanner.Bytes(), []byte("\uFEFF")))
			if len(content) == 0 {
				continue
			}
			if !yield(reader.readLine(number, content)) {
				return
			}
		}
		err := scanner.Err()
		if errors.Is(err, bufio.ErrTooLong) {
			err = fmt.Errorf("is longer than %d MiB", maxLineBytes>>20)
		}
		if err != nil {
			yield(line{number: number, err: fmt.Errorf("%w; nothing from here on was read", err)})
		}
	}
}

func (r lineReader) readLine(number int, content []byte) line {
	message, err := r.parse(content)
	parsed := line{number: number, size: len(content), message: message, err: err}
	if err != nil {
		return parsed
	}
	if eventID := cli.ValueOf(message.EventID); eventID != "" {
		parsed.key = newLineKey(fmt.Appendf(nil, "%q%q", message.App, eventID))
		return parsed
	}
	contentKey := newLineKey(append(fmt.Appendf(nil, "%q%q", message.App, message.EventType), content...))
	r.occurrences[contentKey]++
	parsed.content = bytes.Clone(content)
	parsed.ordinal = r.occurrences[contentKey]
	parsed.key = contentKey + lineKey(parsed.ordinal)
	return parsed
}

func (r lineReader) parse(content []byte) (message client.BatchMessage, err error) {
	if !utf8.Valid(content) || bytes.IndexByte(content, 0) >= 0 {
		return message, errors.New("is not UTF-8 text; save the file as UTF-8")
	}
	if content[0] != '{' {
		return message, errors.New("is not a JSON object; put one whole message on each line (jq -c '.[]' does that to an array)")
	}
	// The options are lenient because the payload must pass through unchanged.
	if err := json.Unmarshal(content, &message, json.RejectUnknownMembers(true), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)); err != nil {
		if bytes.Contains(content, []byte("}\r{")) {
			return message, errors.New("holds several messages with only a carriage return between them; save the file with LF or CRLF line ends")
		}
		return message, describeJSONError(err)
	}
	message.App = cmp.Or(message.App, r.App)
	message.EventType = cmp.Or(message.EventType, r.EventType)
	return message, checkFields(content)
}

// checkFields rejects, outside the payload, what lenient decoding would change: a duplicate name or a lone surrogate.
func checkFields(content []byte) error {
	var names []string
	for name, value := range gjson.ParseBytes(content).ForEach {
		if slices.Contains(names, name.Str) {
			return fmt.Errorf("has the field %q twice", name.Str)
		}
		names = append(names, name.Str)
		if name.Str != "payload" && !jsontext.Value(value.Raw).IsValid() {
			return fmt.Errorf("%s has a duplicate name, or a \\u escape that is half of a surrogate pair", name.Str)
		}
	}
	return nil
}

func describeJSONError(err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return errors.New("ends in the middle of its JSON; put one whole message on each line (jq -c does that)")
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return fmt.Errorf("is not valid JSON at byte %d: %w", syntax.ByteOffset+1, syntax.Err)
	}
	mismatch, ok := errors.AsType[*json.SemanticError](err)
	if !ok {
		return err
	}
	field := strings.Join(slices.Collect(mismatch.JSONPointer.Tokens()), ".")
	switch {
	case errors.Is(err, json.ErrUnknownName):
		return fmt.Errorf("%.100q is not a field of a message; an event's own data goes in payload", field)
	case mismatch.GoType == reflect.TypeFor[int]():
		return fmt.Errorf("%s must be a whole number, with no quotes or decimal point", field)
	case field == "deliverAt":
		return errors.New("deliverAt must be a time with its zone, such as 2030-01-31T12:00:00Z")
	default:
		kinds := map[jsontext.Kind]string{'"': "a string", '0': "a number", '[': "an array", '{': "an object"}
		return fmt.Errorf("%s cannot be %s", field, cmp.Or(kinds[mismatch.JSONKind], "true or false"))
	}
}
