package reconcile

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func mustReadIDs(t *testing.T, text, column string) (ids []string) {
	t.Helper()
	list, err := readIDs(strings.NewReader(text), column)
	require.NoError(t, err, "%q", text)
	for _, e := range list.entries {
		ids = append(ids, e.id)
	}
	return ids
}

func TestLineFormats(t *testing.T) {
	t.Parallel()
	for _, text := range []string{
		"007\nb-2\n", "007\r\nb-2", "007\rb-2\r", "\n 007\t\n\n\u00a0b-2\u200b\n007\n", "\"007\"\n'b-2'\n", "'007\n=\"b-2\"\n", "007\n\ufeffb-2\n\x1a",
	} {
		assert.Equal(t, []string{"007", "b-2"}, mustReadIDs(t, text, ""), "%q", text)
	}
}

func TestCSVFormats(t *testing.T) {
	t.Parallel()
	for name, text := range map[string]string{
		"plain":                   "name,Order ID\nAsha,007\nBo,b-2\n",
		"one column":              "Order ID\n007\nb-2",
		"semicolons":              "name;Order ID;total\r\nAsha, A;007;1,5\r\nBo;b-2;2,5\r\n",
		"tabs and empty cells":    "name\tnote\tOrder ID\n\t\t007\nBo\t\tb-2\n",
		"separator line":          "sep=|\nname|Order ID\nAsha|007\nBo|b-2\n",
		"titles":                  "Orders, January;;\n\n;;\nname;Order ID;\nAsha;007;\n;;\nBo;b-2;\n",
		"spaces and case":         "name, \" order id \"\n\"Asha, A\", 007 \nBo, \"b-2\"\n",
		"a cell of several lines": "name,Order ID\n\"Asha\r\n\"\"A\"\"\",007\nBo,b-2\n",
		"a stray quote":           "name,Order ID\n27\" screen,007\nBo,b-2\n",
		"kept as text":            "name,Order ID\nAsha,=\"007\"\nBo,\"=\"\"b-2\"\"\"\n",
		"two files joined":        "name,Order ID\nAsha,007\n\ufeffname,Order ID\nBo,b-2\n",
		"a NUL elsewhere":         "name,Order ID\nAs\x00ha,007\nBo,b-2\n",
		"Windows-1252":            "name,Order ID\nZo\xeb,007\nBo,b-2\n",
	} {
		assert.Equal(t, []string{"007", "b-2"}, mustReadIDs(t, text, "Order ID"), name)
	}
}

func TestRowsWithoutAnIDAreCounted(t *testing.T) {
	t.Parallel()
	list, err := readIDs(strings.NewReader("name,id,total\nAsha,1,5\nBo,,5\n,,\nTotal\nAsha,1,5\n,Grand Total,15\n"), "id")
	require.NoError(t, err)
	assert.Equal(t, []entry{{id: "1", line: 2, repeatCount: 1}}, list.entries)
	assert.Equal(t, []int{3}, list.rowsWithoutID)
	assert.Equal(t, 2, list.totalRows)
	assert.Equal(t, 1, list.repeats)
}

func TestCorruptFilesAreRejected(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ text, column, expectedError string }{
		{"1\n1.23457E+11\n", "", `line 2: "1.23457E+11" is in scientific notation`},
		{"a;id\nx;1,23457E+11\n", "id", `line 2: "1,23457E+11" is in scientific notation`},
		{"id\n\"1,234,567\"\n", "id", "is formatted as a number"},
		{"1\u202f234\n", "", "is formatted as a number"},
		{"id\n1/2/2030\n", "id", "turned into a date"},
		{"id\n#N/A\n", "id", "a spreadsheet's error"},
		{"id\n########\n", "id", "a spreadsheet's error"},
		{"order 1\n", "", `line 1: "order 1" cannot be in an eventId`},
		{strings.Repeat("a", 257), "", "1 to 256 characters"},
		{"name,id\nAsha,1\n", "", "line 1 has several columns; name the one with the ids in --column"},
		{"Orders\nname;number\nAsha;1\n", "id", `no column is named "id"; the header seems to be ["name" "number"]`},
		{"", "id", "the file has no header"},
		{"id,ID\n1,2\n", "id", "two columns"},
		{"name,id\nAsha,A,1\n", "id", "line 2 has 3 cells, and the header names 2"},
		{"id,name\n1,\"Asha\n2,Bo\n3,\"Cy\"\n", "id", "line 2: a quote is not closed"},
		{"PK\x03\x04", "id", "save it as CSV"},
		{"1\x00\n\x00", "", "not UTF-8"},
	} {
		_, err := readIDs(strings.NewReader(c.text), c.column)
		assert.ErrorContains(t, err, c.expectedError, "%q", c.text)
	}
}

func TestPeriods(t *testing.T) {
	t.Parallel()
	now := time.Date(2030, 4, 1, 0, 30, 0, 0, time.UTC)
	period, err := parsePeriod("3d", "today", now)
	require.NoError(t, err)
	assert.Equal(t, 71*time.Hour+30*time.Minute, period.Until.Sub(period.Since))
	_, err = parsePeriod("01/02/2030", "now", now)
	assert.ErrorContains(t, err, "--since must be like")
	_, err = parsePeriod("2030-01-02", "2030-01-02", now)
	assert.ErrorContains(t, err, "must be before --until")
}

func TestAMessageWithoutAnEventIDIsNamedOnce(t *testing.T) {
	t.Parallel()
	assert.Equal(t, "app_1  msg_1", Mismatch{ID: "msg_1", App: "app_1", Message: "msg_1"}.String())
}
