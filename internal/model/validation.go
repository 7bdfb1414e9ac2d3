package model

import (
	"errors"
	"fmt"
	"net/mail"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/surehook/surehook/internal/model/id"
)

// The limits on values that several resources share.
const (
	MaxNameLength    = 256
	MaxChannelLength = 128
	MaxChannels      = 10
	MaxTags          = 5
	maxMetadataBytes = 4096
	MaxThrottleRate  = 65535
	MaxConcurrency   = 1000
	maxContactEmails = 10
	maxEmailBytes    = 254
)

// The Check functions return nil, or an error whose text follows the field's name.

// CheckName checks the name of an event type, or another name that may appear in a URL path.
func CheckName(name string) error {
	if strings.Trim(name, ".") == "" && name != "" {
		return errors.New("must not be dots alone")
	}
	return checkToken(name, MaxNameLength, "_.-")
}

// CheckUID checks a uid or an eventId, which must not be confusable with an id with this prefix. Empty means none.
func CheckUID(uid string, prefix id.Prefix) error {
	if uid == "" {
		return nil
	}
	if strings.HasPrefix(uid, string(prefix)) {
		return fmt.Errorf("must not start with %s", prefix)
	}
	return CheckName(uid)
}

// CheckItems checks the length of a list, and each item.
func CheckItems[T any](items []T, maxCount int, check func(T) error) error {
	if len(items) > maxCount {
		return fmt.Errorf("must have at most %d items", maxCount)
	}
	for i, item := range items {
		if err := check(item); err != nil {
			return fmt.Errorf("item %d %w", i, err)
		}
	}
	return nil
}

// CheckLabels checks channels or tags. Nil means none.
func CheckLabels(labels []string, maxCount int) error {
	return CheckItems(labels, maxCount, func(label string) error { return checkToken(label, MaxChannelLength, "_.:+-") })
}

// CheckChannels checks a list of channels. An empty one is rejected, because it could mean all or none.
func CheckChannels(channels []string) error {
	if channels != nil && len(channels) == 0 {
		return errors.New("must not be empty; leave it out for no channels")
	}
	return CheckLabels(channels, MaxChannels)
}

func checkToken(token string, maxLength int, punctuation string) error {
	if token == "" || len(token) > maxLength {
		return fmt.Errorf("must be 1 to %d characters long", maxLength)
	}
	for _, r := range token {
		alphanumeric := 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
		if !alphanumeric && !strings.ContainsRune(punctuation, r) {
			return fmt.Errorf("may hold only ASCII letters, digits and %q, not %q", punctuation, r)
		}
	}
	return nil
}

// CheckText checks free text, whose length counts in characters.
func CheckText(text string, minLength, maxLength int) error {
	if !utf8.ValidString(text) || strings.ContainsRune(text, 0) {
		return errors.New("must be UTF-8 text without NUL characters")
	}
	if minLength > 0 && strings.TrimSpace(text) == "" {
		return errors.New("is required")
	}
	if length := utf8.RuneCountInString(text); length < minLength || length > maxLength {
		return fmt.Errorf("must be %d to %d characters long", minLength, maxLength)
	}
	return nil
}

func CheckRange[N ~int | ~int64](value, minimum, maximum N) error {
	if value < minimum || value > maximum {
		return fmt.Errorf("must be from %v to %v", minimum, maximum)
	}
	return nil
}

// CheckChoice checks a value that must be one of a few.
func CheckChoice[T ~string](value T, choices ...T) error {
	if !slices.Contains(choices, value) {
		return fmt.Errorf("must be one of %q", choices)
	}
	return nil
}

// CheckStatusClass checks a status code rounded down to a multiple of 100. Nil means any.
func CheckStatusClass(class *int) error {
	if class != nil && (*class < 0 || *class > 500 || *class%100 != 0) {
		return errors.New("must be 100, 200, 300, 400 or 500, or 0 for no reply")
	}
	return nil
}

// CheckLimit checks an optional limit, where zero means unlimited.
func CheckLimit(limit, maximum int) error {
	if limit == 0 {
		return nil
	}
	return CheckRange(limit, 1, maximum)
}

func CheckEmails(addresses []string) error {
	return CheckItems(addresses, maxContactEmails, func(address string) error {
		if parsed, err := mail.ParseAddress(address); err != nil || parsed.Address != address || len(address) > maxEmailBytes {
			return errors.New("must be a plain address such as ops@example.com")
		}
		return nil
	})
}

// Metadata is a caller's key-value data on a resource.
type Metadata map[string]string

// Check checks the size and text of metadata.
func (m Metadata) Check() error {
	size := 0
	for key, value := range m {
		size += len(key) + len(value)
		if size > maxMetadataBytes {
			return fmt.Errorf("must hold at most %d bytes of keys and values", maxMetadataBytes)
		}
		if err := CheckText(key+value, 0, maxMetadataBytes); err != nil {
			return err
		}
	}
	return nil
}
