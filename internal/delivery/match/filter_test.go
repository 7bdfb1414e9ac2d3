package match_test

import (
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/delivery/match"
)

func evaluateFilter(t require.TestingT, expression string, subject *match.Subject) (bool, error) {
	filter, err := match.CompileFilter(expression)
	require.NoError(t, err, "%.200s", expression)
	return filter.Matches(subject)
}

func newInvoiceSubject() *match.Subject {
	return match.NewSubject("invoice.paid", []string{"eu", "vip"}, []byte(`{
		"amount": 42, "rate": 1.5, "whole": 2.0, "id": 9007199254740993, "huge": 18446744073709551615, "type": "card",
		"note": null, "paid": true, "name": "₹ \ud83d\ude00", "twice": 1, "twice": 2, "at": "2030-01-31T12:00:00Z",
		"lines": [{"sku": "A-1", "tags": ["x"]}, {"sku": "B-2", "tags": []}], "customer": {"tier": "gold"}}`))
}

func TestFiltersReadMessageFields(t *testing.T) {
	t.Parallel()
	subject := newInvoiceSubject()
	for _, trueExpression := range []string{
		`type == "invoice.paid"`,
		`type.startsWith("invoice.") && type in ["a", "invoice.paid"]`,
		`"vip" in channels && !("us" in channels) && size(channels) == 2`,
		`payload.amount > 41.5 && payload.amount == 42.0 && payload.amount + 1 == 43`,
		`payload.rate > 1 && payload.whole == 2`,
		`payload.id == 9007199254740993 && payload.id != 9007199254740992 && payload.id > 9007199254740992`,
		`payload.huge == 18446744073709551615u && payload.huge != 18446744073709551614u`,
		`payload.type == "card" && type(payload.amount) == int`,
		`payload.note == null && payload.customer != null`,
		`payload.paid`,
		`payload.name == "₹ 😀"`,
		`payload.twice == 2`,
		`has(payload.customer.tier) && !has(payload.missing) && "amount" in payload`,
		`payload.?missing.?deeper.orValue("none") == "none"`,
		`payload.customer == {"tier": "gold"}`,
		`payload.lines.exists(line, line.sku.matches("^B-[0-9]+$"))`,
		`payload.lines.exists(line, line.tags.exists(tag, tag == "x"))`,
		`payload.lines.map(line, line.sku) == ["A-1", "B-2"]`,
		`matches(type, "paid$")`,
		`timestamp(payload.at) > timestamp("2030-01-01T00:00:00Z")`,
	} {
		for expression, expected := range map[string]bool{trueExpression: true, "!(" + trueExpression + ")": false} {
			matches, err := evaluateFilter(t, expression, subject)
			assert.NoError(t, err, expression)
			assert.Equal(t, expected, matches, expression)
		}
	}
}

func TestInvalidFiltersAreRejectedWithCause(t *testing.T) {
	t.Parallel()
	for expression, cause := range map[string]string{
		``:                                      "not valid CEL",
		"true &&\n  type ==":                    "line 2",
		`paylaod.amount > 1`:                    "undeclared reference to 'paylaod'",
		`type == 5`:                             "no matching overload",
		`channels[0]`:                           "true or false, not a value of type string",
		`type.matches("(")`:                     "invalid regular expression",
		`type.matches(payload.pattern)`:         "quoted string",
		`type.matches("a{999}b{999}c{999}")`:    "too complex",
		`timestamp("soon") > timestamp(0)`:      "timestamp",
		`channels.exists(type, type == "eu")`:   "loop variable",
		`type == "` + strings.Repeat("x", 5000): "size exceeds limit",
		strings.Repeat("(", 500) + "true" + strings.Repeat(")", 500):       "recursion",
		`payload.all(a, payload.all(b, payload.all(c, a == b || b == c)))`: "exceeds the limit of 20000",
	} {
		_, err := match.CompileFilter(expression)
		assert.ErrorContains(t, err, cause, "%.100s", expression)
	}
	_, err := match.CompileFilter(`etype == "a"`)
	assert.EqualError(t, err, "is not valid CEL at line 1, column 1: undeclared reference to 'etype'", "the error must not suggest typeVariable")
}

func TestEvaluationErrorsIncludeCause(t *testing.T) {
	t.Parallel()
	for expression, cause := range map[string]string{
		`payload.missing == 1`:        "no such key: missing",
		`payload.missing != 1`:        "no such key: missing",
		`payload.name > 1`:            "no such overload",
		`payload.amount`:              "type int, not true or false",
		`payload.amount / 0 == 1`:     "division by zero",
		`1 in payload.amount`:         "needs a list or a map",
		`payload.amount.matches("4")`: "needs a string",
	} {
		matches, err := evaluateFilter(t, expression, newInvoiceSubject())
		assert.ErrorContains(t, err, cause, expression)
		assert.False(t, matches, expression)
	}
}

