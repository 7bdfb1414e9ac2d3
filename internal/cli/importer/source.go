package importer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"net/http"
	"net/url"
	"slices"

	"github.com/surehook/surehook/internal/cli"
	"github.com/surehook/surehook/sdk/client"
)

// ingestSources is the one route that is not below /api/v1.
const ingestSources = "/ingest/api/v1/source"

// source is the server to copy from.
type source struct {
	api *client.Client
	// isSurehook is false for Svix. Each has routes that the other lacks.
	isSurehook bool
}

func readSource[Response any](ctx context.Context, from source, query url.Values, segments ...string) (response Response, _ error) {
	path := ingestSources
	if segments[0] != ingestSources {
		path = "/api/v1"
		for _, segment := range segments {
			path += "/" + url.PathEscape(segment)
		}
	}
	found, err := client.Get[Response](ctx, from.api, path, query)
	if err != nil {
		return response, fmt.Errorf("the source: GET %s: %w", path, err)
	}
	return *found, nil
}

func listSource[Item any](ctx context.Context, from source, filter url.Values, segments ...string) iter.Seq2[Item, error] {
	return client.All(func(iterator *string) (*client.Page[Item], error) {
		query := url.Values{"limit": {"250"}}
		maps.Copy(query, filter)
		if iterator != nil {
			query.Set("iterator", *iterator)
		}
		page, err := readSource[client.Page[Item]](ctx, from, query, segments...)
		return &page, err
	})
}

func hasStatus(err error, statuses ...int) bool {
	apiErr, ok := errors.AsType[*client.Error](err)
	return ok && slices.Contains(statuses, apiErr.StatusCode)
}

// isUnsupportedRoute reports that the source does not have a feature.
func isUnsupportedRoute(err error) bool {
	return hasStatus(err, http.StatusNotFound, http.StatusMethodNotAllowed, http.StatusNotImplemented)
}

// isDenied reports that the key or the tenant's plan may not read a feature, which does not show that it is unused.
func isDenied(err error) bool {
	return hasStatus(err, http.StatusForbidden, http.StatusPaymentRequired)
}

// identifiers holds the fields common to all of the source's resources.
type identifiers struct {
	ID  string `json:"id"`
	UID string `json:"uid"`
}

// getTargetUID returns a stable uid for a copy, so that the next run finds it. Ids are not preserved, and a uid must
// not have the format of an id.
func getTargetUID(sourceID string, uid *string) string {
	return cmp.Or(cli.ValueOf(uid), "from-"+sourceID)
}

// firstPositive selects among a rate limit's current and deprecated fields. Some servers return 0 for no limit.
func firstPositive(limits ...*int) *int {
	for _, limit := range limits {
		if limit != nil && *limit > 0 {
			return limit
		}
	}
	return nil
}

// firstNonEmpty returns the first non-empty list, sorted, or else nil, which the API treats as no restriction.
func firstNonEmpty(lists ...[]string) []string {
	for _, items := range lists {
		if len(items) > 0 {
			return slices.Sorted(slices.Values(items))
		}
	}
	return nil
}

func nilIfEmpty[Value any](values map[string]Value) map[string]Value {
	if len(values) == 0 {
		return nil
	}
	return values
}
