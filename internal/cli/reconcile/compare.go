package reconcile

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/surehook/surehook/internal/cli"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/sdk/client"
)

const repeatsWarning = "the file repeats ids, and an eventId is unique only within an application, so one application's " +
	"message can hide that another's is missing; reconcile each application with --app"

// comparison builds a report while the server's delivery report is read.
type comparison struct {
	Options
	ids        *idList
	idTemplate template
	report     *Report
	// areIDsShared is set once an id has matched messages of several applications. Each row then needs its own message.
	areIDsShared bool
}

func newComparison(options Options, ids *idList, idTemplate template, period model.Period) *comparison {
	report := &Report{
		Since: period.Since, Until: period.Until, IDs: len(ids.entries), Repeats: ids.repeats, RowsWithoutID: ids.rowsWithoutID,
		TotalRows: ids.totalRows,
	}
	if !options.AllowBlankIDs {
		for _, line := range ids.rowsWithoutID {
			report.BlankID = append(report.BlankID, Mismatch{Line: line})
		}
	}
	if ids.repeats > 0 && options.App == "" {
		report.Warnings = append(report.Warnings, repeatsWarning)
	}
	return &comparison{Options: options, ids: ids, idTemplate: idTemplate, report: report}
}

// findEntry looks up message in the file, by its eventId or its message id.
func (c *comparison) findEntry(message client.LedgerEntry) *entry {
	i, found := c.ids.index[c.idTemplate.extractID(cli.ValueOf(message.EventID))]
	if !found {
		i, found = c.ids.index[message.MsgID]
	}
	if !found {
		return nil
	}
	return &c.ids.entries[i]
}

func (c *comparison) visitPeriodMessage(message client.LedgerEntry) {
	c.report.Messages++
	switch known := c.findEntry(message); {
	case known != nil:
		c.checkDeliveries(known, message)
	case message.Succeeded > 0:
		id := cmp.Or(c.idTemplate.extractID(cli.ValueOf(message.EventID)), cli.ValueOf(message.EventID), message.MsgID)
		c.report.Unknown = append(c.report.Unknown, Mismatch{ID: id, App: message.AppID, Message: message.MsgID})
	}
}

func (c *comparison) visitMarginMessage(message client.LedgerEntry) {
	if known := c.findEntry(message); known != nil {
		if known.messageCount == 0 {
			c.report.InMargin++
		}
		c.checkDeliveries(known, message)
	}
}

func (c *comparison) checkDeliveries(known *entry, message client.LedgerEntry) {
	known.messageCount++
	c.areIDsShared = c.areIDsShared || known.messageCount > 1
	var undelivered []Delivery
	for _, d := range message.Undelivered {
		delivery := Delivery{Endpoint: d.EndpointID, Status: d.StatusText, Reason: cli.ValueOf(d.Reason)}
		// A delivery to a deleted endpoint is not a mismatch if the message reached another endpoint.
		if delivery.Reason != client.ReasonEndpointDeleted || message.Succeeded == 0 {
			undelivered = append(undelivered, delivery)
		}
	}
	if len(undelivered) > 0 || message.Succeeded == 0 && !c.AllowNoEndpoint {
		c.report.NotDelivered = append(c.report.NotDelivered,
			Mismatch{ID: known.id, Line: known.line, App: message.AppID, Message: message.MsgID, Deliveries: undelivered})
	}
}

func (c *comparison) isMissing(known entry) bool {
	return known.messageCount == 0 || c.areIDsShared && known.messageCount <= known.repeatCount
}

func (c *comparison) isComplete() bool { return !slices.ContainsFunc(c.ids.entries, c.isMissing) }

func (c *comparison) finish() *Report {
	report := c.report
	slices.SortStableFunc(report.NotDelivered, func(a, b Mismatch) int { return cmp.Compare(a.Line, b.Line) })
	if c.isComplete() {
		return report
	}
	unknown := make(map[string]string, len(report.Unknown))
	for _, unlisted := range report.Unknown {
		unknown[normalizeID(unlisted.ID)] = unlisted.ID
	}
	for _, known := range c.ids.entries {
		if !c.isMissing(known) {
			continue
		}
		mismatch := Mismatch{ID: known.id, Line: known.line}
		if known.messageCount > 0 {
			mismatch.Hint = fmt.Sprintf("%d rows have this id, but only %d of the applications", 1+known.repeatCount, known.messageCount)
		} else if original := unknown[normalizeID(known.id)]; original != "" && original != known.id {
			mismatch.Hint = "perhaps a spreadsheet changed it from " + original
		} else if corruption := describeCorruption(known.id); corruption != "" {
			mismatch.Hint = "perhaps a spreadsheet changed it: it " + corruption
		}
		report.NeverAccepted = append(report.NeverAccepted, mismatch)
	}
	return report
}
