// Package openapi holds the REST API's contract, from which api/wire and sdk/client are generated.
package openapi

import _ "embed"

// Document is the OpenAPI 3.0 description of the API, as YAML.
//
//go:embed openapi.yaml
var Document []byte
