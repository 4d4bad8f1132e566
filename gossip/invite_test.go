package gossip

import (
	"strings"
	"testing"

	"github.com/multiformats/go-multiaddr"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/fault"
)

func sampleInvite(addresses ...string) Invite {
	key := newKey()
	invite := Found(key)
	invite.Repository, invite.Branch, invite.Root = "https://example.org/lemmes.git", "théorie", "sub folder"
	invite.Anchors, invite.Strict = []crdt.Key{KeyOf(key)}, []string{"Théorie:*"}
	for _, address := range addresses {
		invite.Addresses = append(invite.Addresses, multiaddr.StringCast(address+"/p2p/"+peerOf(KeyOf(key)).String()))
	}
	return invite
}

func TestAnInviteSurvivesChatAndMail(t *testing.T) {
	invite := sampleInvite(loopback)
	line := invite.Encode()
	require.Regexp(t, `^qedmesh1-[a-z2-7]+$`, line)
	for _, text := range []string{
		line, "\ufeff" + line + "\r\n", strings.ToUpper(line), "`" + line + "`.", "“" + line + "”",
		"> " + line[:5] + "\r\n> " + line[5:72] + "=\n\u00a0" + line[72:99] + "\u00ad\u200b \\\n" + line[99:],
	} {
		got, err := ParseInvite(text)
		require.NoError(t, err)
		require.Equal(t, invite, got)
	}
}

func TestAnInviteWithNoRoomForTheStrictGoalsCallsAllStrict(t *testing.T) {
	invite := sampleInvite()
	require.Equal(t, invite.Strict, invite.Extend(newKey(), nil).Strict)
	invite.Strict = strings.Fields(strings.Repeat("Project.Hard:bound ", 1000))
	require.Equal(t, []string{"*"}, invite.Extend(newKey(), nil).Strict)
}

func TestAMangledInviteIsAUsageError(t *testing.T) {
	line := sampleInvite(loopback).Encode()
	rapid.Check(t, func(t *rapid.T) {
		at := rapid.IntRange(0, len(line)-2).Draw(t, "at") // the last digit has bits to keepOpen
		other := rapid.StringMatching(`[a-z0-9é/]`).Filter(func(s string) bool { return s[0] != line[at] }).Draw(t, "other")
		_, err := ParseInvite(rapid.SampledFrom([]string{line[:at], line[:at] + other + line[at+1:], line[:at] + line[at+1:]}).Draw(t, "text"))
		require.Equal(t, fault.Misuse, fault.StatusOf(err))
		require.Less(t, len(err.Error()), 120)
	})
	_, err := ParseInvite("qedmesh2-abc")
	require.ErrorContains(t, err, "upgrade")
}

func TestAHarmfulInviteIsRefused(t *testing.T) {
	for _, spoil := range []func(*Invite){
		func(i *Invite) { i.Repository = "--upload-pack=x" },
		func(i *Invite) { i.Branch = "\x1b[2J" },
		func(i *Invite) { i.Root = "../x" },
		func(i *Invite) { i.Root = "/x" },
		func(i *Invite) { i.Addresses = []multiaddr.Multiaddr{multiaddr.StringCast(loopback)} },
		func(i *Invite) { i.credential.Issued++ },
		func(i *Invite) { i.credential = nil },
	} {
		invite := sampleInvite()
		spoil(&invite)
		_, err := ParseInvite(invite.Encode())
		require.ErrorContains(t, err, "not valid")
		require.Equal(t, fault.Misuse, fault.StatusOf(err))
	}
}

func TestAnInviteLeavesOutTheRemotesToken(t *testing.T) {
	for remote, want := range map[string]string{
		"https://me:token@example.org/a.git": "https://example.org/a.git",
		"ssh://git@example.org/a.git":        "ssh://git@example.org/a.git",
		"git@example.org:a.git":              "git@example.org:a.git",
	} {
		invite := sampleInvite()
		invite.Repository = remote
		require.Equal(t, want, invite.Extend(newKey(), nil).Repository)
	}
}

func TestUnreachableAddressesAreNamed(t *testing.T) {
	require.Contains(t, sampleInvite().Unreachable(), "no address")
	require.Contains(t, sampleInvite(loopback).Unreachable(), "only from this machine")
	require.Contains(t, sampleInvite("/ip4/127.0.0.1/tcp/4100").Unreachable(), "on a network, and listen on /ip4/0.0.0.0/tcp/4100")
	require.Contains(t, sampleInvite(loopback, "/ip4/10.0.0.1/tcp/1").Unreachable(), "/ip4/10.0.0.1/tcp/1 can be reached only from this network")
	require.Empty(t, sampleInvite(loopback, "/dns4/example.org/tcp/1").Unreachable())
}

func FuzzParseInvite(f *testing.F) {
	line := sampleInvite(loopback).Encode()
	payload, _ := inviteDigits.DecodeString(strings.TrimPrefix(line, invitePrefix))
	f.Add(line, payload[:len(payload)-4])
	f.Fuzz(func(t *testing.T, text string, payload []byte) {
		if _, err := ParseInvite(text); err != nil {
			require.Equal(t, fault.Misuse, fault.StatusOf(err))
		}
		// The checksum would stop the fuzzer short of the rest.
		if invite, err := decodeInvite(payload); err == nil {
			require.NotPanics(t, func() { _ = invite.Unreachable() + invite.Encode() + invite.ID().String() })
		}
	})
}
