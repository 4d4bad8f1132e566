package dashboard

import (
	"io"
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/internal/api"
)

func TestOnlyTheOwnersPageGetsAnAnswer(t *testing.T) {
	const secret, bearer = "a private goal", "Bearer right"
	routes := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, secret) })
	address, stop, err := api.ListenOnPort(t.Context(), "127.0.0.1:0", Handler("right", routes))
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, stop()) })

	for name, c := range map[string]struct {
		method, path, host, origin, authorization string
		status                                    int
	}{
		"the page":             {"GET", "/", address, "", "", http.StatusOK},
		"a call":               {"POST", "/v1/goals", address, "http://" + address, bearer, http.StatusOK},
		"through a tunnel":     {"POST", "/v1/goals", "localhost:8000", "http://localhost:8000", bearer, http.StatusOK},
		"through an IPv6 one":  {"POST", "/v1/goals", "[::1]:8000", "", bearer, http.StatusOK},
		"no token":             {"POST", "/v1/goals", address, "", "", http.StatusUnauthorized},
		"an empty token":       {"POST", "/v1/goals", address, "", "Bearer ", http.StatusUnauthorized},
		"a wrong token":        {"POST", "/v1/goals", address, "", bearer + "ish", http.StatusUnauthorized},
		"a token in the query": {"POST", "/v1/goals?token=right", address, "", "", http.StatusUnauthorized},
		"a route by GET":       {"GET", "/v1/goals", address, "", "", http.StatusNotFound},
		"another site":         {"POST", "/v1/goals", address, "https://example.invalid", bearer, http.StatusForbidden},
		"another local port":   {"POST", "/v1/goals", address, "http://127.0.0.1:1", bearer, http.StatusForbidden},
		"a sandboxed frame":    {"POST", "/v1/goals", address, "null", bearer, http.StatusForbidden},
		"a preflight":          {"OPTIONS", "/v1/goals", address, "https://example.invalid", "", http.StatusForbidden},
		"a rebound name":       {"POST", "/v1/goals", "example.invalid", "http://example.invalid", bearer, http.StatusForbidden},
		"a name like ours":     {"GET", "/", "127.0.0.1.example.invalid", "", "", http.StatusForbidden},
	} {
		t.Run(name, func(t *testing.T) {
			request, err := http.NewRequestWithContext(t.Context(), c.method, "http://"+address+c.path, nil)
			require.NoError(t, err)
			request.Host, request.Header = c.host, http.Header{"Origin": {c.origin}, "Authorization": {c.authorization}}
			response, err := http.DefaultClient.Do(request)
			require.NoError(t, err)
			defer response.Body.Close()
			body, err := io.ReadAll(response.Body)
			require.NoError(t, err)

			require.Equal(t, c.status, response.StatusCode, "%s", body)
			require.Equal(t, c.status == http.StatusOK && c.method == http.MethodPost, string(body) == secret)
			require.Empty(t, response.Header.Get("Access-Control-Allow-Origin"))
			if c.status == http.StatusOK {
				require.Contains(t, response.Header.Get("Content-Security-Policy"), "default-src 'none'")
			}
		})
	}
}
