package progress

import "context"

type listenerKey struct{}

// WithListener returns a context whose work tells listen what it is doing. Calls of listen may overlap.
func WithListener(ctx context.Context, listen func(line string)) context.Context {
	return context.WithValue(ctx, listenerKey{}, listen)
}

// Listener returns the context's listener, or nil.
func Listener(ctx context.Context) func(string) {
	listen, _ := ctx.Value(listenerKey{}).(func(string))
	return listen
}

// Say passes a line to the context's listener, if it has one.
func Say(ctx context.Context, line string) {
	if listen := Listener(ctx); listen != nil {
		listen(line)
	}
}
