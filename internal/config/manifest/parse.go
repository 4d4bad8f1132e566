package manifest

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/multiformats/go-multiaddr"
	"github.com/pelletier/go-toml/v2"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/internal/usertext"
	"github.com/qedmesh/qedmesh/node/anchor"
)

const formatVersion = 1

// document is the file as it is written.
type document struct {
	Version int `toml:"version"`
	Mesh    struct {
		ID    string   `toml:"id"`
		Seeds []string `toml:"seeds"`
	} `toml:"mesh"`
	Proofs struct {
		Axioms  []string `toml:"axioms"`
		Reduced bool     `toml:"reduced"`
	} `toml:"proofs"`
	Goals struct {
		LeaveAlone []string `toml:"leave_alone"`
	} `toml:"goals"`
	PullRequests PullRequests `toml:"pull_requests"`
	Anchors      []struct {
		Key       string   `toml:"key"`
		Addresses []string `toml:"addresses"`
	} `toml:"anchors"`
	Leases struct {
		Strict     []string `toml:"strict"`
		Attempts   int      `toml:"attempts"`
		PerActor   int      `toml:"per_actor"`
		PerProject int      `toml:"per_project"`
		Hedge      []string `toml:"hedge"`
		HedgeAfter string   `toml:"hedge_after"`
	} `toml:"leases"`
	Agents struct {
		Acknowledge string `toml:"acknowledge"`
		Liveness    string `toml:"liveness"`
		Progress    string `toml:"progress"`
		Deadline    string `toml:"deadline"`
	} `toml:"agents"`
	People struct {
		CheckIn  string `toml:"check_in"`
		Grace    string `toml:"grace"`
		Deadline string `toml:"deadline"`
	} `toml:"people"`
	Roles struct {
		Claim *[]string `toml:"claim"`
		Admin []string  `toml:"admin"`
	} `toml:"roles"`
	Aliases      map[crdt.Task]crdt.Task `toml:"aliases"`
	Competitions map[crdt.Task]int       `toml:"competitions"`
}

// Parse reads the text of a manifest. An error gives the line and the fix.
func Parse(data []byte) (*Manifest, error) {
	if len(data) > MaxBytes {
		return nil, fault.Usagef("%s is over %d bytes: name goals with globs", Name, MaxBytes)
	}
	text, err := usertext.Decode(data)
	if err != nil {
		return nil, fault.Usagef("%s: %w: save it as UTF-8", Name, err)
	}
	policy := anchor.DefaultPolicy()
	doc := document{Version: formatVersion}
	doc.Leases.Attempts, doc.Leases.PerActor, doc.Leases.PerProject = policy.Attempts, policy.PerActor, policy.PerProject
	err = toml.NewDecoder(strings.NewReader(text)).DisallowUnknownFields().Decode(&doc)
	check := checker{text: []byte(text)}
	// A newer file is likely to have unknown settings too; its version explains them.
	if doc.Version != formatVersion {
		check.fail(path{"version"}, "version %d is not version %d, which this qedmesh reads: upgrade qedmesh", doc.Version, formatVersion)
		return nil, check.err
	}
	if err != nil {
		return nil, explain(text, err)
	}

	manifest := &Manifest{Mesh: doc.Mesh.ID, Seeds: check.seeds(&doc), Anchors: check.anchors(&doc)}
	manifest.Axioms, manifest.PullRequests = check.axioms(doc.Proofs.Axioms), check.pullRequests(doc.PullRequests)
	manifest.Reduced = doc.Proofs.Reduced
	manifest.LeaveAlone = check.goals(path{"goals", "leave_alone"}, doc.Goals.LeaveAlone)
	check.fill(&policy, &doc)
	manifest.Rules, err = policy.Compile()
	if wrong, ok := errors.AsType[*anchor.PolicyError](err); ok {
		check.fail(wrong.Path, "%s", wrong.Problem)
	}
	if check.err != nil {
		return nil, check.err
	}
	return manifest, nil
}

// checker converts a document's values, and keeps the first error.
type checker struct {
	text []byte
	err  error
}

func (c *checker) fail(at path, format string, args ...any) {
	if c.err == nil {
		c.err = errorAt(lineOf(c.text, at), fmt.Sprintf(format, args...))
	}
}

