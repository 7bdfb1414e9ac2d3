package receiver

import (
	"errors"
	"io"
	"time"
)

// A body is buffered before its signature can be verified, so the number of large ones is bounded.
const (
	smallBodyBytes   = 2 << 20
	maxLargeBodies   = 4
	largeBodyTimeout = 5 * time.Second
)

var errTooManyLargeBodies = errors.New("too many large bodies are being received; send this one again")

// meteredBody acquires one of slots before it reads beyond smallBodyBytes.
type meteredBody struct {
	io.ReadCloser
	slots     chan struct{}
	bytesRead int
	hasSlot   bool
}

func (b *meteredBody) Read(buffer []byte) (int, error) {
	if b.bytesRead > smallBodyBytes && !b.hasSlot {
		select {
		case b.slots <- struct{}{}:
			b.hasSlot = true
		case <-time.After(largeBodyTimeout):
			return 0, errTooManyLargeBodies
		}
	}
	n, err := b.ReadCloser.Read(buffer)
	b.bytesRead += n
	return n, err
}

func (b *meteredBody) releaseSlot() {
	if b.hasSlot {
		<-b.slots
	}
}
