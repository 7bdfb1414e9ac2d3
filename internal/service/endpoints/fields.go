package endpoints

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/apperr"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/store"
)

const (
	maxDescriptionLength = 4096
	maxPauseYears        = 10
)

// Fields are the settings of an endpoint that a caller can write and read. Zero values select the defaults.
type Fields struct {
	// URL may hold credentials, or the mask that stands for those it has.
	URL           string
	UID           string
	Description   string
	Metadata      model.Metadata
	ContactEmails []string

	EventTypes []string
	Channels   []string
	Filter     string

	Format         model.Format
	Ordering       model.Ordering
	ThrottleRate   int
	MaxConcurrency int

	Disabled bool
	Paused   bool
	// PausedUntil is zero for a pause that lasts until someone resumes.
	PausedUntil time.Time
}

func extractFields(e model.Endpoint, now time.Time) Fields {
	fields := Fields{
		URL: e.URL, UID: e.UID, Description: e.Description, Metadata: e.Metadata, ContactEmails: e.ContactEmails,
		EventTypes: e.EventTypes, Channels: e.Channels, Filter: e.Filter, Format: e.Format, Ordering: e.Ordering,
		ThrottleRate: e.ThrottleRate, MaxConcurrency: e.MaxConcurrency, Disabled: e.Disabled(),
	}
	if e.Pause.Active(now) {
		fields.Paused, fields.PausedUntil = true, e.Pause.Until
	}
	return fields
}

// applyFields validates f and copies it to d.
func (s *Service) applyFields(ctx context.Context, tx *store.Tx, d *draft, f Fields) error {
	f.Format, f.Ordering = cmp.Or(f.Format, model.FormatRaw), cmp.Or(f.Ordering, model.OrderingNone)

	var fieldErrors apperr.FieldErrors
	requested, err := d.parseURL(s.deps.Settings.EgressPolicy(), f.URL)
	fieldErrors.Check("url", err)
	fieldErrors.Check("uid", model.CheckUID(f.UID, id.Endpoint))
	fieldErrors.Check("description", model.CheckText(f.Description, 0, maxDescriptionLength))
	fieldErrors.Check("metadata", f.Metadata.Check())
	fieldErrors.Check("contactEmails", model.CheckEmails(f.ContactEmails))
	fieldErrors.Check("format", model.CheckChoice(f.Format, model.FormatRaw, model.FormatCloudEventsStructured, model.FormatCloudEventsBinary))
	fieldErrors.Check("ordering", model.CheckChoice(f.Ordering, model.OrderingNone, model.OrderingStrict, model.OrderingKey))
	fieldErrors.Check("throttleRate", model.CheckLimit(f.ThrottleRate, model.MaxThrottleRate))
	fieldErrors.Check("maxConcurrency", model.CheckLimit(f.MaxConcurrency, model.MaxConcurrency))
	fieldErrors.Check("pausedUntil", checkPause(f, d.now))
	if err := s.checkSubscription(ctx, tx, d, f, &fieldErrors); err != nil {
		return err
	}
	if err := cmp.Or(fieldErrors.Err(), d.setURL(requested)); err != nil {
		return err
	}

	d.UID, d.Description, d.Metadata, d.ContactEmails = f.UID, f.Description, f.Metadata, f.ContactEmails
	d.EventTypes, d.Channels, d.Filter = f.EventTypes, f.Channels, f.Filter
	d.Format, d.Ordering, d.ThrottleRate, d.MaxConcurrency = f.Format, f.Ordering, f.ThrottleRate, f.MaxConcurrency
	d.setDisabled(f.Disabled)
	if f.Paused {
		d.Pause = d.Pause.Begin(d.now, f.PausedUntil)
	} else {
		d.Pause = d.Pause.End(d.now)
	}
	return nil
}

func checkPause(f Fields, now time.Time) error {
	switch {
	case f.PausedUntil.IsZero():
		return nil
	case !f.Paused:
		return errors.New("must be left out when paused is false")
	case !f.PausedUntil.After(now) || f.PausedUntil.After(now.AddDate(maxPauseYears, 0, 0)):
		return fmt.Errorf("must be in the future, by at most %d years", maxPauseYears)
	default:
		return nil
	}
}

func (d *draft) setDisabled(disabled bool) {
	switch {
	case disabled && !d.Disabled():
		d.DisabledReason, d.DisabledAt = model.DisabledManually, d.now
	case !disabled && d.Disabled():
		d.DisabledReason, d.DisabledAt = "", time.Time{}
		d.Health = d.Health.Reset()
	}
}
