package api_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/test/apptest"
)

// listFilters returns the names of the query parameters of operation that select rows.
func listFilters(operation *openapi3.Operation) (names []string) {
	nonFilters := []string{"limit", "iterator", "order", "with_content", "with_msg", "get_if_exists", "expunge", "format"}
	for _, parameter := range operation.Parameters {
		if parameter.Value.In == openapi3.ParameterInQuery && !slices.Contains(nonFilters, parameter.Value.Name) {
			names = append(names, parameter.Value.Name)
		}
	}
	return names
}

// listSpellings returns a snake_case name and its variants in case, number and array syntax.
func listSpellings(name string) (spellings []string) {
	words := strings.Split(name, "_")
	for i := 1; i < len(words); i++ {
		words[i] = strings.ToUpper(words[i][:1]) + words[i][1:]
	}
	for _, base := range []string{name, strings.Join(words, ""), strings.ReplaceAll(name, "_", "-"), strings.ToUpper(name)} {
		plural := base + "s"
		if strings.HasSuffix(base, "s") {
			plural = base + "es"
		}
		spellings = append(spellings, base, plural, strings.TrimSuffix(base, "s"), base+"[]", base+"[0]")
	}
	slices.Sort(spellings)
	return slices.Compact(spellings)
}

// A NUL is valid for no parameter, so a key that the 422 does not name was neither read nor rejected.
func TestLongRunNoRouteIgnoresAFilter(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t)
	document, err := apptest.LoadContract()
	require.NoError(t, err)
	filters := map[string]bool{}
	for _, item := range document.Paths.Map() {
		for _, operation := range item.Operations() {
			for _, name := range listFilters(operation) {
				filters[name] = true
			}
		}
	}
	require.Subset(t, slices.Collect(maps.Keys(filters)), []string{"tag", "event_types", "since", "endpoint_id"})

	for path, item := range document.Paths.Map() {
		client := s.Client
		if strings.Contains(path, "/admin/") {
			client = s.As(apptest.AdminToken)
		}
		for method, operation := range item.Operations() {
			assertRejected := func(keys []string) {
				target := pathParameter.ReplaceAllString(strings.Replace(path, "{tenant}", id.Tenant.Format(s.TenantID), 1), "x") + "?" + strings.Join(keys, "=%00&") + "=%00"
				require.Subset(t, client.Do(method, target, nil).Strings("detail.#.loc.1"), keys, "%s %s", method, path)
			}
			declared := listFilters(operation)
			var undeclared []string
			for name := range filters {
				undeclared = append(undeclared, slices.DeleteFunc(listSpellings(name), func(key string) bool {
					isArrayItem := name == "event_types" && strings.HasPrefix(key, name+"[")
					return slices.Contains(declared, key) || isArrayItem && slices.Contains(declared, name)
				})...)
			}
			assertRejected(undeclared)
			if len(declared) > 0 {
				assertRejected(declared)
			}
		}
	}
}

func TestAmbiguousFiltersAreRejected(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t)
	app := s.NewApp()
	for query, location := range map[string]string{
		"tag=a&tag=b": "query.tag", "tag=": "query.tag", "tag=a;b": "query", "tag=100%": "query", "app_id=x": "query.app_id",
	} {
		s.Get(app.Path + "/msg?" + query).ExpectInvalid(location)
	}
	assert.Contains(t, s.Get(app.Path+"/msg?eventType=a").Expect(422).String("detail.0.msg"), "event_types")
	s.Get(app.Path + "/msg?event_types[]=a&event_types[1]=b&tag=a&tag=a&iterator=&expanded_statuses=true&_=1").Expect(200)
	s.Get(app.Path + "/msg?event_types=").Expect(200)

	message := app.Send()
	s.Post(app.Path+"/msg/expunge-all-contents?tag=x", nil).ExpectInvalid("query.tag")
	assert.Zero(t, s.Get("/background-task").Int("data.#"))
	assert.False(t, s.Get(app.Path+"/msg/"+message).Expect(200).Get("payload.expired").Exists())
}
