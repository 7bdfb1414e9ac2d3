package check_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/cli/check"
)

// mockReceiver is a correct receiver whose steps a test can replace with defective ones.
type mockReceiver struct {
	webhook *standardwebhooks.Webhook
	seen    sync.Map
	effects atomic.Int64

	verify                           func(body []byte, header http.Header) error
	isDuplicate                      func(header http.Header) bool
	rejectionStatus, duplicateStatus int
}

func (m *mockReceiver) markSeen(key string) (seen bool) {
	_, seen = m.seen.LoadOrStore(key, true)
	return seen
}

func (m *mockReceiver) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	body, _ := io.ReadAll(req.Body)
	switch {
	case req.Method == http.MethodGet:
		fmt.Fprintln(w, m.effects.Load())
	case m.verify(body, req.Header) != nil:
		http.Error(w, "bad signature", m.rejectionStatus)
	case m.isDuplicate(req.Header):
		w.WriteHeader(m.duplicateStatus)
	default:
		m.effects.Add(1)
	}
}

// startMockReceiver starts a receiver with defect, and returns the options to check it.
func startMockReceiver(t *testing.T, defect func(*mockReceiver)) check.Options {
	t.Helper()
	webhook, err := standardwebhooks.NewWebhook(secret)
	require.NoError(t, err)
	m := &mockReceiver{webhook: webhook, verify: webhook.Verify, rejectionStatus: 401, duplicateStatus: 200}
	m.isDuplicate = func(header http.Header) bool { return m.markSeen(header.Get("Webhook-Id")) }
	defect(m)
	server := httptest.NewServer(m)
	t.Cleanup(server.Close)

	options := newOptions(server.URL)
	options.CountURL = server.URL
	// The side effect precedes the response, so no wait is needed.
	options.Wait, options.Settle = time.Millisecond, time.Millisecond
	return options
}

func noDefect(*mockReceiver) {}

func rewritesBody(rewrite func([]byte) []byte) func(*mockReceiver) {
	return func(m *mockReceiver) {
		m.verify = func(body []byte, header http.Header) error { return m.webhook.Verify(rewrite(body), header) }
	}
}

func readsOneSignature(pick func([]string) string) func(*mockReceiver) {
	return func(m *mockReceiver) {
		m.verify = func(body []byte, header http.Header) error {
			header.Set("Webhook-Signature", pick(strings.Split(header.Get("Webhook-Signature"), " ")))
			return m.webhook.Verify(body, header)
		}
	}
}

