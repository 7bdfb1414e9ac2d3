package importer

import (
	"context"
	"maps"
	"net/netip"
	"slices"
	"strings"

	"github.com/surehook/surehook/internal/destination"
	"github.com/surehook/surehook/internal/destination/webhook"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/sdk/client"
)

// credentials holds the changes to an endpoint's secret, headers and CA.
type credentials struct {
	// secret is nil to keep the target's secret, or to generate one for a new endpoint.
	secret        *string
	setHeaders    map[string]string
	deleteHeaders []string
	// caCertificate is nil to keep the target's authentication.
	caCertificate *string
}

// planCredentials also adds a problem for each feature of the source's requests that cannot be copied.
func (j *endpointJob) planCredentials(ctx context.Context) (c credentials, err error) {
	c.secret, err = j.planSecret(ctx)
	if err != nil {
		return c, err
	}
	c.setHeaders, c.deleteHeaders, err = j.planHeaders(ctx)
	if err != nil {
		return c, err
	}
	c.caCertificate, err = j.planAuth(ctx)
	if err != nil || j.source.isSurehook {
		return c, err
	}
	transformation, err := j.readSvixFeature(ctx, "transformation")
	if transformation.Enabled {
		j.entry.addProblem("it has a transformation, which Surehook does not run; enable it once its receiver takes the plain payload")
	}
	return c, err
}

func readSubresource[Response any](ctx context.Context, j *endpointJob, route string) (Response, error) {
	return readSource[Response](ctx, j.source, nil, "app", j.sourceApp, "endpoint", j.original.ID, route)
}

// readChecked calls readSubresource and reports the unknown fields of the response.
func readChecked[Response any](ctx context.Context, j *endpointJob, route string) (Response, error) {
	response, err := readSubresource[record[Response]](ctx, j, route)
	j.checkUnknownFields("response of /"+route, response.unknownFields)
	return response.value, err
}

func (j *endpointJob) planSecret(ctx context.Context) (*string, error) {
	original, err := readChecked[client.SecretOut](ctx, j, "secret")
	if err != nil {
		return nil, err
	}
	secret, unusable := model.ParseSecret(original.Key)
	if unusable != nil {
		j.entry.addProblem("its signing key is asymmetric, or not 24 to 75 bytes; give its receiver the new secret, then enable it")
		return nil, nil
	}
	if j.existing != nil {
		if existing, err := j.target.GetEndpointSecret(ctx, j.entry.App, j.existing.ID); err != nil || existing.Key == secret.Reveal() {
			return nil, err
		}
	}
	return new(secret.Reveal()), nil
}

// planHeaders never deletes a sensitive header on the target, which a user may have set. A header that only the target
// treats as sensitive cannot be compared, and is written on every run.
func (j *endpointJob) planHeaders(ctx context.Context) (set map[string]string, remove []string, err error) {
	original, err := readChecked[client.HeadersOut](ctx, j, "headers")
	existing := &client.HeadersOut{}
	if err == nil && j.existing != nil {
		existing, err = j.target.GetEndpointHeaders(ctx, j.entry.App, j.existing.ID)
	}
	if err != nil {
		return nil, nil, err
	}
	for _, name := range original.Sensitive {
		if !hasHeader(*existing, name) {
			j.entry.addProblem("the source does not reveal its header %s; set it here and import again", name)
		}
	}
	for name := range existing.Headers {
		if !hasHeader(original, name) {
			remove = append(remove, name)
		}
	}
	maps.DeleteFunc(original.Headers, func(name, value string) bool {
		present, ok := existing.Headers[name]
		return ok && present == value
	})
	return nilIfEmpty(original.Headers), remove, nil
}

func hasHeader(headers client.HeadersOut, name string) bool {
	names := slices.AppendSeq(slices.Clone(headers.Sensitive), maps.Keys(headers.Headers))
	return slices.ContainsFunc(names, func(other string) bool { return strings.EqualFold(other, name) })
}

// planURL normalizes the URL as the target would, so that it can be compared. The target enforces its own URL policy.
func (j *endpointJob) planURL() string {
	allowAll := destination.Policy{AllowHTTP: true, AllowNetworks: []netip.Prefix{netip.MustParsePrefix("0.0.0.0/0"), netip.MustParsePrefix("::/0")}}
	normalized, err := webhook.ParseURL(allowAll, j.original.URL)
	switch {
	case err != nil || normalized.Userinfo != "" && !j.source.isSurehook:
		return j.original.URL
	case normalized.Userinfo == "" || j.existing != nil && j.existing.URL == normalized.Display:
		return normalized.Display
	}
	j.entry.addProblem("the source does not reveal the credentials in its URL; set the URL here and import again")
	scheme, _, _ := strings.Cut(normalized.Display, "://")
	_, rest, _ := strings.Cut(normalized.Display, "@")
	return scheme + "://" + rest
}
