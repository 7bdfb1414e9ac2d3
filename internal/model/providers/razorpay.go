package providers

import "crypto/sha256"

// readRazorpay takes the id from a header, for the body has only those of its entities, which many events share.
func (c *Config) readRazorpay(r Request) (Event, error) {
	if err := c.verifyMAC(r.Time, sha256.New, parseSignatures(r.Header.Get("X-Razorpay-Signature"), "", Hex), r.Body); err != nil {
		return Event{}, err
	}
	return Event{ID: r.Header.Get("X-Razorpay-Event-Id"), Type: readPointer(r.Body, "/event")}, nil
}