func TestEachDefectFailsOnlyItsChecks(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		defect func(*mockReceiver)
		failed []string
		hint   string
	}{
		"none": {defect: noDefect},
		"no verification": {
			func(m *mockReceiver) { m.verify = func([]byte, http.Header) error { return nil } },
			[]string{
				"wrong signature", "wrong signature effects", "no signature", "no signature effects",
				"stale timestamp", "stale timestamp effects", "future timestamp", "future timestamp effects",
			}, "forge events",
		},
		"verifies only if signed": {
			func(m *mockReceiver) {
				m.verify = func(body []byte, header http.Header) error {
					if header.Get("Webhook-Signature") == "" {
						return nil
					}
					return m.webhook.Verify(body, header)
				}
			}, []string{"no signature", "no signature effects"}, "forge events",
		},
		"no timestamp check": {
			func(m *mockReceiver) { m.verify = m.webhook.VerifyIgnoringTimestamp },
			[]string{"stale timestamp", "stale timestamp effects", "future timestamp", "future timestamp effects"}, "over 5 minutes",
		},
		"crashes on a bad signature": {
			func(m *mockReceiver) { m.rejectionStatus = 500 },
			[]string{"wrong signature", "no signature", "stale timestamp", "future timestamp"}, "look like an outage",
		},
		"remembers ids that it refused": {
			func(m *mockReceiver) {
				m.verify = func(body []byte, header http.Header) error {
					err := m.webhook.Verify(body, header)
					if err != nil {
						m.markSeen(header.Get("Webhook-Id"))
					}
					return err
				}
			}, []string{"retry of a refused event effects"}, "dropped it",
		},
		"first signature only": {
			readsOneSignature(func(all []string) string { return all[0] }),
			[]string{"two signatures, second valid"}, "any of them",
		},
		"last signature only": {
			readsOneSignature(func(all []string) string { return all[len(all)-1] }),
			[]string{"two signatures, first valid"}, "any of them",
		},
		"writes the JSON again": {
			rewritesBody(func(body []byte) []byte {
				var parsed any
				_ = json.Unmarshal(body, &parsed)
				body, _ = json.Marshal(parsed)
				return body
			}), []string{"unusual spacing"}, "parsed and written again",
		},
		"trims the body": {rewritesBody(bytes.TrimSpace), []string{"unusual spacing"}, "trimmed"},
		"reads Latin-1": {
			rewritesBody(func(body []byte) (text []byte) {
				for _, b := range body {
					text = append(text, string(rune(b))...)
				}
				return text
			}), []string{"non-ASCII bytes"}, "UTF-8",
		},
		"acts on every copy": {
			func(m *mockReceiver) { m.isDuplicate = func(http.Header) bool { return false } },
			[]string{"many copies at once effects", "old event again effects"}, "rose by 10",
		},
		"keys on the signature": {
			func(m *mockReceiver) {
				m.isDuplicate = func(header http.Header) bool { return m.markSeen(header.Get("Webhook-Signature")) }
			}, []string{"old event again effects"}, "keeps its webhook-id",
		},
		"remembers only the last id": {
			func(m *mockReceiver) {
				var last atomic.Value
				m.isDuplicate = func(header http.Header) bool { return last.Swap(header.Get("Webhook-Id")) == header.Get("Webhook-Id") }
			}, []string{"old event again effects"}, "Remember every id",
		},
		"looks up, then inserts": {
			func(m *mockReceiver) {
				m.isDuplicate = func(header http.Header) bool {
					_, seen := m.seen.Load(header.Get("Webhook-Id"))
					if !seen {
						time.Sleep(time.Second) // the race window
					}
					m.markSeen(header.Get("Webhook-Id"))
					return seen
				}
			}, []string{"many copies at once effects"}, "unique constraint",
		},
		"answers repeats with 409": {
			func(m *mockReceiver) { m.duplicateStatus = 409 },
			[]string{"many copies at once", "old event again"}, "for 9 of 10 copies got 409",
		},
		"drops everything": {
			func(m *mockReceiver) { m.isDuplicate = func(http.Header) bool { return true } },
			[]string{"valid event effects"}, "no side effect",
		},
		"counts backwards": {
			func(m *mockReceiver) { m.isDuplicate = func(http.Header) bool { m.effects.Add(-1); return true } },
			[]string{"valid event effects"}, "running total",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			names, details := listFailures(runCheck(t, startMockReceiver(t, test.defect)))
			assert.Equal(t, test.failed, names)
			assert.Contains(t, details, test.hint)
		})
	}
}

func TestSlowReceiverFails(t *testing.T) {
	t.Parallel()
	options := startMockReceiver(t, rewritesBody(func(body []byte) []byte { time.Sleep(20 * time.Millisecond); return body }))
	options.MaxAnswer = 10 * time.Millisecond
	report := runCheck(t, options)
	names, details := listFailures(report)
	assert.Equal(t, []string{"speed"}, names)
	assert.Contains(t, details, "the limit is 10ms")
	for _, result := range report.Results {
		assert.GreaterOrEqual(t, result.Milliseconds, 20.0, result.Name)
	}
}

func TestLateDuplicateEffectIsDetected(t *testing.T) {
	t.Parallel()
	options := startMockReceiver(t, noDefect)
	// Each count is one higher, as if the receiver were still processing.
	options.CountURL, options.CountCommand = "", fmt.Sprintf("echo >> '%[1]s'; wc -l < '%[1]s'", t.TempDir()+"/effects")
	options.Wait = time.Minute
	names, details := listFailures(runCheck(t, options))
	assert.Equal(t, []string{"valid event effects"}, names)
	assert.Contains(t, details, "rose by 2")
}
