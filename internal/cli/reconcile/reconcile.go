// Package reconcile compares the ids that a business system knows with what Surehook accepted and delivered.
package reconcile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/sdk/client"
)

// Options configures Run. Its fields are the command's flags.
type Options struct {
	Since           string        `env:"SUREHOOK_RECONCILE_SINCE" required:"" placeholder:"TIME" help:"The period's start: ${times}."`
	Until           string        `env:"SUREHOOK_RECONCILE_UNTIL" default:"now" placeholder:"TIME" help:"The period's end, which is not part of it (default: ${default})."`
	Margin          time.Duration `env:"SUREHOOK_RECONCILE_MARGIN" default:"24h" help:"How far before and after the period to look for the file's ids."`
	Column          string        `env:"SUREHOOK_RECONCILE_COLUMN" placeholder:"NAME" help:"The heading of the CSV column that holds the ids."`
	EventID         string        `env:"SUREHOOK_RECONCILE_EVENT_ID" name:"event-id" default:"{{id}}" placeholder:"TEMPLATE" help:"The eventId of an id, such as 'order-{{id}}-paid'. By default they are the same."`
	App             string        `env:"SUREHOOK_RECONCILE_APP" placeholder:"APP" help:"Only the application with this id or uid. By default all."`
	EventTypes      []string      `env:"SUREHOOK_RECONCILE_EVENT_TYPE" name:"event-type" placeholder:"NAME" help:"Only messages of these types. By default all."`
	AllowNoEndpoint bool          `env:"SUREHOOK_RECONCILE_ALLOW_NO_ENDPOINT" help:"Pass the messages that no endpoint subscribes to."`
	AllowBlankIDs   bool          `env:"SUREHOOK_RECONCILE_ALLOW_BLANK_IDS" name:"allow-blank-ids" help:"Pass the CSV rows that have nothing in the column."`
	Resend          bool          `env:"SUREHOOK_RECONCILE_RESEND" help:"Ask for one more attempt at each failed delivery of the file's ids."`

	API *client.Client `kong:"-"`
}

// Run compares the ids in a file with the server's delivery report.
func Run(ctx context.Context, options Options, file io.Reader) (*Report, error) {
	period, periodErr := parsePeriod(options.Since, options.Until, time.Now())
	idTemplate, templateErr := parseTemplate(options.EventID)
	if err := cmp.Or(periodErr, templateErr); err != nil {
		return nil, err
	}
	if options.Margin < 0 {
		return nil, errors.New("--margin must not be negative")
	}
	ids, err := readIDs(file, options.Column)
	if err != nil {
		return nil, fmt.Errorf("read the ids: %w", err)
	}

	c := newComparison(options, ids, idTemplate, period)
	if err := c.readLedger(ctx, period, c.visitPeriodMessage); err != nil {
		return nil, err
	}
	// An event near a boundary may be accepted outside the period, because of latency or clock skew.
	for _, margin := range []model.Period{
		{Since: period.Until, Until: period.Until.Add(options.Margin)}, {Since: period.Since.Add(-options.Margin), Until: period.Since},
	} {
		if options.Margin > 0 && !c.isComplete() {
			if err := c.readLedger(ctx, margin, c.visitMarginMessage); err != nil {
				return nil, err
			}
		}
	}
	report := c.finish()
	if options.Resend {
		err = resendFailed(ctx, options.API, report)
	}
	return report, err
}

// readLedger calls visit for each message in period.
func (o *Options) readLedger(ctx context.Context, period model.Period, visit func(client.LedgerEntry)) error {
	params := client.ListLedgerParams{After: &period.Since, Before: &period.Until, EventTypes: o.EventTypes}
	for message, err := range client.All(func(iterator *string) (*client.LedgerList, error) {
		params.Iterator = iterator
		if o.App == "" {
			return o.API.ListLedger(ctx, &params)
		}
		return o.API.ListApplicationLedger(ctx, o.App, (*client.ListApplicationLedgerParams)(&params))
	}) {
		if err != nil {
			return fmt.Errorf("read the ledger: %w", err)
		}
		visit(message)
	}
	return nil
}
