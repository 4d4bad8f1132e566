package lake

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/qedmesh/qedmesh/internal/project"
	"github.com/qedmesh/qedmesh/verify/worker"
)

// Mathlib is the name of Mathlib's package.
const Mathlib = "mathlib"

// Downloader runs a download when the user's caps allow it, and may run it again after a pause.
type Downloader func(ctx context.Context, download func(context.Context) error) error

// usesMathlib reports whether the project is Mathlib or requires it.
func (l *libraries) usesMathlib() bool {
	return (l.lakefile != nil && l.lakefile.Name == Mathlib) ||
		slices.ContainsFunc(ReadManifest(l.root).Packages, func(p Package) bool { return p.Name == Mathlib })
}

// buildImports runs a command that prints so many setups. If Lake would have to compile
// Mathlib for it, Mathlib's cache is fetched first.
func (ss *setups) buildImports(ctx context.Context, t *tree, call invocation, count int) ([]worker.Setup, outcome, error) {
	if ss.wantsCache {
		dry := call
		dry.args = append([]string{"--no-build"}, call.args...)
		answers, said, err := ss.lake.askSetups(ctx, dry, count)
		if err != nil || said.ok {
			return answers, said, err
		}
		if lacksDependency(t, said.log()) {
			if err := ss.lake.fetchCache(ctx); err != nil {
				return nil, said, err
			}
			ss.wantsCache = false
		}
	}
	return ss.lake.askSetups(ctx, call, count)
}

// lacksDependency reports whether a run with --no-build stopped at a module that the cache
// may have: one of Mathlib's, or of any other package than the project.
func lacksDependency(t *tree, log string) bool {
	outdated, _ := readReplay(log)
	for module := range outdated {
		isOwn := slices.ContainsFunc(t.bySuffix[sourcePath(module)], func(s *source) bool { return !s.importOnly })
		if isModule := !strings.Contains(module, " "); isModule && (!isOwn || strings.HasPrefix(module, "Mathlib.")) {
			return true
		}
	}
	return false
}

// fetchCache runs `lake exe cache get`. If that leaves Lake to compile Mathlib, it tells the user.
func (r *runner) fetchCache(ctx context.Context) error {
	r.waits.Tell("some imports are not built here, so Mathlib's cache is fetched with `lake exe cache get`, which takes some minutes")
	var said outcome
	fetch := func(ctx context.Context) (err error) {
		said, err = r.invoke(ctx, invocation{dir: r.root.Lake, args: []string{"exe", "cache", "get"}, purpose: FetchingCache})
		return err
	}
	var err error
	if r.download != nil {
		err = r.download(ctx, fetch)
	} else {
		err = fetch(ctx)
	}
	if warning := CacheWarning(said.ok, said.log()); err == nil && warning != "" {
		r.waits.Tell(warning)
	}
	return err
}

// CacheFolder is where `lake exe cache get` keeps the user's downloads, on every system.
func CacheFolder() string {
	caches := cmp.Or(os.Getenv("XDG_CACHE_HOME"), filepath.Join(os.Getenv("HOME"), ".cache"))
	return cmp.Or(os.Getenv("MATHLIB_CACHE_DIR"), filepath.Join(caches, Mathlib))
}

// FetchingCache names the wait for `lake exe cache get`.
const FetchingCache = "fetching Mathlib's cache"

// CacheWarning says what a run of `lake exe cache get` has left undone, if anything.
// The program succeeds even when the cache lacks files.
func CacheWarning(succeeded bool, log string) string {
	const outlook = "Lake will compile what is missing, which for all of Mathlib takes hours"
	switch {
	case !succeeded:
		lines := strings.FieldsFunc(strings.TrimSpace(log), func(r rune) bool { return r == '\n' || r == '\r' })
		return fmt.Sprintf("`lake exe cache get` failed with %q. %s; to avoid that, stop qedmesh and run that command until it succeeds",
			project.OneLine(strings.Join(lines[max(0, len(lines)-2):], " ")), outlook)
	case strings.Contains(log, "some files were not found in the cache"):
		return "Mathlib's cache lacks files of this revision. " + outlook
	default:
		return ""
	}
}
