package delivery

import (
	"encoding/json"
	"time"

	"github.com/surehook/surehook/internal/destination"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/sdk/client/rawjson"
)

// cloudEvent is a CloudEvents 1.0 event in its JSON format.
type cloudEvent struct {
	SpecVersion     string          `json:"specversion"`
	ID              string          `json:"id"`
	Source          string          `json:"source"`
	Type            string          `json:"type"`
	Time            string          `json:"time"`
	DataContentType string          `json:"datacontenttype"`
	Data            json.RawMessage `json:"data,omitzero"`
	DataBase64      []byte          `json:"data_base64,omitzero"`
}

// formatMessage sets the body in the endpoint's format, and the headers that describe the message.
func formatMessage(envelope *destination.Envelope, target *model.Target, message *model.Message, messageID string) (err error) {
	headers, createdAt := envelope.Headers, message.ID.Time().Format(time.RFC3339Nano)
	headers["Content-Type"] = message.MediaType()
	headers["Surehook-Event-Type"] = message.EventType
	headers["Surehook-Created-At"] = createdAt
	if message.EventID != "" {
		headers["Surehook-Event-Id"] = message.EventID
	}
	if message.Test {
		headers["Surehook-Test"] = "true"
	}
	envelope.Body = message.Payload
	if target.Endpoint.Format == model.FormatRaw {
		return nil
	}

	event := cloudEvent{
		SpecVersion: "1.0", ID: messageID, Source: "/app/" + target.App.PublicID(), Type: message.EventType,
		Time: createdAt, DataContentType: message.MediaType(),
	}
	if target.Endpoint.Format == model.FormatCloudEventsBinary {
		headers["Ce-Specversion"] = event.SpecVersion
		headers["Ce-Id"] = event.ID
		headers["Ce-Source"] = event.Source
		headers["Ce-Type"] = event.Type
		headers["Ce-Time"] = event.Time
		return nil
	}
	if message.ContentType == "" {
		event.Data = message.Payload
	} else {
		event.DataBase64 = message.Payload
	}
	headers["Content-Type"] = "application/cloudevents+json"
	envelope.Body, err = rawjson.MarshalValid(event)
	return err
}
