// Package email notifies an endpoint's contacts of its failures.
package email

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/surehook/surehook/internal/config"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/clock"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/store"
	"github.com/surehook/surehook/internal/store/configdb"
	"github.com/surehook/surehook/internal/store/queuedb"
)

type Dependencies struct {
	Clock    *clock.Clock
	Config   *configdb.Store
	Queue    *queuedb.Store
	Settings *config.Settings
	Log      *slog.Logger
}

type Service struct{ deps Dependencies }

func New(deps Dependencies) *Service { return &Service{deps: deps} }

// Kind is the event that an email reports.
type Kind int

// The kinds of email.
const (
	Failing Kind = iota
	DeadLetter
	Disabled
)

// taskState is the stored state of a model.TaskEmail: a composed email for one recipient.
type taskState struct {
	To, Subject, Body string
	// Endpoint groups the tasks for the limit on each endpoint's unsent emails.
	Endpoint id.ID
}

// Enqueue starts a task that emails each contact of app and endpoint. It does nothing if no SMTP server is configured.
func (s *Service) Enqueue(ctx context.Context, tx *store.Tx, kind Kind, app model.Application, endpoint model.Endpoint) error {
	recipients := slices.Compact(slices.Sorted(slices.Values(slices.Concat(app.ContactEmails, endpoint.ContactEmails))))
	if s.deps.Settings.SMTPURL == "" || len(recipients) == 0 {
		return nil
	}
	tenant, err := s.deps.Config.GetTenant(ctx, tx, app.Tenant)
	if err != nil {
		return err
	}
	subject, body := composeEmail(kind, tenant, app, endpoint, s.deps.Settings.DisableAfter)
	// One task per recipient, so that an invalid address neither delays nor duplicates the other emails.
	for _, to := range recipients {
		if _, err := s.deps.Queue.StartTask(ctx, tx, model.Scope{Tenant: app.Tenant, App: app.ID}, model.TaskEmail, taskState{to, subject, body, endpoint.ID}); err != nil {
			return err
		}
	}
	return nil
}

func composeEmail(kind Kind, tenant model.Tenant, app model.Application, endpoint model.Endpoint, disableAfter time.Duration) (subject, body string) {
	const layout = "2 January 2006, 15:04 MST"
	since := endpoint.Health.FailingSince.UTC()
	switch kind {
	case Failing:
		subject = "Webhooks from %s are failing"
		body = fmt.Sprintf("Every request to this endpoint has failed since %s.\n\n"+
			"Deliveries are being retried. If none has succeeded by %s, the endpoint will be disabled.",
			since.Format(layout), since.Add(disableAfter).Format(layout))
	case DeadLetter:
		subject = "A webhook from %s could not be delivered"
		body = "A message to this endpoint has used up its retries, and others may follow.\n\n" +
			"Nothing is lost: once the endpoint works again, replay what failed from the webhook portal."
	default:
		subject = "Webhooks from %s have been disabled"
		body = fmt.Sprintf("This endpoint was disabled because every request to it has failed since %s.", since.Format(layout))
		if endpoint.DisabledReason == model.DisabledGone {
			body = "This endpoint was disabled because it answered 410 Gone."
		}
		body += "\n\nNew messages are kept for it. Once it works again, enable it and replay what it missed from the webhook portal."
	}
	return fmt.Sprintf(subject, tenant.Name), fmt.Sprintf("%s\n\nEndpoint:    %s\nId:          %s\nApplication: %s\n",
		body, endpoint.URL, id.Endpoint.Format(endpoint.ID), app.Name)
}
