package apptest

import (
	"bytes"
	"encoding/json/jsontext"
	"io"
	"net/http"
	"strings"
	"sync"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/getkin/kin-openapi/routers/gorillamux"

	"github.com/surehook/surehook/openapi"
)

// LoadContract returns the parsed OpenAPI document.
var LoadContract = sync.OnceValues(func() (*openapi3.T, error) { return openapi3.NewLoader().LoadFromData(openapi.Document) })

var contractRouter = sync.OnceValues(func() (routers.Router, error) {
	document, err := LoadContract()
	if err != nil {
		return nil, err
	}
	withoutServers := *document
	withoutServers.Servers = nil
	return gorillamux.NewRouter(&withoutServers)
})

// checkContract validates response against the request's OpenAPI operation. An error response need not match an operation.
func checkContract(request *http.Request, response Response) error {
	router, err := contractRouter()
	if err != nil {
		return err
	}
	request.URL.Path = strings.TrimSuffix(request.URL.Path, "/")
	route, params, err := router.FindRoute(request)
	if err != nil {
		if response.Status >= http.StatusBadRequest {
			return nil
		}
		return err
	}
	return openapi3filter.ValidateResponse(request.Context(), &openapi3filter.ResponseValidationInput{
		RequestValidationInput: &openapi3filter.RequestValidationInput{Request: request, PathParams: params, Route: route},
		Status:                 response.Status, Header: response.Header, Body: io.NopCloser(bytes.NewReader(replaceNonStrictPayloads(response.Body))),
		Options: &openapi3filter.Options{
			IncludeResponseStatus: true, ExcludeResponseBody: response.Header.Get("Content-Type") != "application/json",
		},
	})
}

// replaceNonStrictPayloads replaces with {} each payload that has duplicate keys or unpaired surrogates, which Surehook
// allows and the validator rejects. All other bytes are unchanged.
func replaceNonStrictPayloads(body []byte) []byte {
	var result []byte
	copied := 0
	decoder := jsontext.NewDecoder(bytes.NewReader(body), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	for {
		token, err := decoder.ReadToken()
		if err != nil {
			return append(result, body[copied:]...)
		}
		if kind, tokenCount := decoder.StackIndex(decoder.StackDepth()); kind != '{' || tokenCount%2 == 0 || token.String() != "payload" {
			continue
		}
		if payload, err := decoder.ReadValue(); err == nil && !payload.IsValid() {
			end := int(decoder.InputOffset())
			result = append(append(result, body[copied:end-len(payload)]...), "{}"...)
			copied = end
		}
	}
}
