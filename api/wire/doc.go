// Package wire holds the REST API's request and response bodies, generated from openapi/openapi.yaml.
//
// An optional field is a pointer, slice or map, and is left out of a response when nil. In a Patch type, a field that null
// clears is a nullable.Nullable. Free-form JSON is a json.RawMessage holding the bytes as they came.
package wire

//go:generate go tool -modfile=../../tools/oapi-codegen/go.mod oapi-codegen -config ../../tools/oapi-codegen/wire.yaml ../../openapi/openapi.yaml
