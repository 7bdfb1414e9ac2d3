package reconcile

import (
	"bufio"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/surehook/surehook/sdk/client"
)

// Report is the result of a comparison.
type Report struct {
	Since time.Time `json:"since"`
	Until time.Time `json:"until"`
	// IDs counts the file's distinct ids, and Repeats the duplicates.
	IDs     int `json:"ids"`
	Repeats int `json:"repeats"`
	// RowsWithoutID holds line numbers of a CSV file.
	RowsWithoutID []int `json:"rowsWithoutId"`
	// TotalRows counts the rows of sums, which are left out.
	TotalRows int `json:"totalRows"`
	// Messages counts the period's messages, and InMargin the ids that were found only within Options.Margin of it.
	Messages int `json:"messages"`
	InMargin int `json:"inMargin"`

	NeverAccepted []Mismatch `json:"neverAccepted"`
	NotDelivered  []Mismatch `json:"notDelivered"`
	// Unknown were delivered, but are not in the file.
	Unknown []Mismatch `json:"unknown"`
	// BlankID are the RowsWithoutID, unless those are allowed.
	BlankID []Mismatch `json:"blankId"`

	// Warnings say what the comparison may have missed.
	Warnings []string `json:"warnings"`
}

// Mismatch is an id on which the file and the server's delivery report disagree.
type Mismatch struct {
	ID      string `json:"id,omitzero"`
	Line    int    `json:"line,omitzero"`
	App     string `json:"appId,omitzero"`
	Message string `json:"msgId,omitzero"`
	// Deliveries are the unsuccessful deliveries. It is empty if no endpoint subscribed to the message.
	Deliveries []Delivery `json:"deliveries,omitzero"`
	Hint       string     `json:"hint,omitzero"`
}

// Delivery is a delivery that has not succeeded.
type Delivery struct {
	Endpoint    string            `json:"endpointId"`
	Status      client.StatusText `json:"status"`
	Reason      client.Reason     `json:"reason,omitzero"`
	Resent      bool              `json:"resent,omitzero"`
	ResendError string            `json:"resendRefusal,omitzero"`
}

type mismatchGroup struct {
	label, title string
	mismatches   []Mismatch
}

func (r *Report) groupMismatches() []mismatchGroup {
	return []mismatchGroup{
		{"never_accepted", "Never accepted", r.NeverAccepted},
		{"not_delivered", "Not delivered", r.NotDelivered},
		{"unknown", "Delivered but not in the file", r.Unknown},
		{"blank_id", "Blank id", r.BlankID},
	}
}

// CountMismatches sums the mismatches of every kind.
func (r *Report) CountMismatches() (n int) {
	for _, k := range r.groupMismatches() {
		n += len(k.mismatches)
	}
	return n
}

// WriteJSON writes the report as indented JSON.
func (r *Report) WriteJSON(w io.Writer) error {
	return json.MarshalEncode(jsontext.NewEncoder(w, jsontext.WithIndent("  ")), r)
}

// WriteText writes every mismatch, and the counts last so that they stay visible.
func (r *Report) WriteText(w io.Writer) error {
	out := bufio.NewWriter(w)
	for _, k := range r.groupMismatches() {
		if len(k.mismatches) == 0 {
			continue
		}
		fmt.Fprintf(out, "%s:\n", k.title)
		for _, m := range k.mismatches {
			fmt.Fprintf(out, "  %s\n", m)
		}
		fmt.Fprintln(out)
	}
	count := func(title string, n int) { fmt.Fprintf(out, "%9d  %s\n", n, title) }
	fmt.Fprintf(out, "From %s until %s\n", r.Since.Format(time.RFC3339), r.Until.Format(time.RFC3339))
	count("Messages accepted", r.Messages)
	count("Ids in the file", r.IDs)
	if r.Repeats > 0 {
		count("Repeats of those ids", r.Repeats)
	}
	if r.TotalRows > 0 {
		count("Rows of totals", r.TotalRows)
	}
	if len(r.RowsWithoutID) > len(r.BlankID) {
		count(fmt.Sprintf("Rows without an id, the first on line %d", r.RowsWithoutID[0]), len(r.RowsWithoutID))
	}
	if r.InMargin > 0 {
		count("Accepted just outside the period", r.InMargin)
	}
	for _, k := range r.groupMismatches() {
		count(k.title, len(k.mismatches))
	}
	for _, warning := range r.Warnings {
		fmt.Fprintf(out, "Warning: %s\n", warning)
	}
	return out.Flush()
}

func (m Mismatch) String() string {
	var parts []string
	if m.ID != "" && m.ID != m.Message {
		parts = append(parts, m.ID)
	}
	if m.Line > 0 {
		parts = append(parts, fmt.Sprintf("line %d", m.Line))
	}
	if m.Message != "" {
		parts = append(parts, m.App, m.Message)
	}
	for _, d := range m.Deliveries {
		parts = append(parts, d.String())
	}
	if m.Line > 0 && m.Message != "" && len(m.Deliveries) == 0 {
		parts = append(parts, "no endpoint subscribes to it")
	}
	if m.Hint != "" {
		parts = append(parts, m.Hint)
	}
	return strings.Join(parts, "  ")
}

func (d Delivery) String() string {
	text := d.Endpoint + ": " + string(d.Status)
	if d.Reason != "" {
		text += " (" + string(d.Reason) + ")"
	}
	switch {
	case d.Resent:
		return text + ", resent"
	case d.ResendError != "":
		return text + ", not resent: " + d.ResendError
	default:
		return text
	}
}

// WriteMetrics atomically replaces a file for the textfile collector of Prometheus's node exporter.
func (r *Report) WriteMetrics(path string) error {
	mismatches := prometheus.NewGaugeVec(prometheus.GaugeOpts{
		Name: "surehook_reconcile_mismatches", Help: "Ids on which the business system and Surehook disagreed in the last reconciliation.",
	}, []string{"kind"})
	for _, k := range r.groupMismatches() {
		mismatches.WithLabelValues(k.label).Set(float64(len(k.mismatches)))
	}
	lastRun := prometheus.NewGauge(prometheus.GaugeOpts{
		Name: "surehook_reconcile_last_run_timestamp_seconds", Help: "When a reconciliation last ran to its end.",
	})
	lastRun.SetToCurrentTime()
	registry := prometheus.NewRegistry()
	registry.MustRegister(mismatches, lastRun)
	if err := prometheus.WriteToTextfile(path, registry); err != nil {
		return fmt.Errorf("write the metrics: %w", err)
	}
	return nil
}