var meshID = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._/-]{0,127}$`)

func (c *checker) seeds(doc *document) []multiaddr.Multiaddr {
	at := path{"mesh", "seeds"}
	switch id := doc.Mesh.ID; {
	case id == "" && len(doc.Mesh.Seeds) > 0:
		c.fail(at, `the mesh has seeds but no id: add a line such as id = "owner/repository"`)
	case id != "" && !meshID.MatchString(id):
		c.fail(path{"mesh", "id"}, "%q is not a mesh id: use up to 128 letters, digits and . _ / -", id)
	}
	seeds := c.addresses(at, doc.Mesh.Seeds)
	for _, seed := range seeds {
		if _, last := multiaddr.SplitLast(seed); last == nil || last.Code() != multiaddr.P_P2P {
			c.fail(at, "the seed %q does not say whose it is: end it with /p2p/ and the peer id", seed)
		}
	}
	return seeds
}

func (c *checker) anchors(doc *document) []Anchor {
	if len(doc.Anchors) > MaxAnchors {
		c.fail(path{"anchors", strconv.Itoa(MaxAnchors)}, "there are %d anchors: keep at most %d", len(doc.Anchors), MaxAnchors)
		return nil
	}
	var anchors []Anchor
	for i, entry := range doc.Anchors {
		at := path{"anchors", strconv.Itoa(i), "key"}
		key := c.key(at, entry.Key)
		if slices.ContainsFunc(anchors, func(other Anchor) bool { return other.Key == key }) {
			c.fail(at, "the anchor %s is listed twice: give each anchor its own key", key.Short())
		}
		anchors = append(anchors, Anchor{key, c.addresses(path{"anchors", strconv.Itoa(i), "addresses"}, entry.Addresses)})
	}
	return anchors
}

func (c *checker) fill(policy *anchor.Policy, doc *document) {
	leases := doc.Leases
	policy.Strict, policy.Hedged = leases.Strict, leases.Hedge
	policy.Attempts, policy.PerActor, policy.PerProject = leases.Attempts, leases.PerActor, leases.PerProject
	policy.Aliases, policy.Competitions = doc.Aliases, doc.Competitions
	policy.Admins = c.keys(path{"roles", "admin"}, doc.Roles.Admin)
	if claim := doc.Roles.Claim; claim != nil && !slices.Equal(*claim, []string{"*"}) {
		policy.Claimers = c.keys(path{"roles", "claim"}, *claim)
	}
	c.duration(&policy.HedgeAfter, path{"leases", "hedge_after"}, leases.HedgeAfter)
	c.duration(&policy.Agent.Acknowledge, path{"agents", "acknowledge"}, doc.Agents.Acknowledge)
	c.duration(&policy.Agent.Liveness, path{"agents", "liveness"}, doc.Agents.Liveness)
	c.duration(&policy.Agent.Progress, path{"agents", "progress"}, doc.Agents.Progress)
	c.duration(&policy.Agent.Deadline, path{"agents", "deadline"}, doc.Agents.Deadline)
	c.duration(&policy.Person.Liveness, path{"people", "check_in"}, doc.People.CheckIn)
	c.duration(&policy.Person.Grace, path{"people", "grace"}, doc.People.Grace)
	c.duration(&policy.Person.Deadline, path{"people", "deadline"}, doc.People.Deadline)
}

func (c *checker) duration(into *time.Duration, at path, text string) {
	if text == "" {
		return
	}
	var err error
	*into, err = usertext.ParseDuration(text)
	if err != nil {
		c.fail(at, `%q is not a duration: write it as "90s", "5m", "12h" or "2d"`, text)
	}
}

func (c *checker) key(at path, text string) (key crdt.Key) {
	if err := key.UnmarshalText([]byte(text)); err != nil {
		c.fail(at, "%v; `qedmesh lease key` prints a node's", err)
	}
	return key
}

// keys parses a list of keys. It never returns nil, which as a list of claimers would mean everybody.
func (c *checker) keys(at path, texts []string) []crdt.Key {
	keys := make([]crdt.Key, len(texts))
	for i, text := range texts {
		keys[i] = c.key(at, text)
	}
	return keys
}

func (c *checker) addresses(at path, texts []string) (addresses []multiaddr.Multiaddr) {
	if len(texts) > MaxAddresses {
		c.fail(at, "there are %d addresses: keep at most %d", len(texts), MaxAddresses)
		return nil
	}
	for _, text := range texts {
		address, err := multiaddr.NewMultiaddr(text)
		if err != nil {
			c.fail(at, "%q is not an address: write a multiaddr such as /dns4/example.org/tcp/4100", text)
			return nil
		}
		addresses = append(addresses, address)
	}
	return addresses
}
