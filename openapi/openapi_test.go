package openapi_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/openapi"
)

func loadDocument(t *testing.T) *openapi3.T {
	t.Helper()
	document, err := openapi3.NewLoader().LoadFromData(openapi.Document)
	require.NoError(t, err)
	return document
}

func TestDocumentIsValid(t *testing.T) {
	t.Parallel()
	require.NoError(t, loadDocument(t).Validate(t.Context()))
}

func TestEveryOperationFollowsTheConventions(t *testing.T) {
	t.Parallel()
	document := loadDocument(t)
	require.NotZero(t, document.Paths.Len())
	for path, item := range document.Paths.Map() {
		for method, operation := range item.Operations() {
			route := method + " " + path
			assert.True(t, strings.HasPrefix(strings.TrimPrefix(path, "/ingest"), "/api/v1/"), route)
			assert.NotEmpty(t, operation.OperationID, route)
			assert.NotEmpty(t, operation.Summary, route)
			assert.NotNil(t, operation.Responses.Default(), route)
			assert.Equal(t, method == http.MethodPost, operation.Parameters.GetByInAndName("header", "Idempotency-Key") != nil, route)

			security := document.Security
			if operation.Security != nil {
				security = *operation.Security
			}
			expected := openapi3.SecurityRequirements{{"bearer": {}}}
			switch {
			case strings.HasPrefix(path, "/api/v1/admin/"):
				expected = openapi3.SecurityRequirements{{"adminBearer": {}}}
			case path == "/api/v1/health", path == "/api/v1/openapi.yaml":
				expected = openapi3.SecurityRequirements{}
			}
			assert.Equal(t, expected, security, route)
		}
	}
}

func TestRequiredFieldsAreDeclared(t *testing.T) {
	t.Parallel()
	for name, schema := range loadDocument(t).Components.Schemas {
		for _, field := range schema.Value.Required {
			assert.Contains(t, schema.Value.Properties, field, name)
		}
	}
}
