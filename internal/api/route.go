// Package api owns the ways in to the process that holds a data directory: the
// control socket for commands, and the ports of the dashboard and the metrics.
package api

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	"github.com/qedmesh/qedmesh/internal/fault"
)

// version is the API's version. It is in every path, so that a command and a node that disagree say so.
const version = "v1"

const maxRequestBytes = 1 << 20

// Route names one call, and ties its two ends to the same types.
type Route[Request, Reply any] string

// None is the request or reply of a call that has none.
type None struct{}

// ErrStopped is the error for a call that the node's end has cut short.
var ErrStopped = errors.New("the node has stopped answering; try again")

// failure is an error on its way to the command, with its exit status.
type failure struct {
	Message string       `json:"error"`
	Status  fault.Status `json:"status"`
	Stopped bool         `json:"stopped,omitempty"` // it is ErrStopped
}

func (r Route[Request, Reply]) path() string { return "/" + version + "/" + string(r) }

// Serve answers the route on mux.
func (r Route[Request, Reply]) Serve(mux *http.ServeMux, answer func(context.Context, Request) (Reply, error)) {
	mux.HandleFunc("POST "+r.path(), func(w http.ResponseWriter, incoming *http.Request) {
		var request Request
		var reply Reply
		err := json.NewDecoder(http.MaxBytesReader(w, incoming.Body, maxRequestBytes)).Decode(&request)
		if err == nil {
			ctx, stop := sendProgress(w, incoming)
			reply, err = answer(ctx, request)
			stop()
		}
		if err != nil {
			Fail(w, err)
			return
		}
		_ = json.NewEncoder(w).Encode(reply) // this fails only if the command has gone
	})
}

// Fail answers a call with an error, which keeps its exit status.
func Fail(w http.ResponseWriter, err error) {
	w.WriteHeader(http.StatusUnprocessableEntity)
	_ = json.NewEncoder(w).Encode(failure{err.Error(), fault.StatusOf(err), errors.Is(err, ErrStopped)})
}

// Call asks the route of the node behind client.
func (r Route[Request, Reply]) Call(ctx context.Context, client *Client, request Request) (reply Reply, err error) {
	ctx, stop := client.watch(ctx)
	defer stop()
	reply, err = r.call(ctx, client, request)
	if cause := context.Cause(ctx); err != nil && errors.Is(cause, ErrSilent) {
		return reply, cause
	}
	return reply, err
}

func (r Route[Request, Reply]) call(ctx context.Context, client *Client, request Request) (reply Reply, err error) {
	body, err := json.Marshal(request)
	if err != nil {
		return reply, err
	}
	outgoing, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://node"+r.path(), bytes.NewReader(body))
	if err != nil {
		return reply, err
	}
	response, err := client.transport.RoundTrip(askForProgress(outgoing))
	if err != nil {
		return reply, fmt.Errorf("%w: %w", ErrStopped, err)
	}
	defer response.Body.Close()
	switch response.StatusCode {
	case http.StatusOK:
		return reply, json.NewDecoder(response.Body).Decode(&reply)
	case http.StatusUnprocessableEntity:
		var failed failure
		if err := json.NewDecoder(response.Body).Decode(&failed); err != nil {
			return reply, err
		}
		if failed.Stopped {
			return reply, ErrStopped
		}
		return reply, fault.WithStatus(failed.Status, errors.New(failed.Message))
	}
	return reply, fault.Usagef("the running node does not know %q; restart it with this version of qedmesh", string(r))
}
