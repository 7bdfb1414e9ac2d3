package model

import (
	"time"

	"github.com/surehook/surehook/internal/model/id"
)

// Event is an operational event: a state change in Surehook that is sent to the tenant as a webhook.
// Its JSON is the payload.
type Event struct {
	Tenant id.ID     `json:"-"`
	Type   EventName `json:"type"`
	Data   EventData `json:"data"`
	// AppKind is the kind of application concerned. Events about operational endpoints are not sent,
	// because they could trigger one another in a loop.
	AppKind AppKind `json:"-"`
}

// EventName is the type of an operational event.
type EventName string

const (
	EndpointCreated  EventName = "endpoint.created"
	EndpointUpdated  EventName = "endpoint.updated"
	EndpointDeleted  EventName = "endpoint.deleted"
	EndpointEnabled  EventName = "endpoint.enabled"
	EndpointDisabled EventName = "endpoint.disabled"
	EndpointFailing  EventName = "endpoint.failing"
	AttemptFailing   EventName = "message.attempt.failing"
	AttemptExhausted EventName = "message.attempt.exhausted"
	AttemptRecovered EventName = "message.attempt.recovered"
	TaskEnded        EventName = "background_task.finished"
)

func ListEventNames() []EventName {
	return []EventName{
		EndpointCreated, EndpointUpdated, EndpointDeleted, EndpointEnabled, EndpointDisabled, EndpointFailing,
		AttemptFailing, AttemptExhausted, AttemptRecovered, TaskEnded,
	}
}

// EventData has the fields of every operational event. Each type fills its own.
type EventData struct {
	AppID       string       `json:"appId,omitzero"`
	AppUID      string       `json:"appUid,omitzero"`
	EndpointID  string       `json:"endpointId,omitzero"`
	EndpointUID string       `json:"endpointUid,omitzero"`
	FailSince   time.Time    `json:"failSince,omitzero"`
	Trigger     string       `json:"trigger,omitzero"`
	MessageID   string       `json:"msgId,omitzero"`
	EventID     string       `json:"msgEventId,omitzero"`
	LastAttempt *LastAttempt `json:"lastAttempt,omitzero"`
	TaskID      string       `json:"taskId,omitzero"`
	Task        TaskKind     `json:"task,omitzero"`
	Status      TaskStatus   `json:"status,omitzero"`
	Progress    *Progress    `json:"data,omitzero"`
}

// LastAttempt is the attempt that caused an event.
type LastAttempt struct {
	ID                 string    `json:"id"`
	ResponseStatusCode int       `json:"responseStatusCode"`
	Timestamp          time.Time `json:"timestamp"`
}

// Progress is a task's count, in the field for its kind.
type Progress struct {
	MessagesSent   *int64 `json:"messagesSent,omitzero"`
	MessagesPurged *int64 `json:"messagesPurged,omitzero"`
}

// Progress returns the task's Count in the field for its Kind.
func (t Task) Progress() Progress {
	if t.Kind == TaskPurgeContent {
		return Progress{MessagesPurged: &t.Count}
	}
	return Progress{MessagesSent: &t.Count}
}

// NewEndpointEvent returns the event for a change to an endpoint. endpoint is its state after the change.
func NewEndpointEvent(name EventName, app Application, endpoint Endpoint) Event {
	data := EventData{AppID: app.PublicID(), AppUID: app.UID, EndpointID: id.Endpoint.Format(endpoint.ID), EndpointUID: endpoint.UID}
	if name == EndpointDisabled || name == EndpointFailing {
		data.FailSince = endpoint.Health.FailingSince.UTC()
	}
	if name == EndpointDisabled {
		data.Trigger = "automatic"
		if endpoint.DisabledReason == DisabledManually {
			data.Trigger = "manual"
		}
	}
	return Event{Tenant: app.Tenant, AppKind: app.Kind, Type: name, Data: data}
}

// NewAttemptEvent returns the event for a change in a delivery's state. attempt is nil if the delivery ended without one.
func NewAttemptEvent(name EventName, app Application, endpoint Endpoint, message Message, attempt *Attempt) Event {
	event := NewEndpointEvent(name, app, endpoint)
	event.Data.MessageID = id.Message.Format(message.ID)
	event.Data.EventID = message.EventID
	if attempt != nil {
		event.Data.LastAttempt = &LastAttempt{ID: id.Attempt.Format(attempt.ID), ResponseStatusCode: attempt.StatusCode, Timestamp: attempt.ID.Time()}
	}
	return event
}

// NewTaskEvent returns the event for a task that has ended.
func NewTaskEvent(task Task) Event {
	data := EventData{TaskID: id.Task.Format(task.ID), Task: task.Kind, Status: task.Status, Progress: new(task.Progress())}
	return Event{Tenant: task.Tenant, Type: TaskEnded, Data: data}
}
