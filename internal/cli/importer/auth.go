package importer

import (
	"context"
	"encoding/pem"
	"maps"
	"slices"

	"github.com/surehook/surehook/sdk/client"
)

// planAuth returns the private CA to write, or nil. It adds a problem for authentication that cannot be copied.
func (j *endpointJob) planAuth(ctx context.Context) (caCertificate *string, _ error) {
	original, err := j.readSourceAuth(ctx)
	if err != nil || original == (client.EndpointAuthOut{}) {
		return nil, err
	}
	existing := &client.EndpointAuthOut{}
	if j.existing != nil {
		existing, err = j.target.GetEndpointAuth(ctx, j.entry.App, j.existing.ID)
		if err != nil {
			return nil, err
		}
	}
	caCertificate = original.CACertificate
	original.CACertificate = nil
	present := encodeFields(*existing)
	for _, name := range slices.Sorted(maps.Keys(encodeFields(original))) {
		if present[name] == nil {
			j.entry.addProblem("its authentication (%s) is not copied, because the source hides the keys; set it here and import again", name)
		}
	}
	switch {
	case caCertificate == nil || existing.CACertificate != nil && normalizePEM(*existing.CACertificate) == normalizePEM(*caCertificate):
		return nil, nil
	case existing.OAuth2 != nil || existing.ClientCertificate != nil:
		j.entry.addProblem("its caCertificate is not copied, because PUT /auth would remove the keys that were set here; set it with them and import again")
		return nil, nil
	default:
		return caCertificate, nil
	}
}

func normalizePEM(text string) string {
	var blocks []byte
	for block, rest := pem.Decode([]byte(text)); block != nil; block, rest = pem.Decode(rest) {
		blocks = append(blocks, pem.EncodeToMemory(block)...)
	}
	return string(blocks)
}

// readSourceAuth returns the kinds of authentication that the endpoint has. From Svix, only CACertificate has its value.
func (j *endpointJob) readSourceAuth(ctx context.Context) (auth client.EndpointAuthOut, _ error) {
	if j.source.isSurehook {
		return readChecked[client.EndpointAuthOut](ctx, j, "auth")
	}
	oauth, err := j.readSvixFeature(ctx, "oauth")
	if err != nil {
		return auth, err
	}
	if oauth.Enabled {
		auth.OAuth2 = &client.OAuth2Out{}
	}
	mtls, err := j.readSvixFeature(ctx, "mtls")
	if err != nil {
		return auth, err
	}
	if mtls.Enabled {
		auth.ClientCertificate = new("")
	}
	ca, err := j.readSvixFeature(ctx, "ca")
	if ca.Certificate != "" {
		auth.CACertificate = &ca.Certificate
	}
	return auth, err
}

// svixFeature is the response of an endpoint's /transformation, /oauth, /mtls or /ca.
type svixFeature struct {
	Enabled     bool   `json:"enabled"`
	Certificate string `json:"cert"`
}

// readSvixFeature adds a problem if the source denies access, because the endpoint may still use the feature.
func (j *endpointJob) readSvixFeature(ctx context.Context, route string) (svixFeature, error) {
	if slices.Contains(j.Ignore, route) {
		return svixFeature{}, nil
	}
	feature, err := readSubresource[svixFeature](ctx, j, route)
	if isDenied(err) {
		j.entry.addProblem("%v; use a key that may read it, or pass --ignore %s if no endpoint uses it", err, route)
	} else if !isUnsupportedRoute(err) {
		return feature, err
	}
	return svixFeature{}, nil
}
