package catalog

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/surehook/surehook/internal/model/apperr"
)

const (
	schemaURL       = "surehook://event-type/schema"
	maxPayloadDepth = 128
	// maxViolations limits the errors in a response.
	maxViolations = 20
)

// validator is a compiled schema. It is not safe for concurrent use.
type validator struct {
	schema *jsonschema.Schema
	budget budget
	// retainedBytes is an upper estimate of the heap that schema retains.
	retainedBytes int
}

// compileSchema compiles a JSON Schema, by default as draft 7. Its error messages follow a field name.
func compileSchema(schema []byte) (*validator, error) {
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(schema))
	if err != nil {
		return nil, err
	}
	v := &validator{}
	compiler := jsonschema.NewCompiler()
	compiler.DefaultDraft(jsonschema.Draft7)
	compiler.UseLoader(jsonschema.SchemeURLLoader{}) // supports no scheme, so it loads no file or URL
	compiler.AssertVocabs()
	var subschemas []*jsonschema.Schema
	compiler.RegisterVocabulary(&jsonschema.Vocabulary{
		URL: "surehook://subschemas",
		Compile: func(ctx *jsonschema.CompilerContext, _ map[string]any) (jsonschema.SchemaExt, error) {
			subschemas = append(subschemas, ctx.Enqueue(nil))
			return nil, nil
		},
	})
	expressions := &patternCompiler{budget: &v.budget, compiled: map[string]pattern{}}
	compiler.UseRegexpEngine(expressions.compile)
	if err := compiler.AddResource(schemaURL, document); err != nil {
		return nil, err
	}
	v.schema, err = compiler.Compile(schemaURL)
	if expressions.size > maxPatternSize { // the library would wrap or replace this error
		return nil, errPatternsTooLarge
	}
	if err != nil {
		return nil, formatSchemaError(err)
	}
	v.retainedBytes = estimateValidatorBytes(schema, expressions)
	expressions.compiled = nil
	instrumentSchemas(subschemas, &v.budget)
	return v, nil
}

func formatSchemaError(err error) error {
	if loadErr, ok := errors.AsType[*jsonschema.LoadURLError](err); ok {
		return fmt.Errorf("refers to %.200q, but external references are not allowed", loadErr.URL)
	}
	if invalid, ok := errors.AsType[*jsonschema.SchemaValidationError](err); ok {
		if cause, ok := errors.AsType[*jsonschema.ValidationError](invalid.Err); ok {
			return fmt.Errorf("is not a valid JSON Schema: %s", listViolations(cause, []string{"schema", "#"})[0])
		}
	}
	return fmt.Errorf("is not a valid JSON Schema: %.300s", err.Error())
}

// validatePayload returns an Invalid error that lists where payload violates the schema.
func (v *validator) validatePayload(ctx context.Context, payload []byte) error {
	if _, err := scanJSON(payload, maxPayloadDepth); err != nil {
		return apperr.NewInvalidField("payload", "%s", err)
	}
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(payload))
	if err != nil {
		return apperr.NewInvalidField("payload", "%s", errNotJSON)
	}
	v.budget = budget{maxSteps: baseSteps + stepsPerByte*len(payload), done: ctx.Done()}
	err = v.schema.Validate(value)
	if v.budget.err != nil {
		return v.budget.err
	}
	if validationErr, ok := errors.AsType[*jsonschema.ValidationError](err); ok {
		return listViolations(validationErr, []string{"body", "payload"}).Err()
	}
	return err
}

// listViolations returns the first maxViolations causes of failure, with their instance paths appended to root.
func listViolations(failure *jsonschema.ValidationError, root []string) (fieldErrors apperr.FieldErrors) {
	printer := message.NewPrinter(language.English)
	add := func(reason string, path ...string) {
		if len(fieldErrors) < maxViolations {
			fieldErrors = append(fieldErrors, apperr.FieldError{Location: slices.Concat(root, path), Reason: fmt.Sprintf("%.300s", reason)})
		}
	}
	var visit func(*jsonschema.ValidationError)
	visit = func(e *jsonschema.ValidationError) {
		if len(fieldErrors) == maxViolations {
			return
		}
		switch cause := e.ErrorKind.(type) {
		case *kind.Schema, *kind.Group, *kind.Reference, *kind.AllOf:
			for _, inner := range e.Causes {
				visit(inner)
			}
		case *kind.Required:
			for _, name := range cause.Missing {
				add("is required", append(slices.Clip(e.InstanceLocation), name)...)
			}
		case *kind.AdditionalProperties:
			for _, name := range cause.Properties {
				add("is not allowed by the schema", append(slices.Clip(e.InstanceLocation), name)...)
			}
		default:
			reason := cause.LocalizedString(printer)
			if first := findFirstCause(e); first != e {
				reason += fmt.Sprintf(", first at /%s: %s", strings.Join(first.InstanceLocation, "/"), first.ErrorKind.LocalizedString(printer))
			}
			add(reason, e.InstanceLocation...)
		}
	}
	visit(failure)
	if len(fieldErrors) == 0 {
		add("does not match the schema")
	}
	slices.SortFunc(fieldErrors, func(a, b apperr.FieldError) int {
		return cmp.Or(slices.Compare(a.Location, b.Location), cmp.Compare(a.Reason, b.Reason))
	})
	return fieldErrors
}

// findFirstCause returns the first leaf error, which is more specific than "anyOf failed".
func findFirstCause(e *jsonschema.ValidationError) *jsonschema.ValidationError {
	for len(e.Causes) > 0 {
		e = e.Causes[0]
	}
	return e
}
