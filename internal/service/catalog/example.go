package catalog

import (
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"

	"github.com/surehook/surehook/internal/model/access"
	"github.com/surehook/surehook/internal/model/apperr"
)

// GetExample returns an example from the newest schema of an event type that is visible to caller.
// It does not check the permission to send.
func (s *Service) GetExample(ctx context.Context, caller access.Caller, eventType string, index int) ([]byte, error) {
	examples, err := s.listExamples(ctx, caller, eventType)
	switch {
	case err != nil:
		return nil, err
	case len(examples) == 0:
		return nil, apperr.NewInvalidField("eventType", "%q has no examples in its schema; surehook.ping needs none", eventType)
	case index < 0 || index >= len(examples):
		return nil, apperr.NewInvalidField("exampleIndex", "must be from 0 to %d, not %d", len(examples)-1, index)
	case examples[index].Kind() == 'n':
		return nil, apperr.NewInvalidField("exampleIndex", "example %d is null, which is not a valid payload", index)
	default:
		return examples[index], nil
	}
}

func (s *Service) listExamples(ctx context.Context, caller access.Caller, name string) ([]jsontext.Value, error) {
	if name == "surehook.ping" || name == "svix.ping" {
		return []jsontext.Value{jsontext.Value(`{"type":"` + name + `","data":{"success":true}}`)}, nil
	}
	eventType, err := s.deps.Config.GetEventType(ctx, s.deps.DB, caller, name)
	switch {
	case apperr.Is(err, apperr.NotFound):
		return nil, apperr.NewInvalidField("eventType", "must be a registered event type or surehook.ping, not %.256q", name)
	case err != nil:
		return nil, err
	case eventType.Archived:
		return nil, newArchivedError(name)
	}
	return ListExamples(DecodeSchemas(eventType).getNewestSchema()), nil
}

// ListExamples returns the examples of schema.
func ListExamples(schema []byte) []jsontext.Value {
	var keywords struct {
		Examples []jsontext.Value `json:"examples"`
		// Example is OpenAPI 3.0's spelling.
		Example jsontext.Value `json:"example"`
	}
	_ = json.Unmarshal(schema, &keywords) // a boolean schema has no examples
	if len(keywords.Examples) == 0 && keywords.Example != nil {
		return []jsontext.Value{keywords.Example}
	}
	return keywords.Examples
}
