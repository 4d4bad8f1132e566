package store

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/qedmesh/qedmesh/internal/fault"
)

const (
	etcdScheme = "etcd://"
	// memberTimeout is how long one member may take to begin its answer. It is
	// above etcd's default election time, and leaves a caller time to try another.
	memberTimeout = 2500 * time.Millisecond
)

// gateway calls etcd's JSON gateway. Its Go client cannot share a binary with
// gossipsub, since both register rpc.proto.
type gateway struct {
	client  *http.Client
	members []string // base URLs, the one that last answered first
}

// openEtcd reads etcd://HOST:PORT[,HOST:PORT…][/PATH][?ca=FILE&cert=FILE&key=FILE].
func openEtcd(location, mesh string) (Store, error) {
	rest, rawQuery, _ := strings.Cut(strings.TrimPrefix(location, etcdScheme), "?")
	hosts, path, _ := strings.Cut(rest, "/")
	options, err := url.ParseQuery(rawQuery)
	if err != nil {
		return nil, fault.Usagef("read the options of --store: %w", err)
	}
	config, err := tlsConfig(options)
	if err != nil {
		return nil, fault.Usage(err)
	}
	g := &gateway{client: &http.Client{
		Transport: &http.Transport{
			TLSClientConfig:       config,
			DialContext:           (&net.Dialer{Timeout: memberTimeout}).DialContext,
			TLSHandshakeTimeout:   memberTimeout,
			ResponseHeaderTimeout: memberTimeout,
		},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Timeout:       time.Minute,
	}}
	for member := range strings.SplitSeq(hosts, ",") {
		host, port, err := net.SplitHostPort(member)
		if err != nil || host == "" || port == "" || strings.Contains(host, "@") {
			return nil, fault.Usagef("each member in --store must be HOST:PORT, as in etcd://10.0.0.1:2379,10.0.0.2:2379")
		}
		scheme := "https://"
		if len(options) == 0 && (host == "localhost" || net.ParseIP(host).IsLoopback()) {
			scheme = "http://"
		}
		g.members = append(g.members, scheme+member)
	}
	return &etcdStore{gateway: g, prefix: "/qedmesh/" + cmp.Or(strings.Trim(path, "/"), mesh) + "/"}, nil
}

func tlsConfig(options url.Values) (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	for name := range options {
		if name != "ca" && name != "cert" && name != "key" {
			return nil, fmt.Errorf("--store has no option %q: choose from ca, cert and key", name)
		}
	}
	if options.Has("ca") {
		authorities, err := os.ReadFile(options.Get("ca"))
		if err != nil {
			return nil, fmt.Errorf("read the ca of --store: %w", err)
		}
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(authorities) {
			return nil, fmt.Errorf("%s holds no PEM certificate: give the file that signed etcd's", options.Get("ca"))
		}
	}
	if options.Has("cert") || options.Has("key") {
		pair, err := tls.LoadX509KeyPair(options.Get("cert"), options.Get("key"))
		if err != nil {
			return nil, fmt.Errorf("read the cert and key of --store, which go together: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}

// call posts a request to each member in turn, until one answers.
func (g *gateway) call(ctx context.Context, method string, request, response any) error {
	body, err := json.Marshal(request)
	if err != nil {
		return err
	}
	for range g.members {
		err = g.post(ctx, g.members[0]+"/v3/kv/"+method, body, response)
		if err == nil {
			return nil
		}
		g.members = append(g.members[1:], g.members[0])
	}
	return fmt.Errorf("%w: %w", ErrUnavailable, err)
}

func (g *gateway) post(ctx context.Context, address string, body []byte, response any) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return err
	}
	reply, err := g.client.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = reply.Body.Close() }()
	text, err := io.ReadAll(reply.Body)
	if err != nil {
		return err
	}
	if reply.StatusCode != http.StatusOK {
		return fmt.Errorf("%s answered %d: %.200q", address, reply.StatusCode, text)
	}
	return json.Unmarshal(text, response)
}
