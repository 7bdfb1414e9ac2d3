package endpoints

import (
	"net/url"
	"strings"
	"time"

	"github.com/surehook/surehook/internal/destination"
	"github.com/surehook/surehook/internal/destination/webhook"
	"github.com/surehook/surehook/internal/model/apperr"
)

func (d *draft) getTargetURL() webhook.URL {
	return webhook.URL{Display: d.URL, Userinfo: d.credentials.Userinfo}
}

// requestedURL is a validated URL from a request.
type requestedURL struct {
	webhook.URL
	// reusesUserinfo is set if the request had the mask, so that Userinfo is the stored one.
	reusesUserinfo bool
}

// parseURL skips validation of an unchanged URL, so that an endpoint stays editable if the policy now forbids it.
func (d *draft) parseURL(policy destination.Policy, text string) (requestedURL, error) {
	if text != "" && text == d.URL {
		return requestedURL{URL: d.getTargetURL(), reusesUserinfo: d.credentials.Userinfo != ""}, nil
	}
	parsed, err := webhook.ParseURL(policy, text)
	if err != nil {
		return requestedURL{}, err
	}
	unmasked, err := parsed.Unmask(d.getTargetURL())
	return requestedURL{URL: unmasked, reusesUserinfo: unmasked.Userinfo != parsed.Userinfo}, err
}

// setURL changes the URL. A customer cannot read the tenant's credentials, so may not redirect them to another URL,
// even on the same host: a path or a query can select another recipient.
func (d *draft) setURL(requested requestedURL) error {
	if names := d.listTenantCredentials(requested); len(names) > 0 && d.isCustomerEdit() && !isSameTarget(d.URL, requested.Display) {
		return apperr.NewInvalidField("url", "cannot be changed while the endpoint has credentials that the sender set (%s); "+
			"replace or remove them first, or ask the sender to change the URL", strings.Join(names, ", "))
	}
	if !requested.reusesUserinfo {
		d.credentials.UserinfoByCustomer = requested.Userinfo != "" && d.isCustomerEdit()
	}
	if requested.URL != d.getTargetURL() {
		d.URL, d.credentials.Userinfo = requested.Display, requested.Userinfo
		d.Health = d.Health.ResetForNewURL()
		d.VerifiedAt = time.Time{}
	}
	return nil
}

// listTenantCredentials names the write-only values that the tenant set and that would be sent to requested.
func (d *draft) listTenantCredentials(requested requestedURL) (names []string) {
	if requested.reusesUserinfo && !d.credentials.UserinfoByCustomer {
		names = append(names, "the password in the URL")
	}
	for _, header := range d.credentials.Headers {
		if isSensitive(header) && !header.ByCustomer {
			names = append(names, "the header "+header.Name)
		}
	}
	if d.credentials.AuthByCustomer {
		return names
	}
	if d.credentials.Auth.OAuth2 != nil {
		names = append(names, "OAuth2")
	}
	if d.credentials.Auth.ClientKey != "" {
		names = append(names, "a client certificate")
	}
	return names
}

// isSameTarget reports whether two URLs are equal apart from their userinfo.
func isSameTarget(a, b string) bool {
	first, errFirst := url.Parse(a)
	second, errSecond := url.Parse(b)
	if errFirst != nil || errSecond != nil {
		return false
	}
	first.User, second.User = nil, nil
	return first.String() == second.String()
}
