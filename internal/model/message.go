package model

import (
	"cmp"
	"time"

	"github.com/surehook/surehook/internal/model/id"
)

// MaxPayloadBytes is the size of the largest payload that the API accepts.
const MaxPayloadBytes = 1 << 20

// MaxSourcePayloadBytes is the size of the largest payload that a source accepts. GitHub sends up to 25 MB.
const MaxSourcePayloadBytes = 25 << 20

// MaxPagePayloadBytes ends a page of a list early, to bound its memory.
const MaxPagePayloadBytes = 8 * MaxPayloadBytes

// Message is an event to be delivered to an application's endpoints. It was accepted at ID.Time().
type Message struct {
	ID        id.ID
	App       id.ID
	EventType string
	EventID   string
	// Payload is the sender's bytes, unmodified, or nil once erased.
	Payload []byte
	// PayloadCorrupt is set if the stored payload failed its integrity check. Payload is then nil.
	PayloadCorrupt bool
	// ContentType is empty for a JSON payload, and set for a raw one.
	ContentType string
	Channels    []string
	Tags        []string
	OrderingKey string
	// DeliverAt is zero for immediate delivery.
	DeliverAt time.Time
	// ExpiresAt is when the payload is erased ahead of the rest of the message, or zero.
	ExpiresAt   time.Time
	TraceParent string
	// Test marks an example message that a user requested.
	Test bool
}

// MediaType is the Content-Type under which the payload is delivered.
func (m *Message) MediaType() string { return cmp.Or(m.ContentType, "application/json") }

// EventType is an entry in a tenant's catalog.
type EventType struct {
	Name        string
	Description string
	Archived    bool
	Deprecated  bool
	// Schemas is a JSON object from version to JSON Schema, or nil.
	Schemas      []byte
	FeatureFlags []string
	GroupName    string
	CreatedAt    time.Time
	UpdatedAt    time.Time
}
