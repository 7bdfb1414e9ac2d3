package api

import (
	"bytes"
	"encoding/json/jsontext"
	"errors"
	"slices"

	"github.com/surehook/surehook/internal/model/apperr"
)

// rejectLoneSurrogates returns an error for an unpaired escape such as \ud83d, which decoding would replace with
// U+FFFD. It leaves other errors to decodeJSON.
func rejectLoneSurrogates(body []byte) error {
	if !bytes.Contains(body, []byte(`\ud`)) && !bytes.Contains(body, []byte(`\uD`)) {
		return nil
	}
	members := jsontext.NewDecoder(bytes.NewBuffer(body), lenient)
	if opening, _ := members.ReadToken(); opening.Kind() != '{' {
		return nil
	}
	for members.PeekKind() == '"' {
		name, member, readable := readMember(members)
		if !readable {
			break
		}
		// A payload keeps its bytes, and each message of a batch is decoded by itself.
		if name == "payload" || name == "messages" {
			continue
		}
		_, err := jsontext.NewDecoder(bytes.NewBuffer(member), jsontext.AllowDuplicateNames(true)).ReadValue()
		if lone, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
			return apperr.NewInvalidAt(slices.AppendSeq([]string{"body", name}, lone.JSONPointer.Tokens()),
				`holds half of a surrogate pair (an escape from \ud800 to \udfff by itself), which UTF-8 cannot carry`)
		}
	}
	return nil
}

func readMember(object *jsontext.Decoder) (name string, value jsontext.Value, ok bool) {
	token, err := object.ReadToken()
	if err != nil {
		return "", nil, false
	}
	name = token.String()
	value, err = object.ReadValue()
	return name, value, err == nil
}
