package ui

import (
	"fmt"
	"html/template"
	"io/fs"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/surehook/surehook/internal/model/id"
)

func parseTemplates(templateFiles []fs.FS) *template.Template {
	set := template.New("").Funcs(template.FuncMap{
		"icon": renderIcon, "join": strings.Join, "getInitial": getInitial, "trimScheme": trimScheme, "insertWordBreaks": insertWordBreaks,
		"formatCount": formatCount, "formatPlural": FormatPlural, "formatDuration": formatDuration, "formatSize": formatSize,
		"formatSentence": FormatSentence, "formatBody": formatBody, "indentJSON": indentJSON, "formatTime": formatTime,
		"formatID": func(prefix string, value id.ID) string { return id.Prefix(prefix).Format(value) },
		"newOption": func(value, label string, selected any) Option {
			return Option{value, label, value == fmt.Sprint(selected)}
		},
		"newEmptyState": func(icon, title, text string) emptyState { return emptyState{icon, title, text} },
	})
	for _, files := range append([]fs.FS{embeddedFiles}, templateFiles...) {
		template.Must(set.ParseFS(files, "templates/*.html"))
	}
	return set
}

// Render executes the named template.
func (s *Server) Render(name string, data any) (template.HTML, error) {
	var html strings.Builder
	err := s.getTemplates().ExecuteTemplate(&html, name, data)
	return template.HTML(html.String()), err
}

// Option is an option of a select element.
type Option struct {
	Value, Label string
	Selected     bool
}

// emptyState is shown instead of a list that has no rows.
type emptyState struct{ Icon, Title, Text string }

// Badge is a short status label.
type Badge struct {
	Label string
	Tone  tone
}

type tone string

// The tones are CSS class names.
const (
	ToneSuccess tone = "success"
	ToneDanger  tone = "failure"
	ToneWarning tone = "warning"
	ToneNeutral tone = "neutral"
)

func renderIcon(name string) template.HTML {
	return template.HTML(`<svg class="icon" aria-hidden="true"><use href="#icon-` + template.HTMLEscapeString(name) + `"/></svg>`)
}

// formatTime renders t in UTC. assets/js/times.js reformats it in the viewer's time zone and the given style.
func formatTime(style string, t time.Time) template.HTML {
	return template.HTML(fmt.Sprintf(`<time datetime="%s" data-style="%s">%s</time>`,
		t.UTC().Format("2006-01-02T15:04:05.000Z"), template.HTMLEscapeString(style), t.UTC().Format("2 Jan 15:04 MST")))
}

func formatCount(n int64) string {
	digits := strconv.FormatInt(n, 10)
	for index := len(digits) - 3; index > 0; index -= 3 {
		digits = digits[:index] + "," + digits[index:]
	}
	return digits
}

func FormatPlural(n int64, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return formatCount(n) + " " + many
}

// formatPercent rounds down, so that it returns 100% only if part equals whole.
func formatPercent(part, whole int64) string {
	if whole == 0 {
		return "–"
	}
	return strconv.FormatFloat(float64(part*1000/whole)/10, 'f', -1, 64) + "%"
}

func formatDuration(duration time.Duration) string {
	if duration < time.Second {
		return fmt.Sprintf("%d ms", duration.Milliseconds())
	}
	return fmt.Sprintf("%.3g s", duration.Seconds())
}

func formatSize(content []byte) string {
	if len(content) < 1024 {
		return FormatPlural(int64(len(content)), "byte", "bytes")
	}
	return fmt.Sprintf("%.1f KiB", float64(len(content))/1024)
}

// FormatSentence capitalizes text and ends it with a period.
func FormatSentence(text string) string { return Capitalize(strings.TrimSuffix(text, ".")) + "." }

func Capitalize(text string) string {
	_, width := utf8.DecodeRuneInString(text)
	return strings.ToUpper(text[:width]) + text[width:]
}

func getInitial(text string) string { return strings.ToUpper(fmt.Sprintf("%.1s", text)) }

func trimScheme(url string) string { return strings.TrimPrefix(url, "https://") }

// insertWordBreaks lets a long URL wrap at its slashes.
func insertWordBreaks(url string) template.HTML {
	return template.HTML(strings.ReplaceAll(template.HTMLEscapeString(url), "/", "<wbr>/"))
}
