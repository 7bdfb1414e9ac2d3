package api_test

import (
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/test/apptest"
)

// historyQuery holds query parameters, and evaluates them against the fixture.
type historyQuery struct{ url.Values }

func (q historyQuery) matchesTime(of id.ID, since, until string) bool {
	from, _ := time.Parse(time.RFC3339, q.Get(since))
	to, _ := time.Parse(time.RFC3339, q.Get(until))
	return !of.Time().Before(from) && (to.IsZero() || of.Time().Before(to))
}

func (q historyQuery) matchesMessage(m *fixtureMessage) bool {
	return (!q.Has("event_types") || slices.Contains(q.Values["event_types"], m.eventType)) &&
		(!q.Has("channel") || slices.Contains(m.channels, q.Get("channel"))) && (!q.Has("tag") || slices.Contains(m.tags, q.Get("tag")))
}

func (q historyQuery) matchesNumber(key string, n int) bool {
	return !q.Has(key) || q.Get(key) == strconv.Itoa(n)
}

// deleteUnsupportedFilters removes the keys that the list rejects with a 422.
func (q historyQuery) deleteUnsupportedFilters(list string) {
	filters := []string{"status_code_class", "status", "event_types", "channel", "tag"}
	switch list {
	case "attempts":
		filters = nil
	case "deliveries":
		filters = filters[:1]
	case "messages":
		filters = filters[:2]
	}
	for _, key := range filters {
		q.Del(key)
	}
}

// listExpected returns the path of a list, and the keys of the items that match q, oldest first.
func (a *historyFixture) listExpected(list string, endpoint apptest.Endpoint, q historyQuery) (path string, keys []string) {
	switch list {
	case "messages":
		for _, m := range a.messages {
			if q.matchesMessage(m) && q.matchesTime(m.id, "after", "before") {
				keys = append(keys, id.Message.Format(m.id))
			}
		}
		return a.app.Path + "/msg", keys
	case "deliveries":
		for _, d := range a.deliveries {
			if id.Endpoint.Format(d.endpoint) == endpoint.ID && q.matchesMessage(d.message) && q.matchesNumber("status", int(d.status)) &&
				q.matchesTime(d.message.id, "after", "before") {
				keys = append(keys, id.Message.Format(d.message.id))
			}
		}
		return endpoint.Path + "/msg", keys
	case "attempts":
		for _, at := range a.attempts {
			status := model.StatusFailed
			if at.code == 200 {
				status = model.StatusSucceeded
			}
			if id.Endpoint.Format(at.endpoint) == endpoint.ID && q.matchesMessage(at.message) && q.matchesNumber("status", int(status)) &&
				q.matchesNumber("status_code_class", at.code/100*100) && q.matchesTime(at.id, "after", "before") {
				keys = append(keys, id.Attempt.Format(at.id))
			}
		}
		return a.app.Path + "/attempt/endpoint/" + endpoint.ID, keys
	default:
		for _, d := range a.deliveries {
			if d.status == model.StatusFailed && id.Endpoint.Format(d.endpoint) != a.deleted.ID && q.matchesTime(d.message.id, "after", "before") {
				keys = append(keys, id.Message.Format(d.message.id)+id.Endpoint.Format(d.endpoint))
			}
		}
		return list, keys
	}
}

func getItemKeys(page apptest.Response) (keys []string) {
	for _, item := range page.Get("data").Array() {
		key := item.Get("id").String()
		if key == "" {
			key = item.Get("msgId").String() + item.Get("endpointId").String()
		}
		keys = append(keys, key)
	}
	return keys
}

// checkPaging reads up to maxPages pages of a list, and then pages backward to its start.
func checkPaging(t require.TestingT, client *apptest.Client, path string, query url.Values, expected []string, maxPages int) {
	read := func(iterator string) apptest.Response {
		query := maps.Clone(query)
		query.Set("iterator", iterator)
		page := client.Get(path + "?" + query.Encode())
		require.Equal(t, 200, page.Status, "%s", page.Body)
		return page
	}
	page := read("")
	seen := getItemKeys(page)
	for n := 1; n < maxPages && !page.Get("done").Bool(); n++ {
		page = read(page.String("iterator"))
		seen = append(seen, getItemKeys(page)...)
	}
	if !page.Get("done").Bool() {
		expected = expected[:min(len(seen), len(expected))]
	}
	require.Equal(t, strings.Join(expected, "\n"), strings.Join(seen, "\n"), "forward through %s?%s", path, query.Encode())

	back := getItemKeys(page)
	for more := page.String("prevIterator") != ""; more; more = !page.Get("done").Bool() {
		page = read(page.String("prevIterator"))
		back = append(getItemKeys(page), back...)
	}
	require.Equal(t, strings.Join(seen, "\n"), strings.Join(back, "\n"), "backward through %s?%s", path, query.Encode())
}

// drawPeriod randomly sets the bounds of a period: on the hour, or at or just after the time of a message or an
// attempt.
func (a *historyFixture) drawPeriod(t *rapid.T, q historyQuery, since, until string) {
	timeGenerator := rapid.Custom(func(t *rapid.T) time.Time {
		i := rapid.IntRange(0, 99).Draw(t, "percent")
		at := a.messages[i*len(a.messages)/100].id.Time()
		return rapid.SampledFrom([]time.Time{
			at, at.Add(time.Microsecond), at.Truncate(time.Hour), a.attempts[i*len(a.attempts)/100].id.Time(),
		}).Draw(t, "time")
	})
	bounds := []time.Time{timeGenerator.Draw(t, "first bound"), timeGenerator.Draw(t, "second bound")}
	slices.SortFunc(bounds, time.Time.Compare)
	for i, key := range []string{since, until} {
		if rapid.Bool().Draw(t, "has "+key) {
			q.Set(key, bounds[i].Format(time.RFC3339Nano))
		}
	}
}

