package gossip

import (
	"crypto/ed25519"
	"crypto/rand"
	"encoding/base32"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/fxamacker/cbor/v2"
	"github.com/multiformats/go-multiaddr"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/fault"
)

// Invite admits its holder to a private mesh, and says what the mesh works on.
// It comes from Found, Extend or ParseInvite. Keep its text as a secret.
type Invite struct {
	Repository string // a URL, or empty
	Branch     string
	Root       string // of the Lake project, slash-separated, within the repository
	Anchors    []crdt.Key
	// Strict names the goals that needed a lease when the invite was made.
	Strict []string
	// Addresses are where members were listening. Each ends in a peer id.
	Addresses []multiaddr.Multiaddr

	mesh       string
	credential *credential
}

const (
	inviteName         = "qedmesh"
	invitePrefix       = inviteName + "1-"
	maxInviteBytes     = 16 << 10
	maxInviteAddresses = 12
	maxInviteStrict    = 1 << 10 // bytes of patterns
)

// An invite is written in letters and digits that no chat or shell treats specially.
var inviteDigits = base32.NewEncoding("abcdefghijklmnopqrstuvwxyz234567").WithPadding(base32.NoPadding)

type wireInvite struct {
	Mesh       string      `cbor:"1,keyasint"`
	Pass       *credential `cbor:"2,keyasint"`
	Addresses  [][]byte    `cbor:"3,keyasint,omitempty"`
	Repository []byte      `cbor:"4,keyasint,omitempty"`
	Branch     []byte      `cbor:"5,keyasint,omitempty"`
	Root       []byte      `cbor:"6,keyasint,omitempty"`
	Anchors    []crdt.Key  `cbor:"7,keyasint,omitempty"`
	Strict     []string    `cbor:"8,keyasint,omitempty"`
}

// Found starts a private mesh, and returns the founder's own invite. Keep that
// one, and hand out what Extend makes of it.
func Found(founder ed25519.PrivateKey) Invite {
	mesh := rand.Text()
	return Invite{mesh: mesh, credential: issueCredential(founder, mesh, now())}
}

// Extend returns an invite for someone else, with the inviter's addresses
// first. The founder's each have a new secret, and can be revoked singly. Any
// other member passes on its own.
func (i Invite) Extend(inviter ed25519.PrivateKey, addresses []multiaddr.Multiaddr) Invite {
	if KeyOf(inviter) == i.Founder() {
		i.credential = issueCredential(inviter, i.mesh, now())
	}
	i.Addresses = firstDistinct(slices.Concat(addresses, i.Addresses), maxInviteAddresses)
	if crdt.PatternBytes(i.Strict) > maxInviteStrict {
		i.Strict = []string{"*"} // so its holder waits to hear the list from the mesh
	}
	// A clone's URL may hold its owner's token.
	if remote, err := url.Parse(i.Repository); err == nil && strings.HasPrefix(remote.Scheme, "http") && remote.User != nil {
		remote.User = nil
		i.Repository = remote.String()
	}
	return i
}

// Mesh returns the mesh's id.
func (i Invite) Mesh() string { return i.mesh }

// Founder returns the one key whose revocations count.
func (i Invite) Founder() crdt.Key { return i.credential.Founder }

// ID names this invite among the mesh's, and gives nothing of its secret away.
func (i Invite) ID() crdt.Key { return i.credential.ticket().Invite }

// Membership returns what a host needs of the invite.
func (i Invite) Membership() Membership { return Membership{i.mesh, i.Addresses, i.credential} }

// Encode returns the invite as one line.
func (i Invite) Encode() string {
	data, _ := cbor.Marshal(wireInvite{ // plain data always encodes
		i.mesh, i.credential, addressBytes(i.Addresses), []byte(i.Repository), []byte(i.Branch), []byte(i.Root), i.Anchors, i.Strict,
	})
	return invitePrefix + inviteDigits.EncodeToString(binary.BigEndian.AppendUint32(data, crc32.ChecksumIEEE(data)))
}

// ParseInvite reads an invite, forgiving what a chat or a mail adds: spaces,
// line breaks, quoting and capitals. Its errors never repeat the text.
func ParseInvite(text string) (Invite, error) {
	if len(text) > maxInviteBytes {
		return Invite{}, fault.Usagef("the invite is over %d bytes long: pass only the line that `qedmesh invite` prints", maxInviteBytes)
	}
	text = strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || unicode.In(r, unicode.Cf, unicode.Quotation_Mark) || strings.ContainsRune("<>`\\=*.,", r) {
			return -1
		}
		return unicode.ToLower(r)
	}, text)
	digits, ok := strings.CutPrefix(text, invitePrefix)
	if !ok {
		var version int
		if _, err := fmt.Sscanf(text, inviteName+"%d-", &version); err == nil && version > 1 {
			return Invite{}, fault.Usagef("the invite is in format %d, from a newer qedmesh: upgrade this one", version)
		}
		return Invite{}, fault.Usagef("that is not an invite: an invite starts with %q, and `qedmesh invite` prints one", invitePrefix)
	}
	data, err := inviteDigits.DecodeString(digits)
	end := len(data) - crc32.Size
	if err != nil || end < 0 || binary.BigEndian.Uint32(data[end:]) != crc32.ChecksumIEEE(data[:end]) {
		return Invite{}, fault.Usagef("the invite is damaged or cut short: copy the whole line again")
	}
	invite, err := decodeInvite(data[:end])
	if err != nil {
		return Invite{}, fault.Usagef("the invite is not valid: %w: ask for a new one", err)
	}
	return invite, nil
}

func decodeInvite(data []byte) (Invite, error) {
	var wire wireInvite
	if err := cbor.Unmarshal(data, &wire); err != nil {
		return Invite{}, err
	}
	invite := Invite{
		Repository: string(wire.Repository), Branch: string(wire.Branch), Root: string(wire.Root),
		Anchors: wire.Anchors, Strict: wire.Strict, mesh: wire.Mesh, credential: wire.Pass,
	}
	if wire.Pass == nil || !invite.Membership().vouched(wire.Pass.ticket(), wire.Pass.Voucher[:]) {
		return Invite{}, errors.New("its founder did not sign it")
	}
	for _, encoded := range wire.Addresses {
		address, err := multiaddr.NewMultiaddrBytes(encoded)
		if err != nil || checkSeed(address) != nil {
			return Invite{}, errors.New("it holds an address that cannot be dialled")
		}
		invite.Addresses = append(invite.Addresses, address)
	}
	// These go to git and to the terminal.
	for _, text := range []string{invite.Repository, invite.Branch, invite.Root, invite.mesh} {
		if strings.HasPrefix(text, "-") || strings.ContainsFunc(text, unicode.IsControl) {
			return Invite{}, fmt.Errorf("%q cannot name a repository, a branch or a folder", text)
		}
	}
	if invite.Root != "" && !filepath.IsLocal(invite.Root) {
		return Invite{}, fmt.Errorf("its folder %q is outside the repository", invite.Root)
	}
	return invite, nil
}
