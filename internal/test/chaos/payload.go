package chaos

import (
	"bytes"
	"fmt"
	"strconv"
)

const payloadPrefix = `{"n":`

// buildPayload derives the payload from n, so payloads need not be stored for comparison. Any JSON decoding and re-encoding
// would change its bytes. One in 1,000 is large enough for the worker to load it separately.
func (r *run) buildPayload(n int) []byte {
	random := r.newRandom(uint64(n))
	words := random.IntN(40)
	if random.IntN(1000) == 0 {
		words = 2000
	}
	payload := fmt.Appendf(nil, payloadPrefix+`%d, "z":1.0,"a":"<₹&>\u0000","z":9007199254740993,"fill":"`, n)
	for range words {
		payload = strconv.AppendUint(payload, random.Uint64(), 36)
	}
	return append(payload, `" }`...)
}

// parsePayload returns the sequence number, and whether payload equals buildPayload's result for it.
func (r *run) parsePayload(payload []byte) (int, bool) {
	digits, _, _ := bytes.Cut(bytes.TrimPrefix(payload, []byte(payloadPrefix)), []byte(","))
	n, err := strconv.Atoi(string(digits))
	return n, err == nil && n >= 0 && n < r.Messages && bytes.Equal(payload, r.buildPayload(n))
}
