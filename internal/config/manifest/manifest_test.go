package manifest_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/config/manifest"
	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/node/anchor"
)

var (
	keyText = strings.Repeat("ab", 32)
	full    = `version = 1

[mesh]
id = "example/project"
seeds = ["/ip4/127.0.0.1/tcp/4100/p2p/12D3KooWD3eckifWpRn9wQpMG9R9hX3sD158z7EqHWmweQAJU5SA"]

[[anchors]]
key = "` + keyText + `"
addresses = ["/ip4/127.0.0.1/tcp/4100"]

[leases]
strict = ["Hard:*"]
attempts = 5

[people]
check_in = "72h"

[roles]
claim = ["` + keyText + `"]

[aliases]
"Old:Gödel" = "Hard:gödel"

[competitions]
"Open:race" = 2
`
)

func TestEverySavedFormReadsAlike(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(full)
	require.NoError(t, err)
	for name, text := range map[string]string{
		"plain": full, "bom": "\ufeff" + full, "crlf": strings.ReplaceAll(full, "\n", "\r\n"), "utf16": utf16,
		"cr": strings.ReplaceAll("# a comment\n"+full, "\n", "\r"),
	} {
		t.Run(name, func(t *testing.T) {
			root := t.TempDir()
			require.NoError(t, os.WriteFile(filepath.Join(root, manifest.Name), []byte(text), 0o600))
			read, err := manifest.Read(root)
			require.NoError(t, err)
			require.Equal(t, "example/project", read.Mesh)
			require.Len(t, read.Seeds, 1)
			require.Equal(t, keyText, read.Anchors[0].Key.String())
			require.Len(t, read.Rules.Claimers, 1)
			require.Equal(t, read.Anchors[0].Key, read.Rules.Claimers[0])
			require.Equal(t, 5, read.Rules.Attempts)
			require.Equal(t, 72*time.Hour, read.Rules.Person.Liveness)
			require.Equal(t, 24*time.Hour, read.Rules.Person.Grace)
			for task, strict := range map[crdt.Task]bool{"Hard:x": true, "Old:Gödel": true, "Open:race": true, "Open:other": false} {
				require.Equal(t, strict, read.Rules.StrictPatterns().Match(task), task)
			}
		})
	}
}

func TestADurationMayBeInDays(t *testing.T) {
	read, err := manifest.Parse([]byte("[people]\ncheck_in = \"3d\"\ngrace = \"1d12h\""))
	require.NoError(t, err)
	require.Equal(t, 72*time.Hour, read.Rules.Person.Liveness)
	require.Equal(t, 36*time.Hour, read.Rules.Person.Grace)
}

func TestNoFileMeansDefaults(t *testing.T) {
	read, err := manifest.Read(t.TempDir())
	require.NoError(t, err)
	require.Empty(t, read.Mesh)
	require.Empty(t, read.Anchors)
	require.Nil(t, read.Rules.Claimers)
	require.False(t, read.Rules.StrictPatterns().Match("A:b"))
}

func TestAnEmptyListOfClaimersMeansNobody(t *testing.T) {
	read, err := manifest.Parse([]byte("[roles]\nclaim = []"))
	require.NoError(t, err)
	require.Equal(t, []crdt.Key{}, read.Rules.Claimers)
}

func TestALinkIsRefused(t *testing.T) {
	root := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(root, "private"), nil, 0o600))
	require.NoError(t, os.Symlink("private", filepath.Join(root, manifest.Name)))
	_, err := manifest.Read(root)
	require.ErrorContains(t, err, "not a regular file")
}

