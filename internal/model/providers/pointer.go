package providers

import (
	"encoding/json/jsontext"
	"errors"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/surehook/surehook/internal/model"
)

// readPointer returns the value at a JSON pointer: a string's text, or any other value's raw JSON, so that long numbers keep their
// digits. It returns "" for null or a missing value.
func readPointer(body []byte, pointer string) string {
	var path []string
	for token := range jsontext.Pointer(pointer).Tokens() {
		path = append(path, gjson.Escape(token))
	}
	switch value := gjson.GetBytes(body, strings.Join(path, ".")); value.Type {
	case gjson.Null:
		return ""
	case gjson.String:
		return value.Str
	default:
		return value.Raw
	}
}

func checkPointer(text string) error {
	pointer := jsontext.Pointer(text)
	if model.CheckText(text, 1, model.MaxNameLength) != nil || !pointer.IsValid() || slices.Contains(slices.Collect(pointer.Tokens()), "") {
		return errors.New("must be a JSON pointer such as /data/id")
	}
	return nil
}