func TestHistorySearch(t *testing.T) {
	t.Parallel()
	a := newHistoryFixture(t)

	t.Run("any combination of filters pages in both directions", func(t *testing.T) {
		client := a.For(t)
		rapid.Check(t, func(t *rapid.T) {
			q := historyQuery{url.Values{}}
			addOptional := func(key string, values ...string) {
				if rapid.IntRange(0, 2).Draw(t, "has "+key) == 2 {
					q.Add(key, rapid.SampledFrom(values).Draw(t, key))
				}
			}
			for range 2 {
				addOptional("event_types", "rare", "usual", "odd", "unique", "absent")
			}
			addOptional("channel", "eu", "us", "asia", "absent")
			addOptional("tag", "red", "green", "blue", "absent")
			addOptional("status", "0", "2", "1", "3", "4")
			addOptional("status_code_class", "200", "500", "0", "400", "300")
			a.drawPeriod(t, q, "after", "before")
			q.Set("limit", strconv.Itoa(rapid.IntRange(1, 20).Draw(t, "limit")))

			list := rapid.SampledFrom([]string{"deliveries", "attempts", "messages", "/dead-letter", a.app.Path + "/dead-letter"}).Draw(t, "list")
			q.deleteUnsupportedFilters(list)
			path, expected := a.listExpected(list, rapid.SampledFrom([]apptest.Endpoint{a.busy, a.quiet}).Draw(t, "endpoint"), q)
			if rapid.Bool().Draw(t, "ascending") {
				q.Set("order", "ascending")
			} else {
				slices.Reverse(expected)
			}
			checkPaging(t, client, path, q.Values, expected, 3)
		})
	})

	t.Run("a selective filter returns all matches in one page", func(t *testing.T) {
		rareMessages := []string{"event_types=rare", "event_types=unique&event_types=rare&event_types=rare", "channel=asia", "tag=blue", "tag=absent",
			"event_types=usual&tag=green", "channel=eu&tag=blue"}
		for list, queries := range map[string][]string{
			"messages":   rareMessages,
			"deliveries": append([]string{"status=1", "status=3", "status=4", "status=0&tag=blue", "event_types=odd"}, rareMessages...),
			"attempts":   append([]string{"status_code_class=0", "status_code_class=400&status=2", "status_code_class=200&status=2", "status=3"}, rareMessages...),
		} {
			for _, query := range queries {
				values, err := url.ParseQuery(query)
				require.NoError(t, err)
				path, expected := a.listExpected(list, a.busy, historyQuery{values})
				for _, order := range []string{"ascending", "descending"} {
					page := a.For(t).Get(path + "?limit=250&order=" + order + "&" + query).Expect(200)
					assert.Equal(t, expected, getItemKeys(page), "%s, %s, %s", list, query, order)
					assert.True(t, page.Get("done").Bool(), "%s, %s, %s", list, query, order)
					slices.Reverse(expected)
				}
			}
		}
	})

	t.Run("a search that reaches its scan limit resumes from the iterator", func(t *testing.T) {
		for _, order := range []string{"ascending", "descending"} {
			q := historyQuery{url.Values{"channel": {"day"}, "tag": {"night"}, "order": {order}}}
			path, expected := a.listExpected("attempts", a.busy, q)
			if order == "descending" {
				slices.Reverse(expected)
			}
			first := a.For(t).Get(path + "?" + q.Encode()).Expect(200)
			require.Less(t, first.Int("data.#"), len(expected))
			require.Less(t, len(expected), model.DefaultPageSize)
			checkPaging(t, a.For(t), path, q.Values, expected, 100)
		}
	})

	t.Run("pending deliveries are found among many retries", func(t *testing.T) {
		for _, before := range []time.Time{time.Now(), a.messages[fixtureMessageCount-200].id.Time()} {
			q := historyQuery{url.Values{"status": {"1"}, "before": {before.Format(time.RFC3339Nano)}}}
			path, expected := a.listExpected("deliveries", a.retrying, q)
			for _, order := range []string{"ascending", "descending"} {
				page := a.For(t).Get(path + "?order=" + order + "&" + q.Encode()).Expect(200)
				assert.Equal(t, expected, getItemKeys(page), order)
				assert.True(t, page.Get("done").Bool(), order)
				slices.Reverse(expected)
			}
		}
	})

	t.Run("stats are exact for any period", func(t *testing.T) {
		client, busy := a.For(t), mustParseID(t, id.Endpoint, a.busy.ID)
		rapid.Check(t, func(t *rapid.T) {
			q := historyQuery{url.Values{}}
			a.drawPeriod(t, q, "since", "until")
			deliveries, attempts := map[string]int{}, map[bool]int{}
			for _, d := range a.deliveries {
				if d.endpoint == busy && q.matchesTime(d.message.id, "since", "until") {
					deliveries[d.status.String()]++
				}
			}
			for _, at := range a.attempts {
				if at.endpoint == busy && q.matchesTime(at.id, "since", "until") {
					attempts[at.code == 200]++
				}
			}
			stats := client.Get(a.busy.Path + "/stats?" + q.Encode())
			for _, status := range []string{"success", "pending", "fail", "sending", "canceled"} {
				assert.Equal(t, strconv.Itoa(deliveries[status]), stats.String(status), "%s: %s", status, stats.Body)
			}
			stats = client.Get(a.busy.Path + "/attempt-stats?" + q.Encode())
			assert.Equal(t, []int{attempts[true], attempts[false]}, []int{stats.Int("success"), stats.Int("fail")})
		})
	})
}
