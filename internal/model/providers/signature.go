package providers

import (
	"cmp"
	"crypto/hmac"
	"encoding/base64"
	"encoding/hex"
	"hash"
	"strconv"
	"strings"
	"time"
)

// defaultToleranceSeconds is what Stripe's and Standard Webhooks' libraries allow.
const defaultToleranceSeconds = 300

// verifyMAC returns nil if any of signatures is the HMAC of parts under any valid secret.
func (c *Config) verifyMAC(now time.Time, algorithm func() hash.Hash, signatures [][]byte, parts ...[]byte) error {
	if len(signatures) == 0 {
		return ErrUnsigned
	}
	for _, secret := range ListValidSecrets(c.Secret, c.OldSecrets, now) {
		mac := hmac.New(algorithm, []byte(secret))
		for _, part := range parts {
			mac.Write(part)
		}
		sum := mac.Sum(nil)
		for _, signature := range signatures {
			if hmac.Equal(sum, signature) {
				return nil
			}
		}
	}
	return ErrSignature
}

// parseSignatures decodes the items of a header that start with the prefix. Commas and spaces separate them,
// unless the prefix holds one.
func parseSignatures(header, prefix string, encoding Encoding) (decoded [][]byte) {
	isSeparator := func(r rune) bool { return (r == ',' || r == ' ') && !strings.ContainsRune(prefix, r) }
	for item := range strings.FieldsFuncSeq(header, isSeparator) {
		if text, found := strings.CutPrefix(item, prefix); found {
			if signature, err := encoding.decode(text); err == nil && len(signature) > 0 {
				decoded = append(decoded, signature)
			}
		}
	}
	return decoded
}

func (e Encoding) decode(text string) ([]byte, error) {
	if e == Base64 {
		return base64.RawStdEncoding.DecodeString(strings.TrimRight(text, "="))
	}
	return hex.DecodeString(text)
}

// checkTimestamp checks a signed timestamp, in Unix seconds, against the tolerance.
func (c *Config) checkTimestamp(text string, now time.Time) error {
	seconds, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		return ErrUnsigned
	}
	tolerance := int64(cmp.Or(c.ToleranceSeconds, defaultToleranceSeconds))
	if seconds < now.Unix()-tolerance || seconds > now.Unix()+tolerance {
		return ErrTimestamp
	}
	return nil
}
