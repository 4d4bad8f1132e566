package model

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"time"

	openai "github.com/sashabaranov/go-openai"
)

// maxResponse bounds what is read from a server.
const maxResponse = 8 << 20

var errRedirected = errors.New("the server redirects there, which is not followed; if you trust that address, write it in url=")

// wire carries requests to one server. It follows no redirect and uses no proxy
// but the user's, so that a key goes nowhere else.
type wire struct{ client *http.Client }

func newWire(proxy *url.URL) wire {
	// Servers close idle connections after five seconds, and a call that meets such a close has an unknown outcome.
	const idle = 2 * time.Second
	return wire{&http.Client{
		Transport:     &http.Transport{Proxy: http.ProxyURL(proxy), ForceAttemptHTTP2: true, IdleConnTimeout: idle},
		CheckRedirect: func(*http.Request, []*http.Request) error { return errRedirected },
	}}
}

// reasoning is the name that vLLM and others give a field which our client knows by its older one.
var reasoning = regexp.MustCompile(`"reasoning"\s*:\s*"`)

// Do bounds the response, and gives its real status to an error that a gateway sent under 200.
func (w wire) Do(request *http.Request) (*http.Response, error) {
	response, err := w.client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(http.MaxBytesReader(nil, response.Body, maxResponse))
	if err != nil {
		return nil, err
	}
	var hidden openai.ErrorResponse
	if response.StatusCode == http.StatusOK {
		_ = json.Unmarshal(body, &hidden)
		if hidden.Error != nil { // its words are read again later
			code, _ := hidden.Error.Code.(int)
			response.StatusCode = code
			if code < http.StatusBadRequest {
				response.StatusCode = http.StatusBadGateway
			}
		}
	}
	whole := *response
	whole.Body = io.NopCloser(bytes.NewReader(reasoning.ReplaceAll(body, []byte(`"reasoning_content":"`))))
	return &whole, nil
}
