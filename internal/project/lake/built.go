package lake

import (
	"context"
	"encoding/json"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/qedmesh/qedmesh/internal/fsutil"
)

// maxArtifacts is the number of builds that Lake is asked about at once. Their paths must fit a command line.
const maxArtifacts = 2000

// artifact is a build of a file that, by Lake's digests, is of the file and its
// imports as they stand.
type artifact struct {
	olean     string
	lastSorry int // the last line at which Lean warned of a sorry, or 0
}

// artifactOf returns a file's build, or nil if Lake would build it again. It asks about the
// companions too, and keeps the answers for as long as the tree is the same.
func (ss *setups) artifactOf(ctx context.Context, t *tree, s *source, companions []*source) (*artifact, error) {
	if ss.builtModule(t, s) == "" {
		return nil, nil
	}
	if err := ss.turn.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer ss.turn.Release(1)
	if ss.artifactsOf != t {
		ss.artifactsOf, ss.artifacts = t, map[*source]*artifact{}
	}
	if known, asked := ss.artifacts[s]; asked {
		return known, nil
	}
	var batch []*source
	for _, other := range append([]*source{s}, companions...) {
		if _, asked := ss.artifacts[other]; !asked && len(batch) < maxArtifacts && ss.builtModule(t, other) != "" {
			batch, ss.artifacts[other] = append(batch, other), nil
		}
	}
	err := ss.askArtifacts(ctx, t, batch)
	return ss.artifacts[s], err
}

// builtModule names the module of a file whose imports are built, if it was ever
// built itself. That spares Lake the question about all others.
func (ss *setups) builtModule(t *tree, s *source) string {
	known, _ := ss.recall(t, s)
	olean := strings.TrimSuffix(sourcePath(known.Name), ".lean") + ".olean"
	if !fsutil.Exists(filepath.Join(ss.lake.root.Lake, ".lake", "build", "lib", "lean", olean)) {
		return ""
	}
	return known.Name
}

// askArtifacts asks Lake for the builds of a batch. Lake answers for all or none, so it asks again without those that are out of date.
func (ss *setups) askArtifacts(ctx context.Context, t *tree, batch []*source) error {
	args := []string{"query", "--json", "--no-build"}
	for _, s := range batch {
		args = append(args, "./"+s.path+":olean")
	}
	said, err := ss.lake.run(ctx, ss.lake.root.Lake, args...)
	if err != nil {
		return err
	}
	outdated, lastSorry := readReplay(said.log())
	if !said.ok {
		rest := slices.DeleteFunc(slices.Clone(batch), func(s *source) bool { return outdated[ss.builtModule(t, s)] })
		if len(rest) == 0 || len(rest) == len(batch) {
			return nil
		}
		return ss.askArtifacts(ctx, t, rest)
	}
	answers := strings.Split(strings.TrimSpace(said.stdout), "\n") // a lakefile.lean may print before them
	if len(answers) < len(batch) {
		return fmt.Errorf("lake named the builds of %d of %d files", len(answers), len(batch))
	}
	for i, answer := range answers[len(answers)-len(batch):] {
		built := &artifact{lastSorry: lastSorry[batch[i].path]}
		if json.Unmarshal([]byte(answer), &built.olean) == nil {
			ss.artifacts[batch[i]] = built
		}
	}
	return nil
}

// readReplay finds in Lake's log the modules that failed, and by path each file's last warning of a sorry.
func readReplay(log string) (failed map[string]bool, lastSorry map[string]int) {
	failed, lastSorry = map[string]bool{}, map[string]int{}
	for line := range strings.SplitSeq(log, "\n") {
		if m := lakeFailure.FindStringSubmatch(line); m != nil {
			failed[m[1]] = true
		} else if m := lakeMessage.FindStringSubmatch(line); m != nil && strings.Contains(m[4], "sorry") {
			number, _ := strconv.Atoi(m[3]) // digits
			lastSorry[path.Clean(m[2])] = max(lastSorry[path.Clean(m[2])], number)
		}
	}
	return failed, lastSorry
}
