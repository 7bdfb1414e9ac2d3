package providers

import (
	"cmp"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/json/v2"
	"fmt"
	"net/url"
)

// HandleMetaHandshake returns the response body for the GET that Meta sends when a callback URL is saved.
func (c *Config) HandleMetaHandshake(query url.Values) (string, error) {
	if c.IsMissingSecret() {
		return "", ErrNoSecret
	}
	actual, expected := sha256.Sum256([]byte(query.Get("hub.verify_token"))), sha256.Sum256([]byte(c.VerifyToken))
	if c.VerifyToken == "" || query.Get("hub.mode") != "subscribe" || subtle.ConstantTimeCompare(actual[:], expected[:]) != 1 {
		return "", ErrVerifyToken
	}
	return query.Get("hub.challenge"), nil
}

// readMeta returns the updates of a notification. A body that cannot be split is one event, identified by its bytes.
func (c *Config) readMeta(r Request) (Event, error) {
	if err := c.verifyHub(r); err != nil {
		return Event{}, err
	}
	switch updates := splitNotification(r.Body); len(updates) {
	case 0:
		return Event{ID: deriveBodyID(r.Body), Type: readMetaType(r.Body)}, nil
	case 1:
		return Event{ID: updates[0].ID, Type: updates[0].Type}, nil
	default:
		// Within a batch, an update that has no identity of its own is a duplicate if the whole batch is.
		batchID := deriveBodyID(r.Body)
		for i := range updates {
			updates[i].ID = cmp.Or(updates[i].ID, fmt.Sprintf("%s.%d", batchID, i))
		}
		return Event{Updates: updates}, nil
	}
}

// readMetaType returns "<object>.<changed field>", or "<object>.mixed" if several fields changed.
func readMetaType(body []byte) string {
	var batch struct {
		Object string `json:"object"`
		Entry  []struct {
			Changes []struct {
				Field string `json:"field"`
			} `json:"changes"`
		} `json:"entry"`
	}
	_ = json.Unmarshal(body, &batch) // malformed JSON has no type
	field := ""
	for _, entry := range batch.Entry {
		for _, change := range entry.Changes {
			if field != "" && field != change.Field {
				return batch.Object + ".mixed"
			}
			field = change.Field
		}
	}
	return batch.Object + "." + field
}
