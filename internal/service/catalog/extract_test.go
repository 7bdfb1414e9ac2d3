package catalog

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestArraySchemaIsRejected(t *testing.T) {
	t.Parallel()
	_, err := readWebhooks(t.Context(), []byte(`{"A": {},
		"webhooks": {"a": {"post": {"requestBody": {"content": {"application/json": {"schema": [{"$ref": "#/A"}]}}}}}}}`))
	assert.ErrorContains(t, err, "not a list")
}
