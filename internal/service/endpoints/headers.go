package endpoints

import (
	"context"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/http/httpguts"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/access"
	"github.com/surehook/surehook/internal/model/apperr"
	"github.com/surehook/surehook/internal/store"
)

const (
	maxHeaders     = 64
	maxHeaderBytes = 4096
)

var (
	// Many servers read an underscore in a name as a hyphen.
	reservedHeader = regexp.MustCompile(`(?i)^((webhook|svix|surehook|content|proxy)[-_].*|` +
		`host|connection|keep[-_]alive|te|trailer|transfer[-_]encoding|upgrade|http2[-_]settings|expect)$`)
	sensitiveHeader = regexp.MustCompile(`(?i)auth|token|secret|passw|credential|cookie|session|signature|bearer|jwt|api[-_]?key|key$`)
)

// isSensitive reports whether the value of header is write-only.
func isSensitive(header model.Header) bool {
	return header.Sensitive || sensitiveHeader.MatchString(header.Name)
}

func containsHeaderName(names []string, name string) bool {
	return slices.ContainsFunc(names, func(other string) bool { return strings.EqualFold(other, name) })
}

// Headers are an endpoint's custom headers, as they may be shown.
type Headers struct {
	Visible map[string]string
	// Sensitive names those whose values the caller may not read.
	Sensitive []string
}

// GetHeaders returns an endpoint's custom headers. Any value may be a credential, so reading one requires access.ReadSecrets.
func (s *Service) GetHeaders(ctx context.Context, caller access.Caller, ref model.EndpointRef) (Headers, error) {
	d, err := s.loadWithCredentials(ctx, caller, ref, access.Read)
	headers := Headers{Visible: map[string]string{}}
	for _, header := range d.credentials.Headers {
		if isSensitive(header) || !caller.Can(access.ReadSecrets) {
			headers.Sensitive = append(headers.Sensitive, header.Name)
		} else {
			headers.Visible[header.Name] = header.Value
		}
	}
	return headers, err
}

const headersUpdated = "endpoint.headers.updated"

// HeaderChange is a change to an endpoint's custom headers. Names are case-insensitive.
type HeaderChange struct {
	// Remove is applied before Set.
	Remove []string
	Set    map[string]string
	// Sensitive names headers to mark as write-only. A mark lasts until its header is removed.
	Sensitive []string
}

// ReplaceHeaders is UpdateHeaders, except that it removes every stored header that change.Sensitive does not name.
// A nil change.Sensitive keeps the write-only headers, whose values no caller can read and write back,
// unless change is empty, which removes all headers.
func (s *Service) ReplaceHeaders(ctx context.Context, caller access.Caller, ref model.EndpointRef, change HeaderChange) error {
	_, err := s.update(ctx, caller, ref, access.ManageEndpoints, headersUpdated, func(_ *store.Tx, d *draft) error {
		if change.Set == nil {
			return apperr.NewInvalidField("headers", "is required; give {} to remove them all")
		}
		keepsSensitive := change.Sensitive == nil && len(change.Set)+len(change.Remove) > 0
		d.credentials.Headers = slices.DeleteFunc(d.credentials.Headers, func(header model.Header) bool {
			isKept := containsHeaderName(change.Sensitive, header.Name) || keepsSensitive && isSensitive(header)
			return !isKept
		})
		return d.changeHeaders(change, "sensitive")
	})
	return err
}

// UpdateHeaders applies change, and keeps the headers that it does not name.
func (s *Service) UpdateHeaders(ctx context.Context, caller access.Caller, ref model.EndpointRef, change HeaderChange) error {
	_, err := s.update(ctx, caller, ref, access.ManageEndpoints, headersUpdated, func(_ *store.Tx, d *draft) error {
		return d.changeHeaders(change, "sensitive")
	})
	return err
}

// changeHeaders applies change. sensitiveField is the name of change.Sensitive in the request.
func (d *draft) changeHeaders(change HeaderChange, sensitiveField string) error {
	var kept []model.Header
	markedNames, setNames := slices.Clone(change.Sensitive), slices.Collect(maps.Keys(change.Set))
	for _, header := range d.credentials.Headers {
		if containsHeaderName(change.Remove, header.Name) {
			continue
		}
		if header.Sensitive {
			markedNames = append(markedNames, header.Name)
		}
		if !containsHeaderName(setNames, header.Name) {
			kept = append(kept, header)
		}
	}
	if err := d.setHeaders(kept, change.Set); err != nil {
		return err
	}
	for _, name := range markedNames {
		index := slices.IndexFunc(d.credentials.Headers, func(header model.Header) bool { return strings.EqualFold(header.Name, name) })
		if index < 0 {
			return apperr.NewInvalidField(sensitiveField, "names %.100q, which is not one of the endpoint's headers", name)
		}
		d.credentials.Headers[index].Sensitive = true
	}
	return nil
}

func (d *draft) setHeaders(headers []model.Header, added map[string]string) error {
	for name, value := range added {
		headers = append(headers, model.Header{Name: name, Value: strings.Trim(value, " \t"), ByCustomer: d.isCustomerEdit()})
	}
	size := 0
	for _, header := range headers {
		size += len(header.Name) + len(header.Value)
	}
	if len(headers) > maxHeaders || size > maxHeaderBytes {
		return apperr.NewInvalidField("headers", "must be at most %d, with %d bytes of names and values in all", maxHeaders, maxHeaderBytes)
	}
	slices.SortFunc(headers, func(a, b model.Header) int { return strings.Compare(a.Name, b.Name) })

	var fieldErrors apperr.FieldErrors
	for i, header := range headers {
		if err := checkHeader(header, headers[:i]); err != nil {
			fieldErrors = append(fieldErrors, apperr.FieldError{Location: []string{"body", "headers", header.Name}, Reason: err.Error()})
		}
	}
	d.credentials.Headers = headers
	return fieldErrors.Err()
}

func checkHeader(header model.Header, earlier []model.Header) error {
	switch {
	case !httpguts.ValidHeaderFieldName(header.Name):
		return errors.New("is not a valid header name")
	case reservedHeader.MatchString(header.Name):
		return errors.New("is a header that only Surehook may set")
	case !httpguts.ValidHeaderFieldValue(header.Value) || !utf8.ValidString(header.Value):
		return errors.New("must be UTF-8 text with no line break or other control character")
	case slices.ContainsFunc(earlier, func(other model.Header) bool { return strings.EqualFold(other.Name, header.Name) }):
		return errors.New("is given twice; the case of a name does not matter")
	default:
		return nil
	}
}
