package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"
)

// timeDashboard reports the slowest view. It asks for each once, since the node keeps some for the next time.
func (u user) timeDashboard(ctx context.Context, what, goal string) error {
	addresses, _, err := ask[struct{ URL string }](ctx, u, "dashboard")
	if err != nil {
		return err
	}
	origin, token, _ := strings.Cut(addresses.URL, "/#token=")
	views := map[string]string{
		"overview": "{}", "goals": `{"search": "nat"}`, "goal": fmt.Sprintf("%q", goal), "graph": "0", "leases": "{}", "credit": "{}",
		"peers": "{}", "caps": "{}", "history": `"hour"`,
	}
	var slowest string
	var longest time.Duration
	for view, query := range views {
		took, err := timed(func() error { return post(ctx, origin+"/v1/"+view, token, query) })
		if err != nil {
			return err
		}
		if took > longest {
			slowest, longest = view, took
		}
	}
	u.add(within(fmt.Sprintf("The slowest dashboard view (%s) at %s", slowest, what), longest, queryLimit))
	return nil
}

func post(ctx context.Context, url, token, body string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, strings.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s: %s: %s", url, response.Status, answer)
	}
	return err
}
