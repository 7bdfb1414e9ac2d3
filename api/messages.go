package api

import (
	"encoding/json"
	"encoding/json/jsontext"

	"github.com/surehook/surehook/api/wire"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/id"
)

func toMessageOut(m model.Message, withContent bool) wire.MessageOut {
	return wire.MessageOut{
		ID: id.Message.Format(m.ID), Timestamp: m.ID.Time(), EventType: m.EventType, EventID: nilIfZero(m.EventID),
		Channels: m.Channels, Tags: m.Tags, OrderingKey: nilIfZero(m.OrderingKey), DeliverAt: nilIfZeroTime(m.DeliverAt),
		Payload: formatPayload(m, withContent),
	}
}

// formatPayload returns a JSON payload unchanged. A raw payload is also unchanged if it is JSON, and otherwise quoted.
func formatPayload(m model.Message, withContent bool) json.RawMessage {
	switch {
	case !withContent:
		return json.RawMessage(`{}`)
	case m.PayloadCorrupt:
		return json.RawMessage(`{"corrupt":true}`)
	case m.Payload == nil:
		return json.RawMessage(`{"expired":true}`)
	case m.ContentType == "":
		return m.Payload
	}
	if raw := jsontext.Value(m.Payload); raw.Kind() != 'n' && raw.IsValid(jsontext.AllowDuplicateNames(true)) && !model.ExceedsMaxDepth(raw) {
		return m.Payload
	}
	quoted, _ := jsontext.AppendQuote(nil, m.Payload) // the error is for invalid UTF-8, which is replaced
	return quoted
}
