package rawjson_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/sdk/client/rawjson"
)

type record struct {
	Before string          `json:"before"`
	Raw    json.RawMessage `json:"raw"`
	Unset  json.RawMessage `json:"unset,omitzero"`
}

func TestMarshalKeepsEveryRawValue(t *testing.T) {
	t.Parallel()
	values := []string{
		`{"z":1, "a" :2, "z":3}`, "[\n\t1.0, 9007199254740993 ]", `"<a>&\u00e9\/₹\ud800"`, `1`, `null`,
		`[ "` + strings.Repeat("x", 1<<20) + `" ]`, `{ }`,
	}
	var records []record
	var expected []string
	for _, value := range values {
		records = append(records, record{Before: "null ₹", Raw: json.RawMessage(value)})
		expected = append(expected, `{"before":"null ₹","raw":`+value+`}`)
	}
	encoded, err := rawjson.Marshal(records)
	require.NoError(t, err)
	assert.Equal(t, "["+strings.Join(expected, ",")+"]", string(encoded))
}

func TestMarshalReachesMapValues(t *testing.T) {
	t.Parallel()
	encoded, err := rawjson.Marshal(map[string]json.RawMessage{"1": json.RawMessage(`{ "a": 1 }`)})
	require.NoError(t, err)
	assert.Equal(t, []byte(`{"1":{ "a": 1 }}`), encoded)
}

func TestMarshalWritesNullForAnEmptyValue(t *testing.T) {
	t.Parallel()
	encoded, err := rawjson.Marshal(record{})
	require.NoError(t, err)
	assert.JSONEq(t, `{"before":"","raw":null}`, string(encoded))
}

func TestMarshalRejectsInvalidRawValues(t *testing.T) {
	t.Parallel()
	for _, value := range []string{`{`, `1,"before":"x"`, `1 2`, ` `} {
		_, err := rawjson.Marshal(record{Raw: json.RawMessage(value)})
		assert.ErrorContains(t, err, `"/raw"`, value)
	}
}
