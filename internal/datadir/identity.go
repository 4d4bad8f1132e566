package datadir

import (
	"cmp"
	"crypto/ed25519"
	"crypto/rand"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/google/renameio/v2"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/crdt/store"
	"github.com/qedmesh/qedmesh/gossip"
	"github.com/qedmesh/qedmesh/internal/fault"
)

// The data directory's format, and the file that states it.
const (
	formatVersion = 1
	IdentityFile  = "node.json"
)

// Identity is the content of IdentityFile.
type Identity struct {
	Version int    `json:"version"`
	Seed    []byte `json:"seed"` // of the private key
	Agent   string `json:"agent"`
	Project string `json:"project"`       // so that --data alone is enough
	Sum     string `json:"sum,omitempty"` // of the seed and the agent; the first release wrote none
	// Former are the keys that were rotated away. After a lost key they are all that had signed in the store.
	Former []crdt.Key `json:"former,omitempty"`
}

// Exists is false for the identity of a directory that has none yet.
func (who Identity) Exists() bool { return who.Version != 0 }

// PublicKey returns the key by which peers know the node.
func (who Identity) PublicKey() crdt.Key { return gossip.KeyOf(ed25519.NewKeyFromSeed(who.Seed)) }

func (who Identity) checksum() string {
	return fmt.Sprintf("%08x", crc32.ChecksumIEEE(slices.Concat(who.Seed, []byte(who.Agent))))
}

func damagedIdentity(dir string) error {
	return fmt.Errorf("%s is damaged: restore it from a backup, or remove it to go on under a new key, which keeps the proofs "+
		"but is not the founder or the anchor that this one may have been", filepath.Join(dir, IdentityFile))
}

// ReadIdentity reads and checks a data directory's identity. It is no error if there is none.
func ReadIdentity(dir string) (Identity, error) {
	path := filepath.Join(dir, IdentityFile)
	var saved Identity
	text, err := os.ReadFile(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return saved, nil
	case err != nil:
		return saved, fault.Usagef("%w; check --data", err)
	}
	err = json.Unmarshal(text, &saved)
	switch {
	case saved.Version > formatVersion:
		return saved, fault.Usagef("%s is in format %d, from a newer qedmesh; upgrade this one. If none has been here, %s is damaged: restore it", dir, saved.Version, path)
	case err != nil, saved.Version != formatVersion, len(saved.Seed) != ed25519.SeedSize, saved.Agent == "", saved.Sum != "" && saved.Sum != saved.checksum():
		return saved, damagedIdentity(dir)
	}
	return saved, nil
}

// checkAgainstStore compares a missing or unchecked identity with the stored records, and returns their authors.
func (d *Dir) checkAgainstStore(saved Identity, warn func(string)) (signers []crdt.Key, _ error) {
	stored, err := d.Store.Load()
	if err != nil {
		return nil, err
	}
	authors := map[crdt.Key]bool{}
	for _, record := range slices.Concat(stored.Records, stored.Withheld) {
		if !authors[record.Author] {
			authors[record.Author], signers = true, append(signers, record.Author)
		}
	}
	switch {
	case len(authors) == 0:
	case !saved.Exists():
		warn(filepath.Join(d.Path, IdentityFile) + " was missing, so this node has a new key; it keeps its proofs")
	case isNearMiss(saved.Seed, authors):
		return nil, damagedIdentity(d.Path)
	}
	return signers, nil
}

// isNearMiss reports whether a seed looks damaged: its key signed no record, but would have with one bit flipped.
func isNearMiss(seed []byte, authors map[crdt.Key]bool) bool {
	signed := func(seed []byte) bool {
		return len(seed) == ed25519.SeedSize && authors[gossip.KeyOf(ed25519.NewKeyFromSeed(seed))]
	}
	if signed(seed) {
		return false
	}
	text := base64.StdEncoding.AppendEncode(nil, seed)
	for bit := range 8 * len(text) {
		flipped := slices.Clone(text)
		flipped[bit/8] ^= 1 << (bit % 8)
		if other, err := base64.StdEncoding.AppendDecode(nil, flipped); err == nil && signed(other) {
			return true
		}
	}
	return false
}

// loadIdentity checks the saved identity, makes and saves what is missing of it, and chooses the agent id.
func (d *Dir) loadIdentity(saved Identity, options Options) (err error) {
	if id := options.Agent; id != "" && (!agentID.MatchString(id) || utf8.RuneCountInString(id) > 64) {
		return fault.Usagef("%q cannot be an agent id: use up to 64 letters, digits, dots, dashes and underscores", id)
	}
	var signers []crdt.Key
	if saved.Sum == "" {
		signers, err = d.checkAgainstStore(saved, options.Warn)
		if err != nil {
			return err
		}
	}
	d.identity = saved
	if !saved.Exists() {
		_, key, err := ed25519.GenerateKey(rand.Reader)
		if err != nil {
			return err
		}
		d.identity = Identity{Version: formatVersion, Seed: key.Seed(), Agent: inventAgent(key), Project: d.Project.Dir, Former: signers}
	}
	agent := options.Agent
	if agent == "" {
		agent, err = d.Project.Agent(options.Warn)
		if err != nil {
			return err
		}
	}
	d.Key, d.FormerKeys, d.Agent = ed25519.NewKeyFromSeed(d.identity.Seed), d.identity.Former, cmp.Or(agent, d.identity.Agent)
	if saved.Sum == "" {
		err = WriteIdentity(d.Path, d.identity)
	}
	d.identitySaved = err == nil
	if saved.Exists() && store.IsFull(err) { // it only lacks its checksum
		return nil
	}
	return err
}

// WriteIdentity saves an identity, with its checksum.
func WriteIdentity(dir string, who Identity) error {
	who.Sum = who.checksum()
	text, err := json.MarshalIndent(who, "", "  ") //nolint:gosec // the file is where the key is kept
	if err == nil {
		err = renameio.WriteFile(filepath.Join(dir, IdentityFile), append(text, '\n'), 0o600)
	}
	if err != nil {
		return fmt.Errorf("save the node's identity: %w", err)
	}
	return nil
}

var (
	agentID    = regexp.MustCompile(`^[\pL\pN][\pL\pN._-]*$`) // a count here would add 4 ms to every command
	notInNames = regexp.MustCompile(`[^a-z0-9]+`)
)

// inventAgent names a node after its machine, as in "thinkpad-3f9a".
func inventAgent(key ed25519.PrivateKey) string {
	const longest = 24
	host, _ := os.Hostname() // a machine without a name gets "node"
	host, _, _ = strings.Cut(strings.ToLower(host), ".")
	host = notInNames.ReplaceAllString(host, "-")
	host = strings.Trim(host[:min(len(host), longest)], "-")
	return cmp.Or(host, "node") + "-" + hex.EncodeToString(key[ed25519.SeedSize:][:2])
}
