package lake

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/internal/fsutil"
)

// searchDepth is how many folders down Locate looks for a project.
const searchDepth = 4

// Root says where a project is. Both paths are absolute, without symbolic links.
type Root struct {
	Repo string // the git working tree, or Lake outside one
	Lake string // the folder with the lakefile
}

// Locate finds the Lake project that dir is in, or else the one nearest below it.
func Locate(dir string) (Root, error) {
	dir, err := filepath.Abs(dir)
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil {
		return Root{}, fault.Usagef("cannot open the repository: %w", err)
	}
	project, ok := nearestAbove(dir, hasLakefile, isRepository)
	if !ok {
		project, err = onlyProjectBelow(dir)
		if err != nil {
			return Root{}, fault.Usage(err)
		}
	}
	repo, ok := nearestAbove(project, isRepository, isRepository)
	if !ok {
		repo = project
	}
	return Root{Repo: repo, Lake: project}, nil
}

// nearestAbove climbs from dir to the first wanted folder, and no higher than last.
func nearestAbove(dir string, wanted, last func(string) bool) (string, bool) {
	for !wanted(dir) {
		if last(dir) || dir == filepath.Dir(dir) {
			return "", false
		}
		dir = filepath.Dir(dir)
	}
	return dir, true
}

// onlyProjectBelow finds the one project under dir. It looks only inside a repository: in any other
// folder, such as the user's home, a project further down is not one that they pointed at.
func onlyProjectBelow(dir string) (string, error) {
	_, inRepository := nearestAbove(dir, isRepository, isRepository)
	level := []string{dir}
	for depth := 0; inRepository && depth < searchDepth; depth++ {
		level = subfolders(level)
		projects := slices.DeleteFunc(slices.Clone(level), func(dir string) bool { return !hasLakefile(dir) })
		if len(projects) == 1 {
			return projects[0], nil
		}
		if len(projects) > 1 {
			return "", fmt.Errorf("%s holds several Lake projects (%s): choose one with --repo", dir, strings.Join(projects, ", "))
		}
	}
	return "", fmt.Errorf("%s is not in a Lake project: it has no lakefile.toml or lakefile.lean; go to one, name it with --repo, or get one with `qedmesh join INVITE`", dir)
}

func subfolders(dirs []string) []string {
	var found []string
	for _, dir := range dirs {
		entries, _ := os.ReadDir(dir) // a folder that cannot be read holds no project for us
		for _, entry := range entries {
			if entry.IsDir() && !isForeign(entry.Name()) {
				found = append(found, filepath.Join(dir, entry.Name()))
			}
		}
	}
	return found
}

// isForeign reports whether a file or folder of that name is a tool's, not the project's.
func isForeign(name string) bool {
	return strings.HasPrefix(name, ".") || name == "lake-packages" || name == "node_modules"
}

func hasLakefile(dir string) bool {
	return fsutil.Exists(filepath.Join(dir, "lakefile.toml")) || fsutil.Exists(filepath.Join(dir, "lakefile.lean"))
}

func isRepository(dir string) bool { return fsutil.Exists(filepath.Join(dir, ".git")) }

// Folder is the project's slash-separated path in the repository, "." at its root.
func (r Root) Folder() string {
	return filepath.ToSlash(relative(r.Repo, r.Lake))
}

// repoPath turns a path from the Lake root into one from the repository's root.
func (r Root) repoPath(lakePath string) string { return path.Join(r.Folder(), lakePath) }

// lakePath is the inverse of repoPath.
func (r Root) lakePath(repoPath string) string {
	return filepath.ToSlash(relative(r.Lake, filepath.Join(r.Repo, filepath.FromSlash(repoPath))))
}

func relative(base, target string) string {
	rel, _ := filepath.Rel(base, target) // cannot fail on two absolute paths
	return rel
}

// fetchedMark is where no commit and no sandboxed build can remove it.
const fetchedMark = ".git/qedmesh-fetched"

// MarkFetched records that a repository holds files that the user has not
// vouched for. No project in it is then trusted, whichever command opens it.
func MarkFetched(repo string) error {
	mark := filepath.Join(repo, fetchedMark)
	if err := os.MkdirAll(filepath.Dir(mark), 0o750); err != nil {
		return err
	}
	return os.WriteFile(mark, nil, 0o600)
}

// Fetched reports whether dir, a path without links, is under a marked repository.
func Fetched(dir string) bool {
	marked := func(dir string) bool { return fsutil.Exists(filepath.Join(dir, fetchedMark)) }
	_, found := nearestAbove(dir, marked, marked)
	return found
}
