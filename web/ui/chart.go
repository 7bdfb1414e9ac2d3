package ui

import (
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/surehook/surehook/internal/lists"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/service/history"
)

// minBarPercent keeps a small nonzero value visible.
const minBarPercent = 3

// Chart has coordinates in percent, so that it fits any width without distortion.
type Chart struct {
	// Summary is the text alternative for screen readers.
	Summary string
	Line    bool
	Empty   bool
	// Top, Middle and Bottom label the y axis. Ticks label the x axis, in TickStyle.
	Top, Middle, Bottom string
	Ticks               []time.Time
	TickStyle           string
	Columns             []column
}

// column is one bucket of a chart. Y grows downward, and the failed bar is stacked on the value bar.
type column struct {
	Start                   time.Time
	Tooltip                 string
	Left, Width             percentage
	BarLeft, BarWidth       percentage
	Middle                  percentage
	ValueTop, ValueHeight   percentage
	FailedTop, FailedHeight percentage
	// Previous is the preceding column if that has data, and is the start of this column's line segment.
	HasData  bool
	Previous *column
}

type percentage float64

func (p percentage) String() string { return strconv.FormatFloat(float64(p), 'f', 2, 64) + "%" }

type dataPoint struct {
	value, failedValue float64
	hasData            bool
	tooltip            string
}

// scale is the range of the y axis and its label format.
type scale struct {
	low, high float64
	label     func(float64) string
}

func newChart(series history.Series, points []dataPoint, s scale) Chart {
	c := Chart{Empty: true, Top: s.label(s.high), Middle: s.label((s.high + s.low) / 2), Bottom: s.label(s.low), TickStyle: "clock"}
	if series[len(series)-1].Start.Sub(series[0].Start) >= 48*time.Hour {
		c.TickStyle = "day"
	}
	for quarter := range 4 {
		c.Ticks = append(c.Ticks, series[quarter*len(series)/4].Start)
	}
	toHeight := func(value float64) percentage {
		if value <= 0 {
			return 0
		}
		return percentage(max(100*value/(s.high-s.low), minBarPercent))
	}
	c.Columns = make([]column, len(series))
	width := percentage(100 / float64(len(series)))
	for i, point := range points {
		left, value, failedValue := percentage(i)*width, toHeight(point.value-s.low), toHeight(point.failedValue)
		value = min(value, 100-failedValue)
		c.Columns[i] = column{
			Start: series[i].Start, Tooltip: point.tooltip, Left: left, Width: width, BarLeft: left + width*0.15, BarWidth: width * 0.7, Middle: left + width/2,
			ValueTop: 100 - value, ValueHeight: value, FailedTop: 100 - value - failedValue, FailedHeight: failedValue, HasData: point.hasData,
		}
		if i > 0 && points[i-1].hasData {
			c.Columns[i].Previous = &c.Columns[i-1]
		}
		c.Empty = c.Empty && !point.hasData
	}
	return c
}

// newZeroBasedScale rounds the maximum up so that the middle label is an integer.
func newZeroBasedScale(points []dataPoint, label func(float64) string) scale {
	maxValue := 2.0
	for _, point := range points {
		maxValue = max(maxValue, point.value+point.failedValue)
	}
	step := 2 * math.Pow(10, math.Floor(math.Log10(maxValue/2)))
	return scale{high: math.Ceil(maxValue/step) * step, label: label}
}

func formatCompact(value float64) string {
	switch {
	case value >= 1e6:
		return fmt.Sprintf("%gM", value/1e6)
	case value >= 1e3:
		return fmt.Sprintf("%gk", value/1e3)
	default:
		return fmt.Sprintf("%g", value)
	}
}

func formatAttemptCounts(s model.HourlyStats) string {
	return formatCount(s.Succeeded) + " succeeded, " + formatCount(s.Failed) + " failed"
}

func NewAttemptsChart(series history.Series) Chart {
	points := lists.Map(series, func(s model.HourlyStats) dataPoint {
		return dataPoint{value: float64(s.Succeeded), failedValue: float64(s.Failed), hasData: s.Succeeded+s.Failed > 0, tooltip: formatAttemptCounts(s)}
	})
	c := newChart(series, points, newZeroBasedScale(points, formatCompact))
	c.Summary = "Attempts over time: " + formatAttemptCounts(series.Total())
	return c
}

func NewVolumeChart(series history.Series) Chart {
	points := lists.Map(series, func(s model.HourlyStats) dataPoint {
		return dataPoint{value: float64(s.Messages), hasData: s.Messages > 0, tooltip: FormatPlural(s.Messages, "message", "messages")}
	})
	c := newChart(series, points, newZeroBasedScale(points, formatCompact))
	c.Summary = "Messages over time: " + formatCount(series.Total().Messages) + " in all"
	return c
}

func NewSuccessChart(series history.Series) Chart {
	low := 98.0
	points := lists.Map(series, func(s model.HourlyStats) dataPoint {
		if s.Succeeded+s.Failed == 0 {
			return dataPoint{tooltip: "No attempts"}
		}
		rate := 100 * float64(s.Succeeded) / float64(s.Succeeded+s.Failed)
		if rate < low {
			low = 10 * math.Floor(rate/10)
		}
		return dataPoint{value: rate, hasData: true, tooltip: NewTotals(s).SuccessRate + ": " + formatAttemptCounts(s)}
	})
	c := newChart(series, points, scale{low: low, high: 100, label: func(rate float64) string { return formatCompact(rate) + "%" }})
	c.Line = true
	c.Summary = "Success rate over time: " + NewTotals(series.Total()).SuccessRate + " in all"
	return c
}

func NewLatencyChart(series history.Series) Chart {
	points := lists.Map(series, func(s model.HourlyStats) dataPoint {
		if s.Succeeded+s.Failed == 0 {
			return dataPoint{tooltip: "No attempts"}
		}
		return dataPoint{value: float64(s.TotalDuration.Milliseconds()) / float64(s.Succeeded+s.Failed), hasData: true, tooltip: NewTotals(s).Latency + " on average"}
	})
	c := newChart(series, points, newZeroBasedScale(points, func(ms float64) string { return formatDuration(time.Duration(ms) * time.Millisecond) }))
	c.Line = true
	c.Summary = "Response time over time: " + NewTotals(series.Total()).Latency + " on average"
	return c
}

// Totals are the statistics of a period.
type Totals struct {
	model.HourlyStats
	Attempts             int64
	SuccessRate, Latency string
}

func NewTotals(sum model.HourlyStats) Totals {
	t := Totals{HourlyStats: sum, Attempts: sum.Succeeded + sum.Failed, Latency: "–"}
	t.SuccessRate = formatPercent(sum.Succeeded, t.Attempts)
	if t.Attempts > 0 {
		t.Latency = formatDuration(sum.TotalDuration / time.Duration(t.Attempts))
	}
	return t
}
