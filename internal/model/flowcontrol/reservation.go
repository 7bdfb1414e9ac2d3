package flowcontrol

import "context"

type memoryReserverKey struct{}

// WithMemoryReserver returns a context in which ReserveMemory calls reserve.
func WithMemoryReserver(ctx context.Context, reserve func(bytes int) error) context.Context {
	return context.WithValue(ctx, memoryReserverKey{}, reserve)
}

// ReserveMemory waits until the request of ctx may load this many bytes. Outside a request it returns nil at once.
func ReserveMemory(ctx context.Context, bytes int) error {
	if reserve, found := ctx.Value(memoryReserverKey{}).(func(int) error); found {
		return reserve(bytes)
	}
	return nil
}
