// Package keyring encrypts what Surehook stores, under the operator's secret keys.
package keyring

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Key is one of the operator's secret keys.
type Key [32]byte

// NewKey returns a random key.
func NewKey() Key {
	var key Key
	_, _ = rand.Read(key[:]) // documented never to fail
	return key
}

// UnmarshalText parses a base64 key, with or without padding.
func (k *Key) UnmarshalText(text []byte) error {
	raw, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(strings.TrimSpace(string(text)), "="))
	if err != nil || len(raw) != len(k) {
		return errors.New("must be base64 of 32 bytes; `openssl rand -base64 32` makes one")
	}
	*k = Key(raw)
	return nil
}

// Reveal returns the text that UnmarshalText reads.
func (k *Key) Reveal() string { return base64.StdEncoding.EncodeToString(k[:]) }

// KeyID is the prefix of every ciphertext. It identifies the key without revealing it.
type KeyID [8]byte

func (k *Key) ID() KeyID {
	sum := sha256.Sum256(append([]byte("surehook key id"), k[:]...))
	return KeyID(sum[:len(KeyID{})])
}

// Keyring encrypts with its primary key and decrypts with any of its keys.
type Keyring struct {
	primary KeyID
	ciphers map[KeyID]cipher.AEAD
}

// New returns a keyring. The other keys are those of a rotation in progress.
func New(primary Key, others ...Key) (*Keyring, error) {
	ring := &Keyring{primary: primary.ID(), ciphers: map[KeyID]cipher.AEAD{}}
	for _, key := range append([]Key{primary}, others...) {
		block, err := aes.NewCipher(key[:])
		if err != nil {
			return nil, err
		}
		ring.ciphers[key.ID()], err = cipher.NewGCMWithRandomNonce(block)
		if err != nil {
			return nil, err
		}
	}
	return ring, nil
}

// Primary returns the id of the key that Encrypt uses.
func (r *Keyring) Primary() KeyID { return r.primary }

// HasKey reports whether Decrypt has the key with this id.
func (r *Keyring) HasKey(key KeyID) bool { return r.ciphers[key] != nil }

// Encrypt encrypts plaintext with owner, usually a row's id, as associated data. A ciphertext that is copied to another row fails
// to decrypt.
func (r *Keyring) Encrypt(plaintext, owner []byte) []byte {
	return r.ciphers[r.primary].Seal(slices.Clone(r.primary[:]), nil, plaintext, owner)
}

// Decrypt is the inverse of Encrypt.
func (r *Keyring) Decrypt(ciphertext, owner []byte) ([]byte, error) {
	if len(ciphertext) < len(KeyID{}) {
		return nil, fmt.Errorf("the ciphertext is truncated to %d bytes", len(ciphertext))
	}
	key := KeyID(ciphertext)
	if !r.HasKey(key) {
		return nil, fmt.Errorf("encrypted with secret key %x, which this process was not given", key)
	}
	return r.ciphers[key].Open(nil, nil, ciphertext[len(key):], owner)
}
