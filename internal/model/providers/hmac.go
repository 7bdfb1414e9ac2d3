package providers

import (
	"cmp"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"hash"
	"strconv"
	"strings"
)

// Algorithm is the hash inside an HMAC.
type Algorithm string

// The algorithms.
const (
	SHA256 Algorithm = "sha256"
	SHA512 Algorithm = "sha512"
	SHA1   Algorithm = "sha1"
)

func (a Algorithm) newHash() hash.Hash {
	switch a {
	case SHA512:
		return sha512.New()
	case SHA1:
		return sha1.New()
	default:
		return sha256.New()
	}
}

// Encoding is how a signature is written.
type Encoding string

// The encodings.
const (
	Hex    Encoding = "hex"
	Base64 Encoding = "base64"
)

// The placeholders of Options.SignedContent.
const (
	bodyPlaceholder      = "{body}"
	timestampPlaceholder = "{timestamp}"
	idPlaceholder        = "{id}"
)

func (c *Config) readHMAC(r Request) (Event, error) {
	timestamp := r.Header.Get(c.TimestampHeader)
	expand := strings.NewReplacer(timestampPlaceholder, timestamp, idPlaceholder, r.Header.Get(c.IDHeader)).Replace
	before, after, _ := strings.Cut(c.SignedContent, bodyPlaceholder)
	signatures := parseSignatures(r.Header.Get(c.SignatureHeader), c.SignaturePrefix, c.Encoding)
	err := c.verifyMAC(r.Time, c.Algorithm.newHash, signatures, []byte(expand(before)), r.Body, []byte(expand(after)))
	if err == nil && c.TimestampHeader != "" {
		err = c.checkTimestamp(timestamp, r.Time)
	}
	if err != nil {
		return Event{}, err
	}
	return c.readIdentity(r), nil
}

// readIdentity reads the event's id and type from the configured headers or pointers. If any part of the id is missing, the id is
// empty, because different events could share a partial one.
func (c *Config) readIdentity(r Request) Event {
	event := Event{ID: r.Header.Get(c.IDHeader), Type: c.readEventType(r)}
	for _, pointer := range c.IDPointers {
		part := readPointer(r.Body, pointer)
		if part == "" {
			return Event{Type: event.Type}
		}
		if len(c.IDPointers) > 1 {
			part = strconv.Quote(part)
		}
		event.ID += part
	}
	return event
}

func (c *Config) readEventType(r Request) string {
	if c.TypeHeader != "" {
		return r.Header.Get(c.TypeHeader)
	}
	return readPointer(r.Body, cmp.Or(c.TypePointer, "/type"))
}
