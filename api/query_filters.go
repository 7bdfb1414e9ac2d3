package api

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v4"

	"github.com/surehook/surehook/internal/model/apperr"
	"github.com/surehook/surehook/openapi"
)

var (
	// nonFilterParameters do not select rows. Every other query parameter in the contract is a filter.
	nonFilterParameters = []string{"limit", "iterator", "order", "with_content", "with_msg", "get_if_exists", "expunge", "format"}
	// nonQueryFilters select rows in a path or a request body, or are columns of a list, so a caller may try them in a query.
	nonQueryFilters = []string{"app", "application", "source", "message", "msg", "event_id", "session_ids", "ids", "uid", "reason", "filter"}

	getFilterIndex = sync.OnceValues(buildFilterIndex)
)

// filterIndex lists the filters of the contract.
type filterIndex struct {
	// normalizedNames holds normalizeFilterName of every filter of every route.
	normalizedNames map[string]bool
	// byRoute is keyed by method and path, as in "GET /api/v1/app/:app/msg".
	byRoute map[string][]contractParameter
}

type contractParameter struct {
	Name, In string
	Schema   struct{ Type string }
}

func buildFilterIndex() (filterIndex, error) {
	type operation struct{ Parameters []contractParameter }
	var document struct {
		Paths map[string]struct{ Get, Post, Put, Patch, Delete operation }
	}
	index := filterIndex{normalizedNames: map[string]bool{}, byRoute: map[string][]contractParameter{}}
	if err := yaml.Unmarshal(openapi.Document, &document); err != nil {
		return index, fmt.Errorf("parse openapi.yaml: %w", err)
	}
	for _, name := range nonQueryFilters {
		index.normalizedNames[normalizeFilterName(name)] = true
	}
	toRouterSyntax := strings.NewReplacer("{", ":", "}", "")
	for path, item := range document.Paths {
		for method, operation := range map[string]operation{
			http.MethodGet: item.Get, http.MethodPost: item.Post, http.MethodPut: item.Put, http.MethodPatch: item.Patch, http.MethodDelete: item.Delete,
		} {
			routeName := method + " " + toRouterSyntax.Replace(path)
			for _, parameter := range operation.Parameters {
				if parameter.In == "query" && !slices.Contains(nonFilterParameters, parameter.Name) {
					index.normalizedNames[normalizeFilterName(parameter.Name)] = true
					index.byRoute[routeName] = append(index.byRoute[routeName], parameter)
				}
			}
		}
	}
	return index, nil
}

var separatorRemover = strings.NewReplacer("_", "", "-", "", ".", "", " ", "")

// normalizeFilterName maps keys that differ only in case, separators, number, brackets or an "id" suffix to one string.
func normalizeFilterName(key string) string {
	name, _, _ := strings.Cut(key, "[")
	name = strings.TrimRight(separatorRemover.Replace(strings.ToLower(name)), "es")
	if name != "id" && name != "uid" {
		name = strings.TrimSuffix(name, "id")
	}
	return strings.TrimRight(name, "es")
}

// checkFilters returns a 422 for each filter in rawQuery that the route's handler would not apply.
// Otherwise the caller would get, erase or replay more rows than it selected.
func checkFilters(routeName, rawQuery string) error {
	if rawQuery == "" {
		return nil
	}
	values, err := url.ParseQuery(rawQuery)
	if err != nil { // URL.Query drops the malformed pair
		return apperr.NewInvalidAt([]string{"query"}, "is malformed: %v", err)
	}
	index, err := getFilterIndex()
	if err != nil {
		return err
	}
	q := query{values: values}
	for _, key := range slices.Sorted(maps.Keys(values)) {
		if index.normalizedNames[normalizeFilterName(key)] {
			q.check(key, checkFilter(index.byRoute[routeName], key, values[key]))
		}
	}
	return q.err()
}

func checkFilter(supported []contractParameter, key string, values []string) error {
	for _, filter := range supported {
		switch {
		case filter.Schema.Type == "array" && isArrayKey(key, filter.Name):
			return nil
		case key != filter.Name:
		case slices.ContainsFunc(values, func(value string) bool { return value != values[0] }):
			return errors.New("takes one value, but is repeated with different values")
		case values[0] == "" && filter.Schema.Type != "boolean":
			return errors.New("must not be empty; omit the key to apply no filter")
		default:
			return nil
		}
	}
	for _, filter := range supported {
		if normalizeFilterName(filter.Name) == normalizeFilterName(key) {
			return fmt.Errorf("must be spelled %s", filter.Name)
		}
	}
	return errors.New("is not a query filter of this route")
}
