package main

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/internal/testkit/need"
)

// netns is a network namespace of this test's own. None has a link to the
// machine's network, so every address in one, however public it looks, is ours.
type netns struct {
	t    testing.TB
	name string
}

var netnsCount atomic.Int32

func newNetns(t testing.TB) netns {
	t.Helper()
	n := netns{t, fmt.Sprintf("qedmesh-%d-%d", os.Getpid(), netnsCount.Add(1))}
	need.Program(t, "nft")
	need.That(t, "root and ip, for a network namespace", exec.CommandContext(t.Context(), "ip", "netns", "add", n.name).Run())
	t.Cleanup(func() { require.NoError(t, exec.Command("ip", "netns", "delete", n.name).Run()) })
	n.ip("link set lo up")
	return n
}

// prefix is what to put before a command to run it here.
func (n netns) prefix() []string { return []string{"ip", "netns", "exec", n.name} }

func (n netns) run(input string, command ...string) {
	n.t.Helper()
	command = append(n.prefix(), command...)
	process := exec.CommandContext(n.t.Context(), command[0], command[1:]...)
	process.Stdin = strings.NewReader(input)
	output, err := process.CombinedOutput()
	require.NoError(n.t, err, "%s: %s", input, output)
}

func (n netns) ip(lines ...string) { n.run(strings.Join(lines, "\n")+"\n", "ip", "-batch", "-") }

func (n netns) nft(rules string) { n.run(rules+"\n", "nft", "-f", "-") }

// newSwitch returns a namespace that joins all that is plugged into it.
func newSwitch(t testing.TB) netns {
	n := newNetns(t)
	n.ip("link add switch type bridge", "link set switch up")
	return n
}

// plug returns a new machine on a switch, whose eth0 has this address in a /24.
func (n netns) plug(address string) netns {
	machine, port := newNetns(n.t), fmt.Sprint("port", netnsCount.Add(1))
	n.ip("link add "+port+" type veth peer name eth0 netns "+machine.name, "link set "+port+" master switch up")
	machine.ip("address add "+address+"/24 dev eth0", "link set eth0 up")
	return machine
}

// behindNAT returns a machine behind a home router that has this address on a
// switch. With the flag "random", the router gives each connection a new port.
func (n netns) behindNAT(address, flags string) netns {
	router, machine := n.plug(address), newNetns(n.t)
	router.ip("link add lan type veth peer name eth0 netns "+machine.name, "address add 192.168.1.1/24 dev lan", "link set lan up")
	router.run("", "sh", "-c", "echo 1 > /proc/sys/net/ipv4/ip_forward")
	router.nft(`table ip router {
		chain out { type nat hook postrouting priority srcnat; oifname eth0 masquerade ` + flags + `; }
		chain in { type filter hook input priority filter; iifname eth0 drop; }
		chain through { type filter hook forward priority filter; iifname eth0 ct state new drop; }
	}`)
	machine.ip("address add 192.168.1.2/24 dev eth0", "link set eth0 up", "route add default via 192.168.1.1")
	return machine
}

// cutOff drops, in silence, all that passes between this machine and these addresses.
func (n netns) cutOff(addresses ...string) (heal func()) {
	n.nft(fmt.Sprintf(`table ip cut {
		chain in { type filter hook input priority filter; ip saddr { %[1]s } drop; }
		chain out { type filter hook postrouting priority filter; ip daddr { %[1]s } drop; }
	}`, strings.Join(addresses, ", ")))
	return func() { n.nft("delete table ip cut") }
}

// seat puts a user at this machine.
func (n netns) seat(u *user) *user {
	u.wrap = n.prefix()
	return u
}
