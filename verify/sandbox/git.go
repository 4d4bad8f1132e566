package sandbox

import (
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/qedmesh/qedmesh/internal/fsutil"
)

// GitAvailable returns nil if a confined build can run git, and otherwise why not.
// Lake asks git about each package, and deletes one that it gets no answer for.
func GitAvailable() error {
	_, err := confinedGit()
	return err
}

var confinedGit = sync.OnceValues(findGit)

// A gitProgram is the path of a git, with no link in it.
type gitProgram string

// findGit returns a git that runs in the sandbox: the user's, or else the system's.
func findGit() (gitProgram, error) {
	var failures []error
	for _, name := range []string{"git", "/usr/bin/git"} {
		path, _ := exec.LookPath(name)
		for _, target := range realPaths([]string{path}) {
			git := gitProgram(realProgram(target))
			err := probe(Permissions{Read: git.files()}, `GIT_CONFIG_NOSYSTEM=1 "$0" --version`, string(git))
			if err == nil {
				return git, nil
			}
			failures = append(failures, fmt.Errorf("%s does not run in the sandbox: %w", git, err))
		}
	}
	if len(failures) == 0 {
		return "", errors.New("git is not installed")
	}
	return "", failures[0]
}

// files returns what git needs of the folder that it is installed in, which may be the user's home.
func (g gitProgram) files() []string {
	prefix := filepath.Dir(filepath.Dir(string(g)))
	files := []string{string(g), filepath.Join(prefix, "libexec", "git-core"), filepath.Join(prefix, "share", "git-core")}
	if fsutil.Exists(filepath.Join(prefix, "conda-meta")) {
		files = append(files, filepath.Join(prefix, "lib")) // conda's git brings its own libraries
	}
	return files
}

// addTo returns a copy of a confined command that can run this git. It comes before /usr/bin on the PATH.
func (g gitProgram) addTo(c Command) Command {
	permissions := *c.Permissions
	permissions.Read = slices.Concat(permissions.Read, g.files())
	c.Permissions, c.Env = &permissions, slices.Clone(c.Env)
	for i, entry := range c.Env {
		list, isPath := strings.CutPrefix(entry, "PATH=")
		folders, folder := filepath.SplitList(list), filepath.Dir(string(g))
		if isPath && !slices.Contains(folders, folder) {
			folders = slices.Insert(folders, max(slices.Index(folders, "/usr/bin"), 0), folder)
			c.Env[i] = "PATH=" + strings.Join(folders, string(filepath.ListSeparator))
		}
	}
	return c
}

// withGit lets a confined build run git.
func (c Command) withGit() Command {
	if c.Permissions == nil || len(c.Permissions.Write) == 0 {
		return c
	}
	git, err := confinedGit()
	if err != nil {
		return c // a project without packages needs none
	}
	return git.addTo(c)
}
