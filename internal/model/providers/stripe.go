package providers

import (
	"cmp"
	"crypto/sha256"
	"strings"
)

// readStripe reads "t=<seconds>,v1=<hex>", which has a v1 for each secret while Stripe rolls one.
// Other schemes, such as the v0 of test mode, do not count. The key is the whole secret, whsec_ included.
func (c *Config) readStripe(r Request) (Event, error) {
	header := r.Header.Get("Stripe-Signature")
	var timestamp string
	for item := range strings.SplitSeq(header, ",") {
		if value, found := strings.CutPrefix(strings.TrimSpace(item), "t="); found {
			timestamp = value
		}
	}
	if timestamp == "" {
		return Event{}, ErrUnsigned
	}
	err := c.verifyMAC(r.Time, sha256.New, parseSignatures(header, "v1=", Hex), []byte(timestamp+"."), r.Body)
	if err := cmp.Or(err, c.checkTimestamp(timestamp, r.Time)); err != nil {
		return Event{}, err
	}
	event := Event{ID: readPointer(r.Body, "/id"), Type: readPointer(r.Body, "/type")}
	if event.ID == "" {
		event.ID = deriveBodyID(r.Body)
	}
	return event, nil
}
