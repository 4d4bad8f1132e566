package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/qedmesh/qedmesh/bench/must"
)

// timeDashboard reports the slowest view. It asks for each once, since the node keeps some for the next time.
func (u user) timeDashboard(ctx context.Context, what, goal string) {
	addresses, _ := ask[struct{ URL string }](ctx, u, "dashboard")
	origin, token, _ := strings.Cut(addresses.URL, "/#token=")
	views := map[string]string{
		"overview": "{}", "goals": `{"search": "nat"}`, "goal": fmt.Sprintf("%q", goal), "graph": "0", "leases": "{}", "credit": "{}",
		"peers": "{}", "caps": "{}", "history": `"hour"`,
	}
	var slowest string
	var longest time.Duration
	for view, query := range views {
		if took := timed(func() { post(ctx, origin+"/v1/"+view, token, query) }); took > longest {
			slowest, longest = view, took
		}
	}
	u.add(within(fmt.Sprintf("The slowest dashboard view (%s) at %s", slowest, what), longest, queryLimit))
}

func post(ctx context.Context, url, token, body string) {
	request := must.Get(http.NewRequestWithContext(ctx, http.MethodPost, url, strings.NewReader(body)))
	request.Header.Set("Authorization", "Bearer "+token)
	response := must.Get(http.DefaultClient.Do(request))
	defer response.Body.Close()
	if answer := must.Get(io.ReadAll(response.Body)); response.StatusCode != http.StatusOK {
		must.Failf("%s: %s: %s", url, response.Status, answer)
	}
}
