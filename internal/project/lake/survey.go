package lake

import (
	"context"
	"maps"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/qedmesh/qedmesh/internal/project"
)

// survey finds the files that do not compile. Lake builds the targets, and Lean reads each file that
// fails. That gives it a stand-in, with which the next build gets to the files behind it.
type survey struct {
	workspace *Workspace
	tree      *tree
	targets   []*source
	// visit reads a file. It is called for several at once, and only after the broken files that one imports.
	visit   func(context.Context, *source) error
	visited map[string]bool
	// eager has a few files that are out of date read before any build, which is quicker if they are broken.
	eager bool

	loose map[string]bool // the targets that belong to no library, which Lake does not build
}

// run returns the errors of the last build, which no stand-in got past.
func (sv *survey) run(ctx context.Context) ([]project.Fault, error) {
	if len(sv.targets) == 0 {
		return nil, nil
	}
	outdated, upToDate, err := sv.outdated(ctx)
	if err == nil && sv.eager && len(outdated) <= sv.workspace.width {
		_, err = sv.visitAll(ctx, outdated)
	}
	var messages map[string][]Message
	for again := !upToDate || len(sv.workspace.shadow.current(sv.tree)) > 0; again && err == nil; {
		messages, err = sv.build(ctx)
		if err == nil {
			again, err = sv.visitAll(ctx, failedIn(messages))
		}
	}
	if err == nil {
		_, err = sv.visitAll(ctx, slices.Sorted(maps.Keys(sv.loose)))
	}
	var faults []project.Fault
	for _, path := range failedIn(messages) {
		for _, message := range slices.DeleteFunc(messages[path], func(m Message) bool { return m.Warning }) {
			faults = append(faults, project.Fault{File: sv.workspace.root.repoPath(path), Line: message.Line, Message: message.Text})
		}
	}
	return faults, err
}

func failedIn(messages map[string][]Message) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(messages)), func(path string) bool { return !slices.ContainsFunc(messages[path], isError) })
}

// visitAll visits those of the files that are the project's and are new, and reports whether any got a stand-in.
func (sv *survey) visitAll(ctx context.Context, paths []string) (replaced bool, err error) {
	before := len(sv.workspace.shadow.current(sv.tree))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(sv.workspace.width)
	for _, path := range paths {
		if s := sv.tree.sources[path]; s != nil && !s.importOnly && s.flaw == "" && !sv.visited[path] {
			sv.visited[path] = true
			group.Go(func() error { return sv.visit(ctx, s) })
		}
	}
	err = group.Wait()
	return len(sv.workspace.shadow.current(sv.tree)) > before, err
}

func (sv *survey) paths() (paths []string) {
	for _, s := range sv.targets {
		paths = append(paths, s.path)
	}
	return paths
}

// outdated lists the first files that Lake would build, and builds nothing. It fetches Mathlib's cache if that is due.
func (sv *survey) outdated(ctx context.Context) (paths []string, upToDate bool, err error) {
	ss := sv.workspace.setups
	if err := ss.turn.Acquire(ctx, 1); err != nil {
		return nil, false, err
	}
	defer ss.turn.Release(1)
	if err := ss.prepare(ctx, sv.tree); err != nil {
		return nil, false, err
	}
	sv.loose = map[string]bool{}
	for _, s := range sv.targets {
		if ss.libraries.Load().of(s.path).module == unknownModule {
			sv.loose[s.path] = true
		}
	}
	said, err := sv.checkout().askLake(ctx, sv.paths(), "--no-build")
	if err != nil || said.ok {
		return nil, said.ok, err
	}
	modules, _ := readReplay(said.log())
	if len(modules) == 0 {
		err = ss.checkConfig(ctx, sv.tree)
	} else if ss.wantsCache && lacksDependency(sv.tree, said.log()) {
		err, ss.wantsCache = ss.lake.fetchCache(ctx), false
	}
	for _, module := range slices.Sorted(maps.Keys(modules)) {
		paths = append(paths, targetOf(module, sv.paths()))
	}
	return paths, false, err
}

// checkout returns the checkout as a place to build in.
func (sv *survey) checkout() *scratch {
	return &scratch{workspace: sv.workspace, dir: sv.workspace.root.Lake, loose: sv.loose}
}

// build builds the targets: in the shadow if any file has a stand-in.
func (sv *survey) build(ctx context.Context) (messages map[string][]Message, err error) {
	build := func(place *scratch) error {
		place.loose, messages = sv.loose, map[string][]Message{}
		said, err := place.askLake(ctx, sv.paths())
		if err != nil {
			return err
		}
		if unexplained := place.collect(said, slices.Sorted(maps.Keys(sv.tree.sources)), messages); unexplained != nil {
			_, cause, _ := strings.Cut(unexplained.Error(), " failed: ")
			messages[sv.targets[0].path] = []Message{{Text: "Lake cannot build it: " + cause}}
		}
		return nil
	}
	if len(sv.workspace.shadow.current(sv.tree)) == 0 {
		err = build(sv.checkout())
	} else {
		err = sv.workspace.inShadow(ctx, sv.tree, build)
	}
	return messages, err
}
