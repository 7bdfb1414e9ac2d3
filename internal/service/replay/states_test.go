package replay_test

import (
	"net/http"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/app"
	"github.com/surehook/surehook/internal/config"
	"github.com/surehook/surehook/internal/test/apptest"
	"github.com/surehook/surehook/internal/test/testkit"
)

const backlogSize = 6

// endpointState describes how to leave backlogSize undelivered messages on an endpoint whose receiver works again.
type endpointState struct {
	createBacklog func(f *fixture) []string
	// unblock ends a wait that recover and bulk-replay must respect. It is nil if there is none.
	unblock func(f *fixture)
}

func (f *fixture) sendRejected(count int, handler http.HandlerFunc) []string {
	f.receiver.Respond(handler)
	messages := f.app.SendMany(count, func(i int) JSON { return JSON{"orderingKey": strconv.Itoa(i)} })
	f.endpoint.WaitStats("sending", count)
	return messages
}

// markDown stores the down state, and returns after the first probe has failed. Its Retry-After delays the next probe
// beyond the test's timeout, and is then cleared from the probed row.
func (f *fixture) markDown(createBacklog func() []string) []string {
	f.patchEndpoint(JSON{"paused": true})
	messages := createBacklog()
	endpoint := f.rows.StoredID(f.endpoint.ID)
	f.rows.MustExec(`UPDATE endpoints SET down = true, failing_since = now(), last_failure_at = now(), health_epoch = health_epoch + 1 WHERE id = $1`, endpoint)
	f.receiver.Respond(respondRetryAfter)
	f.patchEndpoint(JSON{"paused": false})
	f.rows.WaitCount(1, `pending WHERE endpoint_id = $1 AND not_before > now()`, endpoint)
	f.rows.MustExec(`UPDATE pending SET not_before = NULL WHERE endpoint_id = $1`, endpoint)
	return messages
}

func respondRetryAfter(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Retry-After", "3600")
	w.WriteHeader(http.StatusServiceUnavailable)
}

func listEndpointStates() map[string]endpointState {
	createPausedBacklog := func(f *fixture) []string {
		f.patchEndpoint(JSON{"paused": true})
		return f.app.SendMany(backlogSize, nil)
	}
	createDownBacklog := func(f *fixture) []string {
		return f.markDown(func() []string { return f.app.SendMany(backlogSize, nil) })
	}
	return map[string]endpointState{
		"healthy": {createBacklog: func(f *fixture) []string { return f.sendRejected(backlogSize, respondBadRequest) }},
		"down":    {createBacklog: createDownBacklog},
		"paused":  {createBacklog: createPausedBacklog, unblock: func(f *fixture) { f.patchEndpoint(JSON{"paused": false}) }},
		"ordered": {createBacklog: func(f *fixture) []string {
			f.patchEndpoint(JSON{"ordering": "strict"})
			return append(f.sendRejected(1, respondBadRequest), f.app.SendMany(backlogSize-1, nil)...)
		}},
		"ordered and down": {createBacklog: func(f *fixture) []string {
			f.patchEndpoint(JSON{"ordering": "strict"})
			return createDownBacklog(f)
		}},
		"throttled": {
			createBacklog: func(f *fixture) []string {
				f.Patch(f.app.Path, JSON{"throttleRate": 1}).Expect(200)
				f.rows.MustExec(`INSERT INTO application_rates VALUES ($1, now() + '1 hour')`, f.rows.StoredID(f.app.ID))
				return f.app.SendMany(backlogSize, nil)
			},
			unblock: func(f *fixture) { f.Patch(f.app.Path, JSON{"throttleRate": 100}).Expect(200) },
		},
		"under Retry-After": {
			createBacklog: func(f *fixture) []string { return f.sendRejected(backlogSize, respondRetryAfter) },
			unblock: func(f *fixture) {
				f.rows.MustExec(`UPDATE pending SET due_at = now(), not_before = now() WHERE endpoint_id = $1 AND not_before > now()`, f.rows.StoredID(f.endpoint.ID))
				f.patchEndpoint(JSON{"description": "notifies the worker"})
			},
		},
	}
}

