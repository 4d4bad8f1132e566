package app

import (
	"context"
	"fmt"
	"html"
	"net/url"
	"path/filepath"

	"github.com/google/renameio/v2"

	"github.com/qedmesh/qedmesh/internal/api"
	"github.com/qedmesh/qedmesh/internal/daemon"
	"github.com/qedmesh/qedmesh/internal/fault"
)

// FindDashboard returns the addresses of the project's running node.
func FindDashboard(ctx context.Context, options daemon.Options) (daemon.Addresses, error) {
	data, err := options.DataDir()
	if err != nil {
		return daemon.Addresses{}, err
	}
	client, running := api.Dial(ctx, data)
	if !running {
		return daemon.Addresses{}, fault.Refusedf("the node is not running; `qedmesh run` starts it, and prints its dashboard's address")
	}
	return daemon.AddressesRoute.Call(ctx, client, api.None{})
}

// WriteRedirectPage writes a private page that redirects to the dashboard, and returns its URL. A browser is
// started on that, because the address has the token, and other users can read a program's arguments.
func WriteRedirectPage(options daemon.Options, address string) (string, error) {
	data, err := options.DataDir()
	if err != nil {
		return "", err
	}
	const page = `<!doctype html><meta http-equiv="refresh" content="0;url=%[1]s"><a href="%[1]s">Open the dashboard</a>`
	path := filepath.Join(data, "dashboard.html")
	return (&url.URL{Scheme: "file", Path: path}).String(), renameio.WriteFile(path, fmt.Appendf(nil, page, html.EscapeString(address)), 0o600)
}
