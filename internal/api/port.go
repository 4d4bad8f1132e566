package api

import (
	"context"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"golang.org/x/net/netutil"
)

const (
	// Any user of the machine can connect, and must not be able to use up the node's files.
	maxConnections = 128
	slowestRequest = 10 * time.Second
	longestIdle    = time.Minute
)

// ListenOnPort serves handler at a TCP address until stop is called, and
// returns the address that it got. On loopback it answers only requests that
// were meant for this machine.
func ListenOnPort(ctx context.Context, address string, handler http.Handler) (bound string, stop func() error, err error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return "", nil, err
	}
	bound = listener.Addr().String()
	if IsLoopback(bound) {
		handler = refuseOutsiders(handler)
	}
	server := &http.Server{Handler: handler, ReadTimeout: slowestRequest, IdleTimeout: longestIdle, MaxHeaderBytes: 64 << 10}
	go func() { _ = server.Serve(netutil.LimitListener(listener, maxConnections)) }() // it ends only when closed
	return bound, server.Close, nil
}

// IsLoopback reports whether a host, with or without a port, can only be this machine.
func IsLoopback(host string) bool {
	name := (&url.URL{Host: host}).Hostname()
	address, err := netip.ParseAddr(name)
	return strings.EqualFold(name, "localhost") || err == nil && address.IsLoopback()
}

// refuseOutsiders keeps web sites from using the owner's browser to reach us,
// whether directly or under a name of theirs that they point at loopback. The
// port may differ from ours, as it does through an SSH tunnel.
func refuseOutsiders(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		switch origin := request.Header.Get("Origin"); {
		case !IsLoopback(request.Host):
			http.Error(w, "qedmesh answers only to 127.0.0.1 and localhost", http.StatusForbidden)
		case origin != "" && origin != "http://"+request.Host:
			http.Error(w, "qedmesh does not answer other sites", http.StatusForbidden)
		default:
			next.ServeHTTP(w, request)
		}
	})
}
