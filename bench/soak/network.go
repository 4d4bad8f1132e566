//go:build linux

package main

import (
	"context"
	"fmt"
	"log"
	"net"
	"os"
	"os/exec"
	"runtime"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/qedmesh/qedmesh/bench/must"
)

// network is a switch and its hosts, each a namespace of the soak's own.
type network struct {
	made  []string
	hosts []host
}

type host struct {
	namespace, address string
	hub, port          string // the switch's namespace, and this host's interface there
}

// build makes the switch and its hosts. Call remove afterwards, even if it fails.
func (n *network) build(hosts int) {
	var hub host
	must.About("the soak needs root, ip, tc and nft", func() { hub = n.add("switch") })
	hub.ip("link add switch type bridge", "link set switch up")
	for i := range hosts {
		port := fmt.Sprint("n", i)
		h := n.add(port)
		h.address, h.hub, h.port = fmt.Sprint("10.0.0.", i+1), hub.namespace, port
		hub.ip("link add "+port+" type veth peer name eth0 netns "+h.namespace, "link set "+port+" master switch up")
		h.ip("link set lo up", "address add "+h.address+"/24 dev eth0", "link set eth0 up")
		n.hosts = append(n.hosts, h)
	}
}

func (n *network) add(name string) host {
	h := host{namespace: fmt.Sprintf("qedmesh-soak-%d-%s", os.Getpid(), name)}
	must.Get(run(exec.Command("ip", "netns", "add", h.namespace)))
	n.made = append(n.made, h.namespace)
	return h
}

func (n *network) remove() {
	for _, namespace := range n.made {
		if _, err := run(exec.Command("ip", "netns", "delete", namespace)); err != nil {
			log.Println(err)
		}
	}
}

func (h host) command(words ...string) *exec.Cmd {
	return exec.Command("ip", append([]string{"netns", "exec", h.namespace}, words...)...)
}

func (h host) feed(script string, words ...string) {
	command := h.command(words...)
	command.Stdin = strings.NewReader(script + "\n")
	must.Get(run(command))
}

func (h host) ip(lines ...string) { h.feed(strings.Join(lines, "\n"), "ip", "-batch", "-") }

// cutOff drops, in silence, all that passes between this host and these addresses.
func (h host) cutOff(addresses []string) {
	h.feed(fmt.Sprintf(`table ip cut {
		chain in { type filter hook input priority filter; ip saddr { %[1]s } drop; }
		chain out { type filter hook postrouting priority filter; ip daddr { %[1]s } drop; }
	}`, strings.Join(addresses, ", ")), "nft", "-f", "-")
}

func (h host) heal() { h.feed("delete table ip cut", "nft", "-f", "-") }

// tc adds or deletes a queueing discipline at both ends of the host's link.
func (h host) tc(verb, discipline string) {
	line := func(device string) string { return fmt.Sprintf("qdisc %s dev %s root %s", verb, device, discipline) }
	h.feed(line("eth0"), "tc", "-batch", "-")
	host{namespace: h.hub}.feed(line(h.port), "tc", "-batch", "-")
}

// dial connects from within the host, whose loopback nothing else can reach.
func (h host) dial(ctx context.Context, protocol, address string) (conn net.Conn, err error) {
	namespace, err := os.Open("/run/netns/" + h.namespace)
	if err != nil {
		return nil, err
	}
	defer namespace.Close()
	done := make(chan struct{})
	go func() {
		defer close(done)
		runtime.LockOSThread() // for good, so that the thread ends with the goroutine
		err = unix.Setns(int(namespace.Fd()), unix.CLONE_NEWNET)
		if err == nil {
			conn, err = new(net.Dialer).DialContext(ctx, protocol, address)
		}
	}()
	<-done
	return conn, err
}
