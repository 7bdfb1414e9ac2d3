package providers

import (
	"bytes"
	"crypto/sha256"
	"net/url"
)

// verifyHub checks the header that GitHub and Meta share. The SHA-1 one that both also send does not count.
func (c *Config) verifyHub(r Request) error {
	return c.verifyMAC(r.Time, sha256.New, parseSignatures(r.Header.Get("X-Hub-Signature-256"), "sha256=", Hex), r.Body)
}

// readGitHub names an event such as pull_request.opened, or push for one without an action.
// A redelivery keeps its X-GitHub-Delivery.
func (c *Config) readGitHub(r Request) (Event, error) {
	if err := c.verifyHub(r); err != nil {
		return Event{}, err
	}
	document := r.Body
	if bytes.HasPrefix(r.Body, []byte("payload=")) {
		form, _ := url.ParseQuery(string(r.Body)) // a malformed form has no action
		document = []byte(form.Get("payload"))
	}
	return Event{ID: r.Header.Get("X-GitHub-Delivery"), Type: r.Header.Get("X-GitHub-Event") + "." + readPointer(document, "/action")}, nil
}
