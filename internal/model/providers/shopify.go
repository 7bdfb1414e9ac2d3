package providers

import "crypto/sha256"

// readShopify reads classic webhooks, and Events, whose headers lack the X- and name an action apart from the topic.
// The id is the delivery's: the Event-Id is shared by all that one action causes, such as orders/paid and orders/updated.
func (c *Config) readShopify(r Request) (Event, error) {
	prefix := "X-Shopify-"
	if r.Header.Get("Shopify-Hmac-Sha256") != "" {
		prefix = "Shopify-"
	}
	header := func(name string) string { return r.Header.Get(prefix + name) }
	if err := c.verifyMAC(r.Time, sha256.New, parseSignatures(header("Hmac-Sha256"), "", Base64), r.Body); err != nil {
		return Event{}, err
	}
	return Event{ID: header("Webhook-Id"), Type: header("Topic") + "." + header("Action"), Channels: []string{header("Shop-Domain")}}, nil
}
