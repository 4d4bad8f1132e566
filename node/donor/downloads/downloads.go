// Package downloads owns the count of what other programs download for a node.
// The counter travels in the context of the work that the caps allow.
package downloads

import (
	"context"
	"sync/atomic"
)

// Counter counts bytes, also those that are written to it.
type Counter struct{ atomic.Uint64 }

func (c *Counter) Write(data []byte) (int, error) {
	c.Add(uint64(len(data)))
	return len(data), nil
}

type key struct{}

// CountedIn returns a context whose downloads add to counter, or with nil to none.
func CountedIn(ctx context.Context, counter *Counter) context.Context {
	return context.WithValue(ctx, key{}, counter)
}

// CounterOf returns the context's counter, or nil.
func CounterOf(ctx context.Context) *Counter {
	counter, _ := ctx.Value(key{}).(*Counter)
	return counter
}
