package api

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"time"
)

const (
	// The socket stands alone in a folder that only its user may enter.
	socketFolder = "control"
	socketName   = "socket"
	// maxSocketPath is what every system's sockaddr_un can hold.
	maxSocketPath = 100
)

// Client calls routes.
type Client struct {
	transport http.RoundTripper
	data      string // the data directory, if the node is another process
}

// ErrSilent is the error for a node whose process is there, and does nothing.
var ErrSilent = errors.New("does not answer")

// Dial returns a client of the node that serves the data directory, and false
// if none does.
func Dial(ctx context.Context, data string) (*Client, bool) {
	folder := filepath.Join(data, socketFolder)
	if target, err := os.Readlink(folder); err == nil {
		folder = target
	}
	dial := func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", filepath.Join(folder, socketName))
	}
	probe, err := dial(ctx, "", "")
	if err != nil {
		return nil, false
	}
	_ = probe.Close()
	return &Client{&http.Transport{DialContext: dial, DisableKeepAlives: true}, data}, true
}

// LeftOpen reports whether a node has listened in the data directory and never
// stopped. To one who holds the directory, that means that the node crashed.
func LeftOpen(data string) bool {
	_, err := os.Lstat(filepath.Join(data, socketFolder))
	return err == nil
}

// Direct returns a client of routes that this process serves.
func Direct(routes http.Handler) *Client { return &Client{transport: direct{routes}} }

type direct struct{ routes http.Handler }

func (d direct) RoundTrip(request *http.Request) (*http.Response, error) {
	response := httptest.NewRecorder()
	d.routes.ServeHTTP(response, request)
	return response.Result(), nil
}

// Listen serves routes on the data directory's socket until stop is called.
// The caller must hold the directory.
func Listen(ctx context.Context, data string, routes http.Handler) (stop func() error, err error) {
	folder, err := makeSocketFolder(data)
	if err != nil {
		return nil, fmt.Errorf("make the control socket: %w", err)
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "unix", filepath.Join(folder, socketName))
	if err != nil {
		return nil, fmt.Errorf("make the control socket: %w", err)
	}
	server := &http.Server{Handler: routes, ReadHeaderTimeout: time.Minute}
	go func() { _ = server.Serve(listener) }() // it ends only when closed
	return func() error { return errors.Join(server.Close(), removeSocketFolder(data)) }, nil
}

// makeSocketFolder makes the folder in the data directory or, if that path is
// too long for a socket, elsewhere behind a link.
func makeSocketFolder(data string) (string, error) {
	if err := removeSocketFolder(data); err != nil {
		return "", err
	}
	folder := filepath.Join(data, socketFolder)
	if len(filepath.Join(folder, socketName)) <= maxSocketPath {
		return folder, os.Mkdir(folder, 0o700)
	}
	elsewhere, err := os.MkdirTemp("/tmp", "qedmesh-")
	if err != nil {
		return "", err
	}
	return elsewhere, os.Symlink(elsewhere, folder)
}

// removeSocketFolder removes the socket and its folder. It removes only what Listen makes, and never a tree.
func removeSocketFolder(data string) error {
	folder := filepath.Join(data, socketFolder)
	made := []string{filepath.Join(folder, socketName), folder}
	if target, err := os.Readlink(folder); err == nil {
		made = append(made, target)
	}
	for _, path := range made {
		if err := os.Remove(path); err != nil && !errors.Is(err, os.ErrNotExist) {
			return err
		}
	}
	return nil
}
