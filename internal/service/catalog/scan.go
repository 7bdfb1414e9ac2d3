package catalog

import (
	"bytes"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// The validator uses exact rational numbers, in which 1e999999 has a million digits.
const (
	maxNumberLength = 400
	maxExponent     = 400
)

// scanJSON counts the objects and booleans in document, and rejects a number or a depth that exceeds its limit.
func scanJSON(document []byte, maxDepth int) (subschemas int, err error) {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(document), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	for {
		token, err := decoder.ReadToken()
		if err != nil {
			return 0, errNotJSON
		}
		switch token.Kind() {
		case '{', 't', 'f':
			subschemas++
		case '0':
			if !isNumberWithinLimits(token.String()) {
				return 0, fmt.Errorf("has the number %.40s, which exceeds the limit of %d digits or an exponent of %d", token.String(), maxNumberLength, maxExponent)
			}
		default:
		}
		if depth := decoder.StackDepth(); depth > maxDepth {
			return 0, fmt.Errorf("is nested too deeply (max depth=%d)", maxDepth)
		} else if depth == 0 {
			return subschemas, nil
		}
	}
}

var errNotJSON = errors.New("must be JSON, because its event type has a schema")

func isNumberWithinLimits(number string) bool {
	exponent := 0
	if exponentIndex := strings.IndexAny(number, "eE"); exponentIndex >= 0 {
		exponent, _ = strconv.Atoi(number[exponentIndex+1:]) // Atoi clamps a value that is out of range
	}
	return len(number) <= maxNumberLength && -maxExponent <= exponent && exponent <= maxExponent
}
