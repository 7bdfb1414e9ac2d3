package bench

import (
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/surehook/surehook/internal/model"
)

// seedTable generates a table's rows for the messages in a time range.
type seedTable struct {
	name, columns string
	partitioned   bool
	write         func(rows *copyWriter, from, until time.Time)
}

// listTables orders the tables by descending write time, to balance the connections.
func (d *dataset) listTables() []seedTable {
	return []seedTable{
		{"messages", "app_id, id, test, event_type, event_id, ordering_key, channels, tags, payload", true, d.writeMessages},
		{"attempts", "message_id, id, endpoint_id, duration_ms, manual, url, response, status_code, status_class, failure, cause", true, d.writeAttempts},
		{"outcomes", "endpoint_id, message_id, tenant_id, app_id, status, ended_at, reason", true, d.writeOutcomes},
		{"pending", "endpoint_id, message_id, size, attempts, order_key, started_at, due_at, queue_class", false, d.writePending},
		{"endpoint_hourly_stats", "endpoint_id, hour, succeeded, pending, failed, sending, canceled, attempts_succeeded, attempts_failed, duration_ms", false, d.writeHourlyStats},
		{"event_ids", "app_id, event_id, message_id", false, d.writeEventIDs},
	}
}

func (d *dataset) writeMessages(rows *copyWriter, from, until time.Time) {
	var payload []byte
	for m := range iterateMessages(d.selectCohorts(), from, until) {
		var labels []string
		if label := m.label(); label != "" {
			labels = []string{label}
		}
		payload = m.appendPayload(payload[:0])
		rows.beginRow().uuid(m.endpoint.app.id).uuid(m.id).boolean(false).text(m.eventType()).textOrNull(m.eventID()).
			textOrNull(m.orderingKey()).textArray(labels).textArray(labels).bytes(payload)
	}
}

func (d *dataset) writeAttempts(rows *copyWriter, from, until time.Time) {
	for m := range iterateMessages(d.selectCohorts(model.StatusSucceeded, model.StatusSending), from, until) {
		for i := range m.countAttempts() {
			attempt, duration, succeeded := m.getAttempt(i)
			rows.beginRow().uuid(m.id).uuid(attempt).uuid(m.endpoint.id).integer(int(duration.Milliseconds())).boolean(false).text(m.endpoint.receiver.url).bytes(nil)
			if succeeded {
				rows.smallint(http.StatusNoContent).smallint(2).text("").text("")
			} else {
				rows.smallint(http.StatusInternalServerError).smallint(5).text(string(model.FailureStatus)).text("The endpoint answered 500 Internal Server Error.")
			}
		}
	}
}

func (d *dataset) writeOutcomes(rows *copyWriter, from, until time.Time) {
	for m := range iterateMessages(d.selectCohorts(model.StatusSucceeded, model.StatusFailed), from, until) {
		rows.beginRow().uuid(m.endpoint.id).uuid(m.id).uuid(d.tenant).uuid(m.endpoint.app.id).smallint(int(m.status))
		if m.status == model.StatusFailed {
			rows.time(m.id.Time()).text(string(model.ReasonEndpointDisabled))
		} else {
			last, duration, _ := m.getAttempt(m.countAttempts() - 1)
			rows.time(last.Time().Add(duration)).text(string(model.ReasonSucceeded))
		}
	}
}

func (d *dataset) writePending(rows *copyWriter, from, until time.Time) {
	var payload []byte
	for m := range iterateMessages(d.selectCohorts(model.StatusPending, model.StatusSending), from, until) {
		payload = m.appendPayload(payload[:0])
		rows.beginRow().uuid(m.endpoint.id).uuid(m.id).integer(len(payload)).smallint(m.countAttempts())
		if key := m.endpoint.ordering.OrderKey(m.orderingKey()); key != nil {
			rows.text(*key)
		} else {
			rows.null()
		}
		if accepted := m.id.Time(); m.status == model.StatusPending {
			// started_at does not advance while the endpoint is paused.
			rows.time(m.endpoint.pausedAt).time(accepted).smallint(int(model.ClassInitial))
		} else {
			rows.time(accepted).time(accepted.Add(getAttemptOffset(m.countAttempts()))).smallint(int(model.ClassRetry))
		}
	}
}

func (d *dataset) writeEventIDs(rows *copyWriter, from, until time.Time) {
	for m := range iterateMessages(d.selectCohorts(), from, until) {
		if eventID := m.eventID(); eventID != "" {
			rows.beginRow().uuid(m.endpoint.app.id).text(eventID).uuid(m.id)
		}
	}
}

func (d *dataset) writeHourlyStats(rows *copyWriter, from, until time.Time) {
	// The first five counts are indexed by status.
	const attemptsSucceeded, attemptsFailed, durationMS, columns = 5, 6, 7, 8
	// A key is the hour followed by the endpoint's index, so sorted keys give a real table's physical order.
	hours := map[int64]*[columns]int32{}
	getCounts := func(e *seedEndpoint, t time.Time) *[columns]int32 {
		key := t.Unix()/3600<<32 | int64(e.index)
		counts := hours[key]
		if counts == nil {
			counts = new([columns]int32)
			hours[key] = counts
		}
		return counts
	}
	for m := range iterateMessages(d.selectCohorts(), from, until) {
		getCounts(m.endpoint, m.id.Time())[m.status]++
		for i := range m.countAttempts() {
			attempt, duration, succeeded := m.getAttempt(i)
			counts := getCounts(m.endpoint, attempt.Time())
			counts[durationMS] += int32(duration.Milliseconds())
			if succeeded {
				counts[attemptsSucceeded]++
			} else {
				counts[attemptsFailed]++
			}
		}
	}
	for _, key := range slices.Sorted(maps.Keys(hours)) {
		rows.beginRow().uuid(d.endpoints[uint32(key)].id).time(time.Unix(key>>32*3600, 0))
		for _, count := range hours[key] {
			rows.bigint(int64(count))
		}
	}
}
