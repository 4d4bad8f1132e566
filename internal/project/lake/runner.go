package lake

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/internal/project"
	"github.com/qedmesh/qedmesh/verify/progress"
	"github.com/qedmesh/qedmesh/verify/sandbox"
	"github.com/qedmesh/qedmesh/verify/toolchain"
)

// runner runs Lake on a project, or on a copy of it.
type runner struct {
	root       Root
	checkout   string // the Lake root that root is a copy of, if it is one
	lean       toolchain.Toolchain
	supervisor *sandbox.Supervisor
	trusted    bool
	shared     []string // read whole, for Lake asks git about the packages there
	private    []string
	yieldAfter time.Duration
	waits      *progress.Reporter
	download   Downloader
}

// outcome is what Lake said, and whether it succeeded.
type outcome struct {
	ok             bool
	stdout, stderr string
}

func (o outcome) log() string { return o.stdout + "\n" + o.stderr }

// invocation is one call of Lake.
type invocation struct {
	dir   string
	args  []string
	stdin string
	// stdout, if set, makes the writer that gets the standard output in place of the outcome.
	stdout func() io.Writer
	// purpose is what the user is told if it takes long. By default it follows from the command.
	purpose string
}

// run runs Lake. It returns an error only if Lake could not run to its end.
func (r *runner) run(ctx context.Context, dir string, args ...string) (outcome, error) {
	return r.invoke(ctx, invocation{dir: dir, args: args})
}

func (r *runner) invoke(ctx context.Context, call invocation) (said outcome, err error) {
	purpose := "Lake is checking and building the imports"
	if call.dir != r.root.Lake {
		purpose = "Lake is building the edited files in a copy of the project"
		building, stop := context.WithCancel(ctx)
		defer stop()
		go keepSweeping(building, call.dir)
	}
	wait := r.waits.Begin(cmp.Or(call.purpose, purpose))
	defer wait.End()
	err = r.inTurn(ctx, func(ctx context.Context) (err error) {
		said, err = r.runLocked(ctx, call, wait)
		return err
	})
	return said, err
}

func (r *runner) runLocked(ctx context.Context, call invocation, wait *progress.Wait) (outcome, error) {
	command := sandbox.Command{
		Path: r.lean.Bin("lake"), Dir: call.dir, Stdin: strings.NewReader(call.stdin), Progress: wait.Output(), Log: wait.Output(),
		// Left to itself, Lake may rewrite lean-toolchain.
		Args: append([]string{"--keep-toolchain", "--no-ansi"}, call.args...),
	}
	if call.stdout != nil {
		command.Stdout = call.stdout()
	}
	if r.trusted {
		command.Env = r.userEnv()
	} else if err := r.confine(&command); err != nil {
		return outcome{}, err
	}
	output, err := r.supervisor.Run(ctx, command, sandbox.Limits{})
	if _, failed := errors.AsType[*exec.ExitError](err); err != nil && !failed {
		return outcome{}, fmt.Errorf("run lake: %w", err)
	}
	return outcome{ok: err == nil, stdout: string(output.Stdout), stderr: string(output.Stderr)}, nil
}

// userEnv is the user's environment with the project's toolchain in front. A lakefile
// is the repository's code, and GitHub's token is for our own git alone.
func (r *runner) userEnv() []string {
	path := filepath.Dir(r.lean.Bin("lake")) + string(filepath.ListSeparator) + os.Getenv("PATH")
	isToken := func(entry string) bool {
		return strings.HasPrefix(entry, "GH_TOKEN=") || strings.HasPrefix(entry, "GITHUB_TOKEN=")
	}
	return append(slices.DeleteFunc(os.Environ(), isToken), "PATH="+path, "LEAN_SYSROOT="+r.lean.Root)
}

// emptyManifest is what Lake writes for a project that requires nothing.
const emptyManifest = `{"version": "1.1.0", "packagesDir": ".lake/packages", "packages": [], "lakeDir": ".lake"}` + "\n"

// confine lets a command write only under the .lake folders of the repository.
func (r *runner) confine(command *sandbox.Command) error {
	if err := sandbox.Available(); err != nil {
		return fault.Usagef("fetched commits are built only in a sandbox, and %w: run qedmesh in a clone of your own instead", err)
	}
	if err := createNew(filepath.Join(command.Dir, ManifestName), emptyManifest); err != nil {
		return err
	}
	var writable []string
	for _, folder := range slices.Concat([]string{command.Dir, r.root.Lake}, ReadManifest(command.Dir).pathPackages(command.Dir)) {
		folder, err := filepath.EvalSymlinks(folder)
		if err != nil || (!within(r.root.Repo, folder) && !within(command.Dir, folder)) {
			continue
		}
		build := filepath.Join(folder, ".lake")
		if err := os.Mkdir(build, 0o777); err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
		if info, err := os.Lstat(build); err != nil || !info.IsDir() {
			return fault.Usagef("%s is not a plain folder, so it cannot be built in the sandbox: remove it", build)
		}
		writable = append(writable, build)
	}
	command.Env = append(r.lean.Env(), "TMPDIR="+filepath.Join(command.Dir, ".lake"))
	command.Permissions = &sandbox.Permissions{
		Read: append([]string{r.lean.Root}, r.shared...), Write: writable,
		Sources: []string{command.Dir, r.root.Lake, r.root.Repo}, Private: r.private,
	}
	return nil
}

func createNew(path, content string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	if err != nil {
		return err
	}
	_, err = file.WriteString(content)
	return errors.Join(err, file.Close())
}

func within(folder, path string) bool { return filepath.IsLocal(relative(folder, path)) }

// packageFolders are where a user's own project may keep its packages, outside the
// repository: behind links, or beside it.
func packageFolders(root Root) []string {
	packages := ReadManifest(root.Lake).pathPackages(root.Lake)
	fetched := filepath.Join(root.Lake, ".lake", "packages")
	entries, _ := os.ReadDir(fetched) // there may be none
	for _, entry := range entries {
		packages = append(packages, filepath.Join(fetched, entry.Name()))
	}
	var folders []string
	for _, folder := range append(packages, root.Lake) {
		folders = append(folders, folder, filepath.Join(folder, ".lake"))
	}
	return folders
}

// artifactFolders are where it may keep what it builds: behind a link, or in Lake's cache.
func artifactFolders(root Root) []string {
	folders := []string{filepath.Join(root.Lake, ".lake", "build"), os.Getenv("LAKE_CACHE_DIR")}
	if cache, err := os.UserCacheDir(); err == nil {
		folders = append(folders, filepath.Join(cache, "lake"))
	}
	return folders
}

// firstError picks the line of Lake's output that says most about a failure.
func firstError(log string) string {
	for line := range strings.Lines(log) {
		if text, ok := strings.CutPrefix(line, "error: "); ok {
			return strings.TrimSpace(text)
		}
	}
	return project.OneLine(log)
}
