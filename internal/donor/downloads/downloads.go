// Package downloads owns the count of what other programs download for a node.
// The counter travels in the context of the work that the caps allow.
package downloads

import (
	"context"
	"sync/atomic"

	"github.com/qedmesh/qedmesh/internal/donor/sensor"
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

// Into runs a program's download, and counts by how much it makes a folder grow.
func Into(ctx context.Context, folder string, download func(context.Context) error) error {
	stop := Watch(ctx, func() uint64 {
		used, _ := sensor.DiskUse(folder) // what cannot be measured is not counted
		return used
	})
	defer stop()
	return download(ctx)
}
