package datadir

import (
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/adrg/xdg"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/workspace"
)

// defaultParent returns the folder that contains the default data directories.
func defaultParent() string { return filepath.Join(xdg.DataHome, "qedmesh") }

// Find returns the data directory that the flags --repo and --data mean. By default
// each project has one of its own, outside its working tree.
func Find(repo, data string) (string, error) {
	dir, _, err := find(repo, data)
	return dir, err
}

// find also returns the Lake project's folder, if it has checked that the directory belongs to that.
func find(repo, data string) (dir, checked string, err error) {
	if data != "" {
		dir, err = filepath.Abs(data)
		if err != nil || repo == "" {
			return dir, "", err
		}
	}
	found, err := workspace.Locate(repo)
	switch {
	case err != nil && data != "":
		return dir, "", nil // a command that needs the project says so
	case err != nil:
		return "", "", err
	case data != "":
		return dir, found.Dir, requireOwner(context.Background(), dir, found)
	case found.Joined != nil:
		return found.Joined.Dir, found.Dir, nil
	}
	dir, err = ownDataDir(found)
	return dir, found.Dir, err
}

// FindWithProject returns the data directory and its project, and locks neither.
func FindWithProject(repo, data string) (dir string, found workspace.Repo, err error) {
	dir, err = Find(repo, data)
	if err != nil {
		return "", found, err
	}
	saved, err := ReadIdentity(dir)
	if err == nil {
		found, err = workspace.Locate(cmp.Or(repo, saved.Project, "."))
	}
	return dir, found, err
}

// ownDataDir returns the project's default data directory. If several repositories have been at one path, later ones get a number.
func ownDataDir(p workspace.Repo) (string, error) {
	first := defaultDataDir(p)
	entries, _ := os.ReadDir(defaultParent()) // absent means none
	taken := map[string]bool{}
	for _, entry := range entries {
		dir := filepath.Join(defaultParent(), entry.Name())
		if number, alike := strings.CutPrefix(dir, first); !alike || strings.Trim(number, "-0123456789") != "" {
			continue
		}
		if ours, err := belongs(context.Background(), dir, p); ours || err != nil {
			return dir, err
		}
		taken[dir] = true
	}
	dir := first
	for n := 2; taken[dir]; n++ {
		dir = fmt.Sprintf("%s-%d", first, n)
	}
	return dir, nil
}

func defaultDataDir(p workspace.Repo) string {
	path := crdt.Sum([]byte(p.Dir))
	return filepath.Join(defaultParent(), filepath.Base(p.Dir)+"-"+hex.EncodeToString(path[:4]))
}

// noteMove tells the user of an old data directory that may be this project's: its project is gone, and had the
// same name or parent. It does not take it over, since a wrong guess would put the project into another's mesh.
func (d *Dir) noteMove(note func(string)) {
	if first := defaultDataDir(d.Project); d.Project.Joined == nil && first != d.Path {
		note(fmt.Sprintf("another repository used to be here, so this one starts with a key of its own and in no mesh; if it is the same project, `qedmesh adopt %q` goes on with the old ones", first))
		return
	}
	entries, _ := os.ReadDir(defaultParent()) // this is only advice
	for _, entry := range entries {
		dir := filepath.Join(defaultParent(), entry.Name())
		other, _ := ReadIdentity(dir)
		if filepath.Base(other.Project) != filepath.Base(d.Project.Dir) && filepath.Dir(other.Project) != filepath.Dir(d.Project.Dir) {
			continue
		}
		if _, err := os.Stat(other.Project); errors.Is(err, fs.ErrNotExist) {
			note(fmt.Sprintf("if this project used to be %s, add --repo %q --data %q to go on with its key and proofs", other.Project, d.Project.Dir, dir))
		}
	}
}
