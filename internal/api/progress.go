package api

import (
	"context"
	"net/http"
	"net/http/httptrace"
	"net/textproto"
	"net/url"
	"sync"

	"github.com/qedmesh/qedmesh/verify/progress"
)

// progressHeader asks for lines of progress in a request, and carries one in an informational response.
const progressHeader = "Qedmesh-Progress"

// WithProgress returns a context whose calls tell listen what the node is doing for them.
func WithProgress(ctx context.Context, listen func(line string)) context.Context {
	return progress.WithListener(ctx, listen)
}

// Progress tells the caller of a route what is being done for it, if it has asked.
func Progress(ctx context.Context, line string) { progress.Say(ctx, line) }

// askForProgress has the lines that the node sends passed to the listener of the request's context.
func askForProgress(request *http.Request) *http.Request {
	listen := progress.Listener(request.Context())
	if listen == nil {
		return request
	}
	request.Header.Set(progressHeader, "yes")
	return request.WithContext(httptrace.WithClientTrace(request.Context(), &httptrace.ClientTrace{
		Got1xxResponse: func(_ int, header textproto.MIMEHeader) error {
			line, err := url.QueryUnescape(header.Get(progressHeader))
			listen(line)
			return err
		},
	}))
}

// sendProgress returns the context in which to answer a request. Its lines are sent until stop is called.
func sendProgress(w http.ResponseWriter, request *http.Request) (_ context.Context, stop func()) {
	ctx := request.Context()
	if request.Header.Get(progressHeader) == "" || progress.Listener(ctx) != nil { // the second, if the caller is in this process
		return ctx, func() {}
	}
	var mu sync.Mutex
	var stopped bool
	send := func(line string) {
		mu.Lock()
		defer mu.Unlock()
		if !stopped {
			w.Header().Set(progressHeader, url.QueryEscape(line))
			w.WriteHeader(http.StatusProcessing)
			w.Header().Del(progressHeader)
		}
	}
	return progress.WithListener(ctx, send), func() {
		mu.Lock()
		defer mu.Unlock()
		stopped = true
	}
}
