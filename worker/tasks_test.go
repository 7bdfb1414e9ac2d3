package worker_test

import (
	"log/slog"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/app"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/id"
	"github.com/surehook/surehook/internal/service/email"
	"github.com/surehook/surehook/internal/store"
	"github.com/surehook/surehook/internal/test/apptest"
	"github.com/surehook/surehook/internal/test/testkit"
)

const wholeHistory = `{"since": "2020-01-01T00:00:00Z"}`

func TestRunningTasksAreCappedPerEndpoint(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t, apptest.APIOnly)
	app, url := s.NewApp(), testkit.NewReceiver(t, nil).URL
	endpoint, sibling := app.NewEndpoint(url), app.NewEndpoint(url)
	portal := s.As(s.Post("/auth/app-portal-access/"+app.ID, nil).Expect(200).String("token"))
	rows := s.NewInspector(s.Client)

	var clients sync.WaitGroup
	for range 15 {
		clients.Go(func() { portal.Post(endpoint.Path+"/recover", wholeHistory) })
	}
	clients.Wait()
	require.Equal(t, 10, rows.Count(`tasks`))
	rejected := portal.Post(endpoint.Path+"/recover", wholeHistory).Expect(429)
	assert.Contains(t, rejected.String("detail"), "10 endpoint.recover tasks")
	assert.NotEmpty(t, rejected.Header.Get("Retry-After"))
	portal.Post(sibling.Path+"/recover", wholeHistory).Expect(202)

	expungePath := s.NewApp().Path + "/msg/expunge-all-contents"
	for range 10 {
		s.Post(expungePath, nil).Expect(202)
	}
	s.Post(expungePath, nil).Expect(429)

	s.Join(apptest.BothRoles)
	rows.WaitCount(0, `tasks WHERE status = 'running' AND kind = 'endpoint.recover'`)
	portal.Post(endpoint.Path+"/recover", wholeHistory).Expect(202)
}

func TestTaskStepsRotateByTenant(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t, apptest.APIOnly)
	rows, url := s.NewInspector(s.Client), testkit.NewReceiver(t, nil).URL
	s.Post(s.NewApp().NewEndpoint(url).Path+"/recover", wholeHistory).Expect(202)
	// The previous release stored any number of recoveries for one endpoint.
	rows.MustExec(`INSERT INTO tasks (id, tenant_id, app_id, kind, state)
		SELECT gen_random_uuid(), tenant_id, app_id, kind, state FROM tasks, generate_series(2, 3000)`)
	otherTenant := s.NewTenant("Bystander")
	task := otherTenant.Post(otherTenant.NewApp().NewEndpoint(url).Path+"/recover", wholeHistory)

	s.Join(apptest.BothRoles)
	otherTenant.WaitTask(task)
	earlierTaskCount := rows.Count(`tasks WHERE status = 'finished' AND updated_at < (SELECT updated_at FROM tasks WHERE tenant_id = $1)`, otherTenant.TenantID)
	assert.LessOrEqual(t, earlierTaskCount, 1)
}

func TestInternalTasksAreSupersededPerEndpoint(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t, apptest.APIOnly)
	rows := s.NewInspector(s.Client)
	options := s.Options
	options.Log = slog.New(slog.DiscardHandler)
	options.Settings.SMTPURL, options.Settings.SMTPFrom = testkit.NewSMTPServer(t).URL, "hooks@example.com"
	c, err := app.Open(t.Context(), options)
	require.NoError(t, err)
	t.Cleanup(c.Close)
	application := model.Application{ID: rows.StoredID(s.NewApp().ID), Tenant: s.TenantID}
	flapping, sibling := c.Clock.NewID(), c.Clock.NewID()

	startExpedite := func(endpoint id.ID) id.ID {
		var task model.Task
		require.NoError(t, c.Pools.Requests.RunTx(t.Context(), func(tx *store.Tx) (err error) {
			task, err = c.Queue.StartTask(t.Context(), tx, model.Scope{Tenant: application.Tenant, App: application.ID}, model.TaskExpedite, struct{ Endpoint id.ID }{endpoint})
			return err
		}))
		return task.ID
	}
	expectedIDs := []id.ID{startExpedite(sibling), startExpedite(flapping)}
	for range 5 {
		startExpedite(flapping)
	}
	expectedIDs = append(expectedIDs, startExpedite(flapping))
	assert.Equal(t, 3, rows.Count(`tasks`))
	assert.Equal(t, 3, rows.Count(`tasks WHERE id = ANY ($1)`, expectedIDs), "the oldest and the newest of each endpoint remain")

	emails := email.New(email.Dependencies{Config: c.Config, Queue: c.Queue, Settings: &options.Settings})
	enqueueEmail := func(endpoint id.ID, recipient string) {
		require.NoError(t, c.Pools.Requests.RunTx(t.Context(), func(tx *store.Tx) error {
			return emails.Enqueue(t.Context(), tx, email.Disabled, application, model.Endpoint{ID: endpoint, ContactEmails: []string{recipient}})
		}))
	}
	enqueueEmail(sibling, "sibling@example.com")
	for range 70 {
		enqueueEmail(flapping, "old@example.com")
	}
	enqueueEmail(flapping, "new@example.com")
	assert.Equal(t, 59, rows.Count(`tasks WHERE state->>'To' = 'old@example.com'`))
	assert.Equal(t, 2, rows.Count(`tasks WHERE state->>'To' IN ('sibling@example.com', 'new@example.com')`))
}
