package catalog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/surehook/surehook/internal/lists"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/access"
	"github.com/surehook/surehook/internal/model/apperr"
)

// Document is the event types of an OpenAPI document, checked and ready to be imported.
type Document struct{ eventTypes []model.EventType }

// ReadOpenAPI reads the webhooks of a document, given either as JSON or as text, which may be YAML.
// A large document is slow to parse, so do not call it inside a transaction.
func (s *Service) ReadOpenAPI(ctx context.Context, caller access.Caller, spec []byte, specRaw string) (Document, error) {
	if err := caller.Require(access.Administer); err != nil {
		return Document{}, err
	}
	field, hasSpec := "spec", len(spec) > 0 && string(spec) != "null"
	if hasSpec == (specRaw != "") {
		return Document{}, apperr.New(apperr.BadRequest, "exactly one of spec and specRaw is required")
	}
	if !hasSpec {
		field, spec = "specRaw", []byte(specRaw)
	}
	select {
	case s.parsePermit <- struct{}{}:
		defer func() { <-s.parsePermit }()
	case <-ctx.Done():
		return Document{}, apperr.New(apperr.Unavailable, "timed out waiting to parse the OpenAPI document (max concurrent documents=1); try again")
	}
	eventTypes, err := readWebhooks(ctx, spec)
	if err != nil && !apperr.Is(err, apperr.BadRequest) {
		err = apperr.NewInvalidField(field, "%s", err)
	}
	return Document{eventTypes: eventTypes}, err
}

func readWebhooks(ctx context.Context, text []byte) (eventTypes []model.EventType, err error) {
	root, err := parseDocument(text)
	if err != nil {
		return nil, err
	}
	names, schemaBytes := map[string]bool{}, 0
	for _, webhooks := range []*node{root.getMember("webhooks"), root.getMember("x-webhooks")} {
		for _, key := range webhooks.keys() {
			if ctx.Err() != nil {
				return nil, fmt.Errorf("timed out after %d webhooks were parsed; import it in parts", len(eventTypes))
			}
			eventType, err := readWebhook(root, key, webhooks.getMember(key))
			if err == nil && names[eventType.Name] {
				err = fmt.Errorf("the name %q is a duplicate", eventType.Name)
			}
			if err != nil {
				return nil, fmt.Errorf("has a webhook, %.256q, that cannot be imported: %s", key, err.Error())
			}
			names[eventType.Name] = true
			eventTypes = append(eventTypes, eventType)
			schemaBytes += len(eventType.Schemas)
			if err := checkCatalogSize(len(eventTypes), schemaBytes); err != nil {
				return nil, err
			}
		}
	}
	if len(eventTypes) == 0 {
		// With replaceAll, the wrong file would otherwise archive the whole catalog.
		return nil, errors.New("must be an OpenAPI document with at least one entry under webhooks or x-webhooks")
	}
	return eventTypes, nil
}

func readWebhook(root *node, key string, entry *node) (model.EventType, error) {
	item, err := resolveReference(entry, root)
	if err != nil {
		return model.EventType{}, err
	}
	operation := cmp.Or(item.getMember("post"), item.getMember("put"), item.getMember("patch"), item.getMember("get"), item.getMember("delete"))
	if !operation.hasKind('{') {
		return model.EventType{}, errors.New("it has no operation, such as post")
	}
	fields := Fields{
		Description: cmp.Or(operation.getMember("description").stringValue(), operation.getMember("summary").stringValue(), item.getMember("description").stringValue(), item.getMember("summary").stringValue()),
		Deprecated:  operation.getMember("deprecated").hasKind('t'),
		GroupName:   getExtension(operation, "group-name").stringValue(),
	}
	if flags := cmp.Or(getExtension(operation, "feature-flags"), getExtension(operation, "feature-flag")); flags.hasKind('[') {
		fields.FeatureFlags = lists.Map(flags.items, (*node).stringValue)
	} else if flags != nil && !flags.hasKind('n') {
		fields.FeatureFlags = []string{flags.stringValue()}
	}
	schema, err := readSchema(root, operation)
	if err != nil {
		return model.EventType{}, err
	}
	if schema != nil {
		fields.Schemas = Schemas{"1": schema}
	}
	if model.CheckName(key) != nil {
		key = cmp.Or(operation.getMember("operationId").stringValue(), key)
	}
	return buildEventType(key, fields)
}

func getExtension(operation *node, name string) *node {
	return cmp.Or(operation.getMember("x-surehook-"+name), operation.getMember("x-svix-"+name))
}

// readSchema returns the schema of an operation's JSON body, with the body's examples, or nil if it has neither.
func readSchema(root, operation *node) ([]byte, error) {
	body, err := resolveReference(operation.getMember("requestBody"), root)
	if err != nil {
		return nil, err
	}
	content := body.getMember("content")
	media := content.getMember("application/json")
	if i := slices.IndexFunc(content.keys(), func(name string) bool { return strings.Contains(name, "json") }); media == nil && i >= 0 {
		media = content.getMember(content.names[i])
	}

	var examples []*node
	if example := media.getMember("example"); example != nil {
		examples = append(examples, example)
	}
	for _, name := range media.getMember("examples").keys() {
		example, err := resolveReference(media.getMember("examples").getMember(name), root)
		if err != nil {
			return nil, err
		}
		if value := example.getMember("value"); value != nil {
			examples = append(examples, value)
		}
	}
	if media.getMember("schema") == nil && examples == nil {
		return nil, nil
	}
	return extractSchema(root, cmp.Or(media.getMember("schema"), newObject()), examples)
}

const maxReferenceChain = 32

// resolveReference follows $ref until it reaches a value without one.
func resolveReference(n, root *node) (_ *node, err error) {
	for range maxReferenceChain {
		if !n.getMember("$ref").hasKind('"') {
			return n, nil
		}
		n, err = lookUpReference(n.getMember("$ref").text, root)
		if err != nil {
			return nil, err
		}
	}
	return nil, fmt.Errorf("its $ref is cyclic, or a chain of %d or more references", maxReferenceChain)
}

// lookUpReference returns the target of a local reference in the first of roots that has it.
func lookUpReference(reference string, roots ...*node) (*node, error) {
	if !strings.HasPrefix(reference, "#") || len(reference) > maxKeyBytes {
		return nil, fmt.Errorf("its $ref %.200q is not a local reference; bundle the document first", reference)
	}
	for _, root := range roots {
		if target := root.findReference(reference); target != nil {
			return target, nil
		}
	}
	return nil, fmt.Errorf("its $ref %.200q has no target", reference)
}
