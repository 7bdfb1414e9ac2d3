package counters

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/model/id"
)

func FuzzDeltaBatchRoundTrip(f *testing.F) {
	var seed DeltaBatch
	seed.AddMessage(id.New(), id.New())
	seed.ChangeStatus(id.New(), id.New(), id.New(), model.StatusPending, model.StatusSucceeded)
	f.Add(seed.encode())
	f.Add(seed.encode()[:40])
	f.Fuzz(func(t *testing.T, stored []byte) {
		var deltas, decoded DeltaBatch
		if deltas.addEncoded(stored) == nil {
			require.NoError(t, decoded.addEncoded(deltas.encode()))
			require.Equal(t, deltas, decoded)
		}
	})
}
