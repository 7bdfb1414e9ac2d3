package api_test

import (
	"log/slog"
	"regexp"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/api"
	"github.com/surehook/surehook/internal/httpserver"
	"github.com/surehook/surehook/internal/service"
	"github.com/surehook/surehook/internal/test/apptest"
)

// contractRoute is an operation of the OpenAPI document, with parameters such as {app} in its path.
type contractRoute struct{ method, path string }

var pathParameter = regexp.MustCompile(`\{(\w+)\}`)

// loadContractRoutes returns the document's operations by operationId.
func loadContractRoutes(t *testing.T) map[string]contractRoute {
	document, err := apptest.LoadContract()
	require.NoError(t, err)
	routes := map[string]contractRoute{}
	for path, item := range document.Paths.Map() {
		for method, operation := range item.Operations() {
			require.NotContains(t, routes, operation.OperationID)
			routes[operation.OperationID] = contractRoute{method, path}
		}
	}
	return routes
}

func TestRoutesAndContractAgree(t *testing.T) {
	t.Parallel()
	var documented []string
	for _, route := range loadContractRoutes(t) {
		documented = append(documented, route.method+" "+pathParameter.ReplaceAllString(route.path, ":$1"))
	}
	served := api.New(&service.Services{}, httpserver.Pipeline{}, slog.New(slog.DiscardHandler)).Operations()
	assert.Empty(t, findMissing(served, documented), "in the contract, but not served")
	assert.Empty(t, findMissing(documented, served), "served, but not in the contract")
	assert.LessOrEqual(t, len(served), len(documented), "a route is registered twice")
}

func findMissing(list, expected []string) []string {
	return slices.DeleteFunc(slices.Clone(expected), func(item string) bool { return slices.Contains(list, item) })
}
