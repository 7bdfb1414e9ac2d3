package id

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func FuzzEachIDHasOneText(f *testing.F) {
	f.Add(Message.Format(New()))
	f.Add(Message.Format(Max))
	f.Add("msg_000000000000000000000000\n\n")
	f.Fuzz(func(t *testing.T, text string) {
		if parsed, ok := Message.Parse(text); ok {
			require.Equal(t, text, Message.Format(parsed))
		}
		var result ID
		copy(result[:], text)
		parsed, ok := Message.Parse(Message.Format(result))
		require.True(t, ok)
		require.Equal(t, result, parsed)
	})
}
