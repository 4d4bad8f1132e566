package git

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/qedmesh/qedmesh/internal/fault"
)

// ID is a commit's full name in hexadecimal.
type ID string

// ErrNotRepository is wrapped by Open's error for a directory outside any repository.
var ErrNotRepository = errors.New("not in a git repository")

// Open returns the repository that holds dir. Its Dir is the working tree's root.
func Open(ctx context.Context, dir string) (Repo, error) {
	root, err := Repo{Dir: dir}.Run(ctx, "rev-parse", "--show-toplevel")
	if failed, ok := errors.AsType[*Error](err); ok && strings.Contains(failed.Message, "not a git repository") {
		return Repo{}, fault.Usagef("%s is %w: run this in a clone, or name one with --repo", dir, ErrNotRepository)
	}
	return Repo{Dir: root}, err
}

// CommonDir returns the .git directory that all of the clone's working trees share.
func (r Repo) CommonDir(ctx context.Context) (string, error) {
	return r.Run(ctx, "rev-parse", "--path-format=absolute", "--git-common-dir")
}

// Branch returns the current branch, or "" if HEAD is detached.
func (r Repo) Branch(ctx context.Context) (string, error) {
	ref, err := r.Run(ctx, "symbolic-ref", "--quiet", "HEAD")
	if exitedWith(err, 1) {
		return "", nil
	}
	return strings.TrimPrefix(ref, heads), err
}

// Remotes returns each remote's URL by its name, as configured. A URL may hold
// a password: pass it through Redact before showing or sending it.
func (r Repo) Remotes(ctx context.Context) (map[string]string, error) {
	out, err := r.Run(ctx, "config", "--null", "--get-regexp", `^remote\..*\.url$`)
	if err != nil && !exitedWith(err, 1) {
		return nil, err
	}
	remotes := map[string]string{}
	for entry := range strings.SplitSeq(out, "\x00") {
		key, url, ok := strings.Cut(entry, "\n")
		if name := strings.TrimSuffix(strings.TrimPrefix(key, "remote."), ".url"); ok && remotes[name] == "" {
			remotes[name] = url
		}
	}
	return remotes, nil
}

// Config returns a setting, or "" if it is unset.
func (r Repo) Config(ctx context.Context, key string) (string, error) {
	value, err := r.Run(ctx, "config", "--get", "--", key)
	if exitedWith(err, 1) {
		return "", nil
	}
	return value, err
}

// Resolve returns the commit that a revision such as "HEAD" names.
func (r Repo) Resolve(ctx context.Context, revision string) (ID, error) {
	id, err := r.Run(ctx, "rev-parse", "--verify", "--end-of-options", revision+"^{commit}")
	if err != nil {
		return "", fmt.Errorf("find commit %q: %w", revision, err)
	}
	return ID(id), nil
}

// Changed lists the paths that differ between two commits: all of them, or
// only those within the given paths.
func (r Repo) Changed(ctx context.Context, from, to ID, within ...string) ([]string, error) {
	args := []string{"diff-tree", "-r", "-z", "--name-only", "--end-of-options", string(from), string(to), "--"}
	out, err := r.Run(ctx, append(args, within...)...)
	return strings.FieldsFunc(out, func(c rune) bool { return c == 0 }), err
}

// Contains reports whether ancestor is in the history of commit.
func (r Repo) Contains(ctx context.Context, commit, ancestor ID) (bool, error) {
	_, err := r.Run(ctx, "merge-base", "--is-ancestor", "--end-of-options", string(ancestor), string(commit))
	if exitedWith(err, 1) {
		return false, nil
	}
	return err == nil, err
}

// File returns a file's content at a commit.
func (r Repo) File(ctx context.Context, commit ID, path string) ([]byte, error) {
	return r.pipe(ctx, nil, "cat-file", "blob", "--end-of-options", string(commit)+":"+path)
}

// LocalCommits returns the commits that the clone has, of many that are named in hexadecimal.
func (r Repo) LocalCommits(ctx context.Context, names []string) (map[string]ID, error) {
	var asked []byte
	for _, name := range names {
		asked = fmt.Appendf(asked, "%s %[1]s\n", name)
	}
	// A partial clone would otherwise ask its remote for each one that it lacks.
	out, err := r.with("GIT_NO_LAZY_FETCH=1").pipe(ctx, asked, "cat-file", "--batch-check=%(objecttype) %(objectname) %(rest)")
	held := map[string]ID{}
	for line := range strings.Lines(string(out)) {
		if fields := strings.Fields(line); len(fields) == 3 && fields[0] == "commit" {
			held[fields[2]] = ID(fields[1])
		}
	}
	return held, err
}
