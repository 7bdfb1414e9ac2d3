package api

import (
	"bytes"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"reflect"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/surehook/surehook/internal/model/apperr"
)

const (
	// maxBodyBytes fits the largest payload even when it is escaped as a string.
	maxBodyBytes      = 4 << 20
	invalidTimeReason = "must be an RFC 3339 time, such as 2030-01-31T12:00:00Z"
)

// A payload may contain duplicate names or lone surrogates, and is passed on unchanged.
var (
	lenient = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	strict  = json.JoinOptions(lenient, json.RejectUnknownMembers(true))
)

// withBody returns a handler that decodes the request body and passes it to handle.
func withBody[In any](handle func(*request, In) (response, error)) handler {
	return func(r *request) (response, error) {
		in, err := decode[In](r)
		if err != nil {
			return response{}, err
		}
		return handle(r, in)
	}
}

// decode parses the request body. An empty body is treated as an empty object.
func decode[In any](r *request) (In, error) {
	body := bytes.TrimPrefix(r.Body, []byte("\uFEFF"))
	if hasTooManyValues(body) {
		var none In
		return none, apperr.New(apperr.TooLarge, "the request's body has more than %d values outside its payloads", maxValues)
	}
	return decodeJSON[In](body)
}

// maxValues bounds the memory of a decoded body, in which a 2-byte value can occupy 50 bytes.
const maxValues = 100_000

// hasTooManyValues does not count inside "payload" or "spec", which are not decoded. Counting commas avoids the scan
// for nearly every body.
func hasTooManyValues(body []byte) bool {
	if len(body) <= maxValues || bytes.Count(body, []byte(",")) < maxValues {
		return false
	}
	decoder := jsontext.NewDecoder(bytes.NewBuffer(body), lenient)
	for values := 0; values <= maxValues; {
		token, err := decoder.ReadToken()
		if err != nil {
			return false // decodeJSON reports the error
		}
		if within, n := decoder.StackIndex(decoder.StackDepth()); within != '{' || n%2 == 0 {
			values++
		} else if name := token.String(); (name == "payload" || name == "spec") && decoder.SkipValue() == nil {
			values++
		}
	}
	return true
}

func decodeJSON[In any](body []byte) (in In, err error) {
	if len(bytes.TrimSpace(body)) == 0 {
		return in, nil
	}
	if !utf8.Valid(body) {
		return in, apperr.NewInvalidAt([]string{"body"}, "must be UTF-8")
	}
	if err := rejectLoneSurrogates(body); err != nil {
		return in, err
	}
	err = json.Unmarshal(body, &in, strict)
	if errors.Is(err, json.ErrUnknownName) {
		// Svix's clients send null for fields that only Svix has, so unknown null fields are allowed.
		var lenientIn In
		err = json.Unmarshal(body, &lenientIn, lenient)
		if err == nil {
			return lenientIn, findUnknownFields(body, reflect.TypeFor[In](), []string{"body"}).Err()
		}
	}
	return in, toValidationError(err)
}

func toValidationError(err error) error {
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return apperr.NewInvalidAt([]string{"body"}, "is not valid JSON at byte %d: %v", syntax.ByteOffset, syntax.Err)
	}
	if mismatch, ok := errors.AsType[*json.SemanticError](err); ok {
		return apperr.NewInvalidAt(slices.AppendSeq([]string{"body"}, mismatch.JSONPointer.Tokens()), "%s", describeExpectedType(mismatch.GoType))
	}
	return err
}

func describeExpectedType(t reflect.Type) string {
	t = unwrapType(t)
	switch {
	case t == reflect.TypeFor[time.Time]():
		return invalidTimeReason
	case t.Kind() == reflect.String:
		return "must be a string"
	case t.Kind() == reflect.Bool:
		return "must be true or false"
	case t.Kind() == reflect.Int || t.Kind() == reflect.Int64:
		return "must be a whole number"
	case t.Kind() == reflect.Slice:
		return "must be an array whose items " + describeExpectedType(t.Elem())
	case t.Kind() == reflect.Map && t.Elem().Kind() == reflect.String:
		return "must be an object whose values are strings"
	default:
		return "must be an object"
	}
}

// unwrapType dereferences pointers and nullable.Nullable, which is a map with bool keys.
func unwrapType(t reflect.Type) reflect.Type {
	for t.Kind() == reflect.Pointer || t.Kind() == reflect.Map && t.Key().Kind() == reflect.Bool {
		t = t.Elem()
	}
	return t
}

// maxUnknownFields bounds the size of the error response.
const maxUnknownFields = 20

// findUnknownFields returns an error for each non-null member of value that t has no field for.
func findUnknownFields(value []byte, t reflect.Type, location []string) (fieldErrors apperr.FieldErrors) {
	var members map[string]jsontext.Value
	t = unwrapType(t)
	if t.Kind() != reflect.Struct || json.Unmarshal(value, &members, lenient) != nil {
		return nil
	}
	for field := range t.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		fieldErrors = append(fieldErrors, findUnknownFields(members[name], field.Type, append(slices.Clip(location), name))...)
		delete(members, name)
	}
	for name, member := range members {
		if member.Kind() != 'n' && len(fieldErrors) < maxUnknownFields {
			fieldErrors = append(fieldErrors, apperr.FieldError{Location: append(slices.Clip(location), name), Reason: "is an unknown field, or not supported here"})
		}
	}
	slices.SortFunc(fieldErrors, func(a, b apperr.FieldError) int { return slices.Compare(a.Location, b.Location) })
	return fieldErrors
}