func TestRawPayloadFailsOnlyTheFiltersThatReadIt(t *testing.T) {
	t.Parallel()
	for _, raw := range []string{`a=1&b=2`, ``, `{"a": 1} trailing`, `{"a": `} {
		subject := match.NewSubject("form.sent", nil, []byte(raw))
		for _, expression := range []string{`type == "form.sent" && size(channels) == 0`, `type == "form.sent" || payload.a == 1`} {
			matches, err := evaluateFilter(t, expression, subject)
			require.NoError(t, err)
			assert.True(t, matches)
		}
		for _, expression := range []string{`payload.a == 1`, `has(payload.a)`, `payload != null`, `payload.?a.hasValue()`} {
			_, err := evaluateFilter(t, expression, subject)
			assert.EqualError(t, err, "the payload is not JSON", "%s on %s", expression, raw)
		}
	}
}

func TestCostIsLimitedForAnyPayload(t *testing.T) {
	t.Parallel()
	list := func(n int) string { return "[" + strings.Repeat("1,", n-1) + "1]" }
	subject := match.NewSubject("t", nil, []byte(
		`{"long": `+list(50_000)+`, "short": `+list(1000)+`, "one": [1], "text": "`+strings.Repeat("a", 500_000)+`"}`))

	for _, withinLimit := range []string{
		`size(payload.long) == 50000 && payload.long != null && null != payload && "long" in payload`,
		`payload.short.all(n, n == 1)`,
		`size(payload.short.filter(n, n > 0)) == 1000`,
		`!payload.text.contains("b")`,
	} {
		matches, err := evaluateFilter(t, withinLimit, subject)
		assert.NoError(t, err, withinLimit)
		assert.True(t, matches, withinLimit)
	}

	doubled := func(step string) string { return `[payload.one]` + strings.Repeat(".map(a, "+step+")", 28) }
	for _, overLimit := range []string{
		`payload.long.all(n, n == 1)`,
		`payload.short.all(a, payload.short.all(b, a == b))`,
		`payload.short.all(n, !(2 in payload.short))`,
		`payload.short.all(n, payload.short == payload.short)`,
		`payload.short.all(n, size(payload.text) > 0)`,
		`payload.text.matches("(a|b){400}c")`,
		`payload.long == payload.long`,
		doubled("[a, a, a]") + `.all(a, a == a)`,
		doubled("[a, a, a]") + `.all(a, a in [a])`,
		doubled("a + a") + `.all(a, 2 in a)`,
		`[payload.text]` + strings.Repeat(".map(a, a + a)", 28) + `.size() == 1`,
	} {
		filter, err := match.CompileFilter(overLimit)
		if err == nil {
			_, err = filter.Matches(subject)
		}
		assert.ErrorContains(t, err, "exceeds the limit of 20000", overLimit)
	}
}

func TestFilterAndSubjectCanBeShared(t *testing.T) {
	t.Parallel()
	filter, err := match.CompileFilter(`payload.lines.exists(line, line.sku.matches("B")) && "eu" in channels`)
	require.NoError(t, err)
	subject := newInvoiceSubject()
	var runs sync.WaitGroup
	for range 8 {
		runs.Go(func() {
			matches, err := filter.Matches(subject)
			assert.NoError(t, err)
			assert.True(t, matches)
		})
	}
	runs.Wait()
}

func TestFiltersShareMessageCostBudget(t *testing.T) {
	t.Parallel()
	ordinary, err := match.CompileFilter(`type == "invoice.paid" && payload.amount > 10 && payload.lines.exists(line, line.sku == "B-2")`)
	require.NoError(t, err)
	subject := newInvoiceSubject()
	for range 10_000 {
		_, err := ordinary.Matches(subject)
		require.NoError(t, err)
	}

	overLimit, err := match.CompileFilter(`!payload.contains("b")`)
	require.NoError(t, err)
	subject = match.NewSubject("t", nil, []byte(`"`+strings.Repeat("a", 128*9_998)+`"`))
	for range 100 {
		_, err := overLimit.Matches(subject)
		require.NoError(t, err)
	}
	_, err = ordinary.Matches(subject)
	assert.ErrorContains(t, err, "reached the limit of 1000000")
}
