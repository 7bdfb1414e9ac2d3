package keyring_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/store/keyring"
)

func TestDecryptRequiresKeyAndOwner(t *testing.T) {
	old, current := keyring.NewKey(), keyring.NewKey()
	before, err := keyring.New(old)
	require.NoError(t, err)
	during, err := keyring.New(current, old)
	require.NoError(t, err)

	ciphertext := before.Encrypt([]byte("a secret"), []byte("row 1"))
	assert.NotContains(t, string(ciphertext), "a secret")

	decrypted, err := during.Decrypt(ciphertext, []byte("row 1"))
	require.NoError(t, err)
	assert.Equal(t, "a secret", string(decrypted))

	_, err = during.Decrypt(ciphertext, []byte("row 2"))
	require.Error(t, err)
	_, err = during.Decrypt(ciphertext[:3], []byte("row 1"))
	require.Error(t, err)
	_, err = before.Decrypt(during.Encrypt([]byte("newer"), nil), nil)
	require.ErrorContains(t, err, "was not given")
}

func TestKeyText(t *testing.T) {
	key := keyring.NewKey()
	for _, text := range []string{key.Reveal(), key.Reveal() + "\r\n", strings.TrimRight(key.Reveal(), "=")} {
		var read keyring.Key
		require.NoError(t, read.UnmarshalText([]byte(text)))
		assert.Equal(t, key, read)
	}
	for _, text := range []string{"", "c2hvcnQ=", "not base64!"} {
		require.ErrorContains(t, new(keyring.Key).UnmarshalText([]byte(text)), "32 bytes")
	}
}