func TestErrorsGiveTheLineAndTheFix(t *testing.T) {
	entry := "[[anchors]]\nkey = \"" + keyText + "\"\n"
	for text, want := range map[string]string{
		"version = 2\nfuture = 1":                           ":1: version 2 is not version 1",
		"\n[leases]\nstrikt = []":                           `:3: there is no setting "leases.strikt": choose from strict, attempts,`,
		"command = \"make\"":                                `:1: there is no setting "command": choose from version, mesh,`,
		"[donor]\nmax_temp = 120":                           `:1: there is no setting "donor"`,
		"[leases]\nstrict = \"A:*\"":                        ":2: leases.strict has the wrong type: write a list",
		"[proofs]\naxioms = [\"sorryAx\"]":                  ":2: sorryAx stands for `sorry`",
		"[proofs]\naxioms = [\"Lean.ofReduceBool\"]":        ":2: Lean.ofReduceBool trusts compiled code",
		"[proofs]\naxioms = [\"a._native.bv_decide.ax_1\"]": "trusts compiled code",
		"[proofs]\naxioms = [\"a, b\"]":                     `:2: "a, b" is not the name of an axiom`,
		"[goals]\nleave_alone = [\"A:[\"]":                  `:2: "A:[" is not a glob`,
		"[pull_requests]\nmax_open = \"3\"":                 ":2: pull_requests.max_open has the wrong type: write a whole number",
		"[pull_requests]\nmax_open = -1":                    ":2: max_open cannot be negative",
		"[pull_requests]\nmax_proofs = 0":                   ":2: max_proofs takes a number from 1 to 100",
		"[leases]\nattempts = \"3\"":                        ":2: leases.attempts has the wrong type: write a whole number",
		"[leases]\nattempts\u00a0= 3":                       ":2: this line has a no-break or other special space (U+00A0)",
		"[leases]\r\rattempts = 0":                          ":3: attempts is 0",
		"[leases]\n\nattempts = 0":                          ":3: attempts is 0: choose from 1 to 100",
		"[leases]\nstrict = [\"A:[\"]":                      `:2: "A:[" is not a glob`,
		"[people]\ngrace = \"2 days\"":                      `:2: "2 days" is not a duration`,
		"[agents]\nliveness = \"1ms\"":                      ":2: liveness is 1ms: choose from 1s",
		"[competitions]\na = 2\nb = 4":                      `:3: the competition on "b" has 4 slots`,
		"[aliases]\nb = \"c\"\na = \"b\"":                   `:3: "a" is an alias of "b", which is itself`,
		"[aliases]\nA:b = \"c\"":                            `goal ids go in "quotes"`,
		"[roles]\nadmin = [\"me\"]":                         `:2: "me" is not a key`,
		entry + entry:                                       ":4: the anchor abababab is listed twice",
		entry + "[[anchors]]\n":                             `:3: "" is not a key`,
		"[mesh]\nid = \"a b\"":                              `:2: "a b" is not a mesh id`,
		"[mesh]\nseeds = [\"/ip4/127.0.0.1\"]":              ":2: the mesh has seeds but no id",
		"[mesh]\nid='m'\nseeds=['/ip4/127.0.0.1']":          ":3: the seed \"/ip4/127.0.0.1\" does not say whose",
		"[mesh]\nid='m'\nseeds=['example.org:410']":         `:3: "example.org:410" is not an address`,
		strings.Repeat("\n", manifest.MaxBytes+1):           "is over 1048576 bytes",
	} {
		_, err := manifest.Parse([]byte(text))
		require.ErrorContains(t, err, want)
		require.Equal(t, fault.Misuse, fault.StatusOf(err))
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(full))
	f.Add([]byte("\"\\u001b[2J\" = 1\n\"\\u001b[2J\" = 2"))
	f.Fuzz(func(t *testing.T, data []byte) {
		read, err := manifest.Parse(data)
		if err != nil {
			require.Equal(t, fault.Misuse, fault.StatusOf(err))
			require.NotContains(t, err.Error(), "\x1b")
			return
		}
		require.NotNil(t, read.Rules)
	})
}

func TestTheManualsExampleShowsTheDefaults(t *testing.T) {
	page, err := os.ReadFile("../../../docs/manifest.md")
	require.NoError(t, err)
	_, example, _ := strings.Cut(string(page), "```toml")
	example, _, _ = strings.Cut(example, "```")
	read, err := manifest.Parse([]byte(example))
	require.NoError(t, err)
	shown := read.Rules.Policy
	shown.Strict, shown.Hedged, shown.Admins, shown.Aliases, shown.Competitions = nil, nil, nil, nil, nil
	require.Equal(t, anchor.DefaultPolicy(), shown)
}
