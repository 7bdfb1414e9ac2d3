package keyring

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/require"
)

func FuzzKeyText(f *testing.F) {
	f.Add([]byte("AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA=\n"))
	f.Fuzz(func(t *testing.T, text []byte) {
		var key, parsed Key
		if key.UnmarshalText(text) == nil {
			require.NoError(t, parsed.UnmarshalText([]byte(key.Reveal())))
			require.Equal(t, key, parsed)
		}
	})
}

func FuzzDecryptRejectsCorruptedCiphertext(f *testing.F) {
	ring, err := New(Key{1})
	require.NoError(f, err)
	f.Add([]byte("a secret"), []byte("owner"), uint(9))
	f.Fuzz(func(t *testing.T, plaintext, owner []byte, index uint) {
		ciphertext := ring.Encrypt(plaintext, owner)
		decrypted, err := ring.Decrypt(ciphertext, owner)
		require.NoError(t, err)
		require.True(t, bytes.Equal(plaintext, decrypted))

		index %= uint(len(ciphertext))
		flipped := bytes.Clone(ciphertext)
		flipped[index] ^= 1
		for _, corrupted := range [][]byte{plaintext, ciphertext[:index], flipped} {
			_, err := ring.Decrypt(corrupted, owner)
			require.Error(t, err)
		}
	})
}
