package catalog

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/model"
)

func FuzzImportedTypesAreUsable(f *testing.F) {
	f.Add([]byte(`{"webhooks":{"a.b":{"post":{"description":"d","requestBody":{"content":{"application/json":{"schema":{"$ref":"#/components/schemas/A"},"example":{"a":1.0}}}}}}},
		"components":{"schemas":{"A":{"type":"object","nullable":true,"properties":{"a":{"$ref":"#/components/schemas/A"}}}}}}`))
	f.Add([]byte("base: &b {type: integer, minimum: 0x1}\nx-webhooks:\n  a:\n    post:\n      requestBody:\n        content:\n" +
		"          application/json:\n            schema:\n              <<: *b\n              enum: [1, ~, True]\n"))
	f.Fuzz(func(t *testing.T, text []byte) {
		eventTypes, _ := readWebhooks(t.Context(), text)
		for _, eventType := range eventTypes {
			require.NoError(t, model.CheckName(eventType.Name))
			if eventType.Schemas != nil {
				require.True(t, json.Valid(eventType.Schemas))
				_, err := compileSchema(DecodeSchemas(eventType).getNewestSchema())
				require.NoError(t, err)
			}
		}
	})
}

func FuzzValidationIsRepeatable(f *testing.F) {
	f.Add([]byte(`{"properties":{"a":{"anyOf":[{"$ref":"#"},{"enum":[1,"b"]}]}},"required":["a"]}`), []byte(`{"a":{"a":1.0}}`))
	f.Add([]byte(`{"type":"array"}`), []byte(`[]`))
	f.Add([]byte(`{"type":"array"}`), []byte(`[] []`))
	f.Fuzz(func(t *testing.T, schema, payload []byte) {
		used, err := compileSchema(schema)
		if err != nil {
			return
		}
		fresh, err := compileSchema(schema)
		require.NoError(t, err)
		_ = used.validatePayload(t.Context(), schema) // validators are reused, so an earlier payload must not affect the result
		accepted := fresh.validatePayload(t.Context(), payload) == nil
		require.Equal(t, accepted, used.validatePayload(t.Context(), payload) == nil)
		if accepted {
			require.True(t, json.Valid(payload), "invalid JSON was accepted")
		}
	})
}
