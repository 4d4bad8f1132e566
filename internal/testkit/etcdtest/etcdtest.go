// Package etcdtest starts real etcd members on loopback, for tests and benchmarks.
package etcdtest

import (
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/internal/testkit/need"
)

// Cluster is a set of members, which end with the test.
type Cluster struct {
	// Location is the cluster as --store takes it.
	Location string
	// Addresses are the members' client ports, as HOST:PORT.
	Addresses []string

	members []*exec.Cmd
}

// Start starts size members and waits until each serves. With secure, they speak
// TLS and demand a client's certificate.
func Start(t testing.TB, size int, secure bool) *Cluster {
	t.Helper()
	etcd := need.Program(t, "etcd")
	dir, addresses := t.TempDir(), FreeAddresses(t, 2*size)
	cluster := &Cluster{Addresses: addresses[:size], Location: "etcd://" + strings.Join(addresses[:size], ",")}
	scheme, config, flags := "http://", (*tls.Config)(nil), []string(nil)
	if secure {
		var cert, key string
		config, cert, key = selfSigned(t, dir)
		scheme, flags = "https://", []string{"--client-cert-auth", "--trusted-ca-file", cert, "--cert-file", cert, "--key-file", key}
		cluster.Location += fmt.Sprintf("?ca=%s&cert=%s&key=%s", cert, cert, key)
	}
	var peers []string
	for i, address := range addresses[size:] {
		peers = append(peers, fmt.Sprintf("m%d=http://%s", i, address))
	}
	for i, address := range cluster.Addresses {
		name, peer, _ := strings.Cut(peers[i], "=")
		member := exec.CommandContext(t.Context(), etcd, append([]string{
			"--name", name, "--data-dir", filepath.Join(dir, name), "--initial-cluster", strings.Join(peers, ","),
			"--listen-peer-urls", peer, "--initial-advertise-peer-urls", peer,
			"--listen-client-urls", scheme + address, "--advertise-client-urls", scheme + address,
			"--heartbeat-interval", "50", "--election-timeout", "500",
		}, flags...)...)
		require.NoError(t, member.Start())
		t.Cleanup(func() { _ = member.Wait() })
		cluster.members = append(cluster.members, member)
	}
	client := &http.Client{Transport: &http.Transport{TLSClientConfig: config}, Timeout: time.Second}
	defer client.CloseIdleConnections()
	for _, address := range cluster.Addresses {
		require.Eventually(t, func() bool { return serves(t.Context(), client, scheme+address) }, time.Minute, 20*time.Millisecond, "etcd did not start")
	}
	return cluster
}

func serves(ctx context.Context, client *http.Client, base string) bool {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, base+"/v3/kv/range", strings.NewReader(`{"key":"AA=="}`))
	if err != nil {
		return false
	}
	reply, err := client.Do(request)
	return err == nil && reply.Body.Close() == nil && reply.StatusCode == http.StatusOK
}

// FreeAddresses returns distinct loopback addresses on which nothing listened just now.
func FreeAddresses(t testing.TB, count int) (addresses []string) {
	for range count {
		listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
		require.NoError(t, err)
		defer func() { _ = listener.Close() }()
		addresses = append(addresses, listener.Addr().String())
	}
	return addresses
}

// Signal sends a member a signal. SIGKILL loses it, and SIGSTOP cuts it off from its peers and its clients.
func (c *Cluster) Signal(member int, signal os.Signal) error {
	return c.members[member].Process.Signal(signal)
}

// PID returns a member's process id.
func (c *Cluster) PID(member int) int { return c.members[member].Process.Pid }
