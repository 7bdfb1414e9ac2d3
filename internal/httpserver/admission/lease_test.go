package admission

import (
	"bytes"
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/surehook/surehook/internal/model/apperr"
	"github.com/surehook/surehook/internal/model/flowcontrol"
	"github.com/surehook/surehook/internal/model/id"
)

func TestChunkedBodyReservesItsLimitOnlyWhenLong(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		// The limit exceeds the whole budget.
		memory, tenant := NewMemoryBudget(8*mebibyte), id.New()
		initialAvailable := memory.budget.Available(tenant, flowcontrol.Foreground, 0)
		readChunked := func(size int) (*MemoryLease, error) {
			request := httptest.NewRequest(http.MethodPost, "/", bytes.NewReader(make([]byte, size)))
			request.ContentLength = -1
			lease := memory.NewLease(tenant, httptest.NewRecorder(), request)
			body, err := lease.ReadBody(BodyLimits{MaxBytes: 9 * mebibyte, TypicalBytes: mebibyte})
			assert.True(t, err != nil || len(body) == size, "read %d of %d bytes", len(body), size)
			return &lease, err
		}
		first, err := readChunked(mebibyte)
		require.NoError(t, err)
		second, err := readChunked(mebibyte)
		require.NoError(t, err)
		rejected, err := readChunked(mebibyte + 1)
		assert.True(t, apperr.Is(err, apperr.Unavailable), "%v", err)
		for _, lease := range []*MemoryLease{first, second, rejected} {
			lease.Release()
		}

		largest, err := readChunked(9 * mebibyte)
		require.NoError(t, err)
		largest.Release()
		assert.Equal(t, initialAvailable, memory.budget.Available(tenant, flowcontrol.Foreground, 0))
	})
}
