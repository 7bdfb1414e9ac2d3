package ui

import (
	"cmp"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/apperr"
)

// Form parses a form or a query; the services validate the values. A missing value parses as the zero value.
// Controls are named like the API's fields, so that a field error can be shown at its control.
type Form struct {
	values      url.Values
	fieldErrors apperr.FieldErrors
	// now is the base of relative times.
	now time.Time
}

// Err returns the parse errors of all values read so far.
func (f *Form) Err() error { return f.fieldErrors.Err() }

func (f *Form) GetText(name string) string { return strings.TrimSpace(f.values.Get(name)) }

func (f *Form) Has(name string) bool { return f.values.Get(name) != "" }

// GetList splits at commas and white space.
func (f *Form) GetList(name string) (items []string) {
	for _, value := range f.values[name] {
		items = append(items, strings.Fields(strings.ReplaceAll(value, ",", " "))...)
	}
	return items
}

func (f *Form) GetInt(name string) int {
	number, err := strconv.ParseInt(cmp.Or(f.GetText(name), "0"), 10, 32)
	if err != nil {
		f.fieldErrors.Add(name, "must be a whole number")
	}
	return int(number)
}

// GetDuration parses a value such as 90m.
func (f *Form) GetDuration(name string) time.Duration { return f.ParseDuration(name, f.GetText(name)) }

func (f *Form) ParseDuration(name, text string) time.Duration {
	duration, err := time.ParseDuration(text)
	if err != nil && text != "" {
		f.fieldErrors.Add(name, "must be written like 30s, 5m or 2h")
	}
	return duration
}

// GetFutureTime returns now plus a duration.
func (f *Form) GetFutureTime(name string) time.Time {
	if duration := f.GetDuration(name); duration != 0 {
		return f.now.Add(duration)
	}
	return time.Time{}
}

// GetTime parses an RFC 3339 time, or a duration before now.
func (f *Form) GetTime(name string) time.Time {
	if duration, err := time.ParseDuration(f.GetText(name)); err == nil {
		return f.now.Add(-duration)
	}
	timestamp, err := time.Parse(time.RFC3339, f.GetText(name))
	if err != nil && f.GetText(name) != "" {
		f.fieldErrors.Add(name, "must be a date and a time")
	}
	return timestamp
}

// GetPeriod parses "period" as a start time, or reads "since" and "until" if it is "custom".
func (f *Form) GetPeriod() model.Period {
	if f.GetText("period") == "custom" {
		return model.Period{Since: f.GetTime("since"), Until: f.GetTime("until")}
	}
	return model.Period{Since: f.GetTime("period")}
}

// GetGraceSeconds returns nil for a missing value, which selects the default grace period.
func (f *Form) GetGraceSeconds() *int {
	if !f.Has("gracePeriodSeconds") {
		return nil
	}
	return new(f.GetInt("gracePeriodSeconds"))
}
