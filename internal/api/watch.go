package api

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"time"
)

const (
	pingInterval = time.Second
	pingTimeout  = 3 * time.Second
)

// watch returns a context that ends if the node's process stops answering. A call may
// rightly take minutes, so its own silence says nothing; but a live process answers a ping at once.
func (c *Client) watch(ctx context.Context) (_ context.Context, stop func()) {
	if c.data == "" {
		return ctx, func() {}
	}
	ctx, cancel := context.WithCancelCause(ctx)
	go func() {
		for {
			select {
			case <-ctx.Done():
				return
			case <-time.After(pingInterval):
			}
			if c.ignoresPing(ctx) {
				cancel(fmt.Errorf("the node on %s %w; if it is suspended, as by Ctrl-Z, resume it with `fg` or `kill -CONT`, or else end it", c.data, ErrSilent))
			}
		}
	}()
	return ctx, func() { cancel(nil) }
}

// ignoresPing reports whether the node fails to answer "OPTIONS *" in time. Go's HTTP server answers that by itself in every
// version of qedmesh.
func (c *Client) ignoresPing(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, pingTimeout)
	defer cancel()
	ping := &http.Request{Method: http.MethodOptions, URL: &url.URL{Scheme: "http", Host: "node", Opaque: "*"}, Header: http.Header{}}
	response, err := c.transport.RoundTrip(ping.WithContext(ctx))
	if err == nil {
		_ = response.Body.Close()
	}
	return err != nil && ctx.Err() != nil
}