func TestReplaySendsItsCountOnceInEveryEndpointState(t *testing.T) {
	t.Parallel()
	s := startServer(t)
	for name, state := range listEndpointStates() {
		for _, route := range []string{"recover", "bulk-replay"} {
			t.Run(route+"/"+name, func(t *testing.T) {
				t.Parallel()
				f := newFixture(t, s)
				messages := state.createBacklog(f)
				f.receiver.Respond(nil)
				failureCount := f.receiver.Count()

				require.Equal(t, backlogSize, f.getExactCount(route, nil))
				require.Equal(t, backlogSize, f.getExactCount(route, JSON{"until": time.Now().Add(time.Hour)}))
				require.Equal(t, backlogSize, f.WaitTask(f.startReplay(route, nil)).Int("data.messagesSent"))
				if state.unblock != nil {
					require.Equal(t, failureCount, f.receiver.Count(), "requests before the endpoint was unblocked")
					state.unblock(f)
				}
				f.rows.WaitDrained(f.endpoint)
				assert.ElementsMatch(t, messages, f.listReceivedIDs()[failureCount:])
				assert.Zero(t, f.getExactCount("recover", nil))
			})
		}
	}
}

func TestResendSendsOnceInEveryEndpointState(t *testing.T) {
	t.Parallel()
	s := startServer(t)
	for name, state := range listEndpointStates() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, s)
			messages := state.createBacklog(f)
			release := make(chan struct{})
			f.receiver.Respond(testkit.BlockUntil(release))
			failureCount, resent := f.receiver.Count(), messages[backlogSize-2]

			f.resend(resent).Expect(202)
			f.resend(resent).Expect(202)
			// A throttled endpoint sends nothing yet, and an ordered one waits for the retry of its first message.
			if name != "throttled" && name != "ordered" {
				f.receiver.Wait(t, failureCount+1)
			}
			if state.unblock != nil {
				state.unblock(f)
			}
			f.WaitTask(f.startReplay("recover", nil))
			close(release)
			f.rows.WaitDrained(f.endpoint)
			assert.ElementsMatch(t, messages, f.listReceivedIDs()[failureCount:])
		})
	}
}

func TestBulkReplayExpeditesItsOwnWaitingRetry(t *testing.T) {
	t.Parallel()
	f := newFixture(t, startServer(t))
	message := f.sendUntil("success", nil)
	f.receiver.Respond(respondBadRequest)
	f.expectReplay("bulk-replay", nil, message)
	f.receiver.Respond(nil)
	f.expectReplay("bulk-replay", nil, message)
	f.rows.WaitDrained(f.endpoint)
}

func TestResendReplacesAWaitingBulkReplay(t *testing.T) {
	t.Parallel()
	f := newFixture(t, startServer(t), JSON{"ordering": "strict"})
	message := f.sendUntil("success", nil)
	f.receiver.Respond(respondBadRequest)
	f.expectReplay("bulk-replay", nil, message)
	f.receiver.Respond(nil)
	f.resend(message).Expect(202)
	f.rows.WaitDrained(f.endpoint)
	assert.Equal(t, 3, f.receiver.Count())
}

// With the default settings an endpoint is down after 30 s of failures.
func TestLongRunReplaysToADownEndpointWithDefaultSettings(t *testing.T) {
	t.Parallel()
	defaults, err := config.Defaults()
	require.NoError(t, err)
	s := apptest.Start(t, func(o *app.Options) { o.Settings.RetrySchedule = defaults.RetrySchedule })
	for name, replay := range map[string]func(f *fixture, messages []string){
		"resend": func(f *fixture, messages []string) { f.resend(messages[len(messages)-5]).Expect(202) },
		"recover": func(f *fixture, messages []string) {
			require.Equal(f.t, len(messages), f.getExactCount("recover", nil))
			f.startReplay("recover", nil).Expect(202)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, s)
			endpoint := f.rows.StoredID(f.endpoint.ID)
			messages := f.sendRejected(30, testkit.RespondWith(http.StatusInternalServerError))
			time.Sleep(defaults.DownAfter)
			messages = append(messages, f.app.Send())
			f.rows.WaitCount(1, `endpoints WHERE id = $1 AND down`, endpoint)
			// The Retry-After of one probe rules out further probes that the replay did not cause.
			f.receiver.Respond(respondRetryAfter)
			messages = slices.Concat(messages, f.app.SendMany(89, nil))
			f.rows.WaitCount(1, `pending WHERE endpoint_id = $1 AND not_before > now()`, endpoint)
			f.receiver.Respond(nil)
			failureCount := f.receiver.Count()
			f.rows.MustExec(`UPDATE pending SET not_before = NULL WHERE endpoint_id = $1`, endpoint)

			replay(f, messages)
			f.rows.WaitDrained(f.endpoint)
			assert.ElementsMatch(t, messages, f.listReceivedIDs()[failureCount:])
		})
	}
}
