package sandbox

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

var seatbeltFilter = regexp.MustCompile(`(\(require-not )?\((?:subpath \(param "PATH(\d+)"\)|regex #"([^"]*)"|vnode-type DIRECTORY)\)`)

// allows reads a profile's rules for paths as macOS does, for a file that is no folder.
func (p seatbeltProfile) allows(operation, path string) bool {
	for rule := range strings.Lines(p.text) {
		operations, filters, found := strings.Cut(rule, " (require-all ")
		if !found || !slices.Contains(strings.Fields(operations), operation) {
			continue
		}
		fails := func(filter []string) bool {
			index, err := strconv.Atoi(filter[2])
			matches := err == nil && within(p.paths[index], path) || filter[3] != "" && regexp.MustCompile(filter[3]).MatchString(path)
			return matches == (filter[1] != "")
		}
		if !slices.ContainsFunc(seatbeltFilter.FindAllStringSubmatch(filters, -1), fails) {
			return true
		}
	}
	return false
}

func TestSeatbeltHidesWhatLandlockHides(t *testing.T) {
	const home = `/Users/zoë "(a+b)"`
	const repo, data = home + "/.work/repo", home + "/.work/repo/data"
	profile := seatbelt(Permissions{
		Read: []string{repo + "/.lake/out"}, Write: []string{repo + "/.lake/out"},
		Sources: []string{home, repo, data + "/checkout"}, Private: []string{home, data},
	})
	for name, readable := range map[string]bool{
		"A.lean": true, "goals/é.lean": true, "a.b/c": true, "node_modules2/A.lean": true, "data2/A.lean": true,
		".lake": true, ".lake/packages/p/P.lean": true, ".lake/out/p/.git/HEAD": true, "data/checkout/C.lean": true,
		".git/config": false, "goals/.DS_Store": false, "goals/._a.lean": false, "src/.env": false, "web/node_modules/x": false,
		".l": false, ".la/x": false, ".lak": false, ".lakes": false, ".local/x": false, ".lake/packages/p/.git/config": false,
		"data/key": false, "data/checkout/.git/config": false, "../other/A.lean": false, "../../letters": false,
	} {
		path := filepath.Join(repo, name)
		require.Equal(t, readable, profile.allows("file-read*", path), name)
		require.Equal(t, strings.HasPrefix(name, ".lake/out/"), profile.allows("file-write*", path), name)
	}
	require.NotContains(t, profile.text, "Users")
	require.Equal(t, strings.Count(profile.text, "("), strings.Count(profile.text, ")"))
	require.NotContains(t, profile.text, "network")
	require.Contains(t, seatbelt(Permissions{Network: true}).text, "(allow network-outbound")
}

func TestASeatbeltProfileDoesNotGrowWithTheFiles(t *testing.T) {
	repo := t.TempDir()
	permissions := Permissions{Sources: []string{repo}, Write: []string{repo + "/.lake"}}
	for i := range 20 { // more packages than Mathlib has
		folder := fmt.Sprint(repo, "/.lake/packages/package", i)
		require.NoError(t, os.MkdirAll(folder+"/.lake", 0o700))
		permissions.Sources = append(permissions.Sources, folder, folder+"/.lake")
	}
	before := seatbelt(permissions.resolved()).arguments()
	for _, name := range []string{".DS_Store", "._a.lean", "a.lean", "b.lean"} {
		require.NoError(t, os.WriteFile(filepath.Join(repo, name), nil, 0o600))
	}
	require.Equal(t, before, seatbelt(permissions.resolved()).arguments())
	require.Less(t, len(strings.Join(before, " ")), 1<<15, "half of what macOS takes")
}

// On macOS, /var and /tmp are links into /private.
func TestSeatbeltIsGivenPathsWithoutLinks(t *testing.T) {
	root := realPaths([]string{t.TempDir()})[0]
	require.NoError(t, os.MkdirAll(root+"/private/var/repo/data", 0o700))
	require.NoError(t, os.Symlink("private/var", root+"/var"))
	profile := seatbelt(Permissions{Sources: []string{root + "/var/repo"}, Private: []string{root + "/private/var/repo/data"}}.resolved())
	require.True(t, profile.allows("file-read*", root+"/private/var/repo/A.lean"))
	require.False(t, profile.allows("file-read*", root+"/private/var/repo/data/key"))
}
