package daemon

import (
	"cmp"
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/adrg/xdg"
	"github.com/google/renameio/v2"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/crdt/store"
	"github.com/qedmesh/qedmesh/node/api"
	"github.com/qedmesh/qedmesh/node/fault"
	"github.com/qedmesh/qedmesh/node/join"
)

// The data directory's format, and the file that states it.
const (
	homeVersion  = 1
	identityFile = "node.json"
)

// home is a node's data directory, and who the node is.
type home struct {
	dir   string
	key   ed25519.PrivateKey
	agent string
}

// identity is the content of identityFile.
type identity struct {
	Version int    `json:"version"`
	Seed    []byte `json:"seed"` // of the private key
	Agent   string `json:"agent"`
	Project string `json:"project"` // so that --data alone is enough
}

// errRunning is the error for a data directory that a running node holds.
var errRunning = errors.New("a node is already running")

// DataDir returns the data directory that the options mean. By default each
// project has one of its own, outside its working tree.
func (o Options) DataDir() (string, error) {
	if o.Data != "" {
		return filepath.Abs(o.Data)
	}
	found, err := locate(o.Repo)
	if err != nil {
		return "", err
	}
	if found.joined != nil {
		return found.joined.Dir, nil
	}
	path := crdt.Sum([]byte(found.dir))
	return filepath.Join(xdg.DataHome, "qedmesh", filepath.Base(found.dir)+"-"+hex.EncodeToString(path[:4])), nil
}

// openHome finds the project, takes its data directory, and settles who we are.
func (d *Daemon) openHome(ctx context.Context) (err error) {
	if d.home.dir, err = d.options.DataDir(); err != nil {
		return err
	}
	saved, err := readIdentity(d.home.dir)
	if err != nil {
		return err
	}
	joined, err := join.Open(d.home.dir)
	if err != nil {
		return err
	} else if joined != nil {
		saved.Project = joined.LakeDir() // it may never have run, or have been moved
	}
	if d.project, err = locate(cmp.Or(d.options.Repo, saved.Project)); err != nil {
		return err
	}
	if err := d.takeStore(ctx); err != nil {
		return err
	}
	// Whoever held the directory may have made the identity meanwhile.
	if saved, err = readIdentity(d.home.dir); err != nil {
		return err
	}
	return d.settleIdentity(saved)
}

// takeStore opens the store, waiting for any command that is visiting it.
func (d *Daemon) takeStore(ctx context.Context) (err error) {
	const retry, silence = 25 * time.Millisecond, 2 * time.Second
	if err := os.MkdirAll(d.home.dir, 0o700); err != nil {
		return fmt.Errorf("make the data directory: %w; choose another with --data", err)
	}
	for waited := time.Duration(0); ; waited += retry {
		if d.store, err = store.Open(filepath.Join(d.home.dir, "store")); !errors.Is(err, store.ErrInUse) {
			break
		}
		if _, running := api.Dial(ctx, d.home.dir); running {
			return fault.Usagef("the data directory %s is in use: %w on it; see `qedmesh status`, or give this one its own with --data", d.home.dir, errRunning)
		}
		if waited == silence {
			d.note("waiting for another qedmesh command, which is using " + d.home.dir)
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(retry):
		}
	}
	if err == nil {
		d.onClose(d.store.Close)
	}
	return err
}

func readIdentity(dir string) (identity, error) {
	path := filepath.Join(dir, identityFile)
	var saved identity
	text, err := os.ReadFile(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return saved, nil
	case err != nil:
		return saved, fault.Usagef("%w; check --data", err)
	}
	err = json.Unmarshal(text, &saved)
	switch {
	case saved.Version > homeVersion:
		return saved, fault.Usagef("%s is in format %d, from a newer qedmesh; upgrade this one", dir, saved.Version)
	case err != nil || len(saved.Seed) != ed25519.SeedSize:
		return saved, fmt.Errorf("%s is damaged; restore it, or remove it to go on under a new key", path)
	}
	return saved, nil
}

// settleIdentity makes what is missing of the node's identity, and saves it.
// A visiting command's --agent-id and --repo are not remembered.
func (d *Daemon) settleIdentity(saved identity) error {
	if id := d.options.Agent; id != "" && !agentID.MatchString(id) {
		return fault.Usagef("%q cannot be an agent id: use up to 64 letters, digits, dots, dashes and underscores", id)
	}
	settled := saved
	if saved.Version == 0 {
		_, key, err := ed25519.GenerateKey(rand.Reader)
		if err != nil {
			return err
		}
		settled = identity{Version: homeVersion, Seed: key.Seed(), Agent: inventAgent(key), Project: d.project.dir}
	}
	d.home.key = ed25519.NewKeyFromSeed(settled.Seed)
	projects, err := d.projectAgent()
	if err != nil {
		return err
	}
	d.home.agent = cmp.Or(d.options.Agent, projects, settled.Agent)
	if !d.visiting {
		settled.Agent, settled.Project = d.home.agent, d.project.dir
	}
	if saved.Version != 0 && settled.Agent == saved.Agent && settled.Project == saved.Project {
		return nil
	}
	return writeIdentity(d.home.dir, settled)
}

func writeIdentity(dir string, who identity) error {
	text, err := json.MarshalIndent(who, "", "  ") //nolint:gosec // the file is where the key is kept
	if err == nil {
		err = renameio.WriteFile(filepath.Join(dir, identityFile), append(text, '\n'), 0o600)
	}
	if err != nil {
		return fmt.Errorf("save the node's identity: %w", err)
	}
	return nil
}

var (
	agentID    = regexp.MustCompile(`^[\pL\pN][\pL\pN._-]{0,63}$`)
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
