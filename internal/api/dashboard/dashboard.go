// Package dashboard owns the page that shows a node in a browser: its files,
// who may use it, and the history behind its plots. The daemon supplies the
// routes that the page calls.
package dashboard

import (
	"crypto/subtle"
	"embed"
	"io/fs"
	"net/http"
)

//go:embed page
var files embed.FS

// headers let the page load and call only this node, and nothing frame or embed
// it. With no trusted type allowed, the browser refuses to parse any string as
// markup, so a peer's text stays text even if a script here should slip.
var headers = map[string]string{
	"Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
		"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'",
	"Cross-Origin-Opener-Policy":   "same-origin",
	"Cross-Origin-Resource-Policy": "same-origin",
	"X-Content-Type-Options":       "nosniff",
	"Referrer-Policy":              "same-origin",
	"Cache-Control":                "no-store",
}

// Handler serves the page, which holds no data, to anyone, and the routes only
// to the bearer of the token. That goes for reading too: every user of a
// machine can reach its loopback, and a private repository's goals are private.
func Handler(token string, routes http.Handler) http.Handler {
	page, _ := fs.Sub(files, "page") // it fails only on a malformed name
	mux := http.NewServeMux()
	mux.Handle("GET /", http.FileServerFS(page))
	mux.HandleFunc("POST /", func(w http.ResponseWriter, request *http.Request) {
		if subtle.ConstantTimeCompare([]byte(request.Header.Get("Authorization")), []byte("Bearer "+token)) != 1 {
			http.Error(w, "this needs the token in the address that `qedmesh dashboard` prints", http.StatusUnauthorized)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		routes.ServeHTTP(w, request)
	})
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		for name, value := range headers {
			w.Header().Set(name, value)
		}
		mux.ServeHTTP(w, request)
	})
}

// URL is the address to give the owner. The token is in the fragment, which
// browsers send nowhere. A cookie would go to every port of the machine.
func URL(address, token string) string { return "http://" + address + "/#token=" + token }
