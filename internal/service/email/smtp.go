package email

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/wneessen/go-mail"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/apperr"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/service/jobs"
	"github.com/surehook/surehook/internal/store"
)

const (
	smtpTimeout = 30 * time.Second
	// maxEmailAge is the age at which an unsent email is dropped.
	maxEmailAge = 24 * time.Hour
)

// Steps returns the step that sends an email, or none if no SMTP server is configured.
func (s *Service) Steps() (jobs.Steps, error) {
	if s.deps.Settings.SMTPURL == "" {
		return jobs.Steps{}, nil
	}
	client, err := newSMTPClient(s.deps.Settings.SMTPURL)
	if err != nil {
		return nil, fmt.Errorf("--smtp-url: %w", err)
	}
	if err := mail.NewMsg().From(s.deps.Settings.SMTPFrom); err != nil {
		return nil, fmt.Errorf("--smtp-from: %w", err)
	}
	return jobs.Steps{model.TaskEmail: jobs.WithState(mailer{s.deps, client}.runStep)}, nil
}

func newSMTPClient(rawURL string) (*mail.Client, error) {
	server, err := url.Parse(rawURL)
	if err != nil || server.Hostname() == "" || server.Scheme != "smtp" && server.Scheme != "smtps" {
		return nil, errors.New("must look like smtp://user:password@host:587, or smtps://host:465")
	}
	options := []mail.Option{mail.WithTimeout(smtpTimeout / 2), mail.WithPort(mail.DefaultPortTLS)}
	if server.Scheme == "smtps" {
		options = append(options, mail.WithSSL(), mail.WithPort(mail.DefaultPortSSL))
	} else if address, _ := netip.ParseAddr(server.Hostname()); address.IsLoopback() || server.Hostname() == "localhost" {
		options = append(options, mail.WithTLSPolicy(mail.NoTLS))
	}
	if port, err := strconv.Atoi(server.Port()); err == nil {
		options = append(options, mail.WithPort(port))
	}
	if password, hasPassword := server.User.Password(); hasPassword {
		options = append(options, mail.WithSMTPAuth(mail.SMTPAuthAutoDiscover), mail.WithUsername(server.User.Username()), mail.WithPassword(password))
	}
	return mail.NewClient(server.Hostname(), options...)
}

type mailer struct {
	deps   Dependencies
	client *mail.Client
}

func (m mailer) runStep(ctx context.Context, tx *store.Tx, task model.Task, state *taskState) (jobs.Progress, error) {
	if err := tx.SetIdleTimeout(ctx, 2*smtpTimeout); err != nil {
		return jobs.Progress{}, err
	}
	err := m.sendEmail(ctx, task, state)
	if err == nil {
		return jobs.Progress{Done: true}, nil
	}
	sendErr, isSendError := errors.AsType[*mail.SendError](err)
	if isSendError && sendErr.Reason == mail.ErrSMTPRcptTo && !sendErr.IsTemp() || m.deps.Clock.Now().Sub(task.ID.Time()) > maxEmailAge {
		m.deps.Log.Warn("gave up mailing a notice", "task", id.Task.Format(task.ID), "error", err)
		return jobs.Progress{Done: true}, nil
	}
	return jobs.Progress{}, &apperr.Error{Code: apperr.Unavailable, Detail: "the SMTP server did not accept an email", Cause: err}
}

func (m mailer) sendEmail(ctx context.Context, task model.Task, state *taskState) error {
	message := mail.NewMsg()
	if err := errors.Join(message.From(m.deps.Settings.SMTPFrom), message.To(state.To)); err != nil {
		return err
	}
	// A constant Message-ID lets the recipient deduplicate an email that is resent after a lost SMTP response.
	message.SetMessageIDWithValue(id.Task.Format(task.ID) + "@surehook")
	message.SetGenHeader("Auto-Submitted", "auto-generated")
	message.Subject(strings.Join(strings.Fields(state.Subject), " "))
	message.SetBodyString(mail.TypeTextPlain, state.Body)

	ctx, cancel := context.WithTimeout(ctx, smtpTimeout)
	defer cancel()
	return m.client.DialAndSendWithContext(ctx, message)
}
