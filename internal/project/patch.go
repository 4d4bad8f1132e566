package project

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"github.com/aymanbagabas/go-udiff"
	"golang.org/x/sys/unix"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/fault"
)

// Write makes all of the edits under root, or none. It first writes each new text
// beside its file, with that file's owner and mode, and then renames them all. It
// refuses a file that has changed, is read-only, holds a conflict, or lies outside root.
func (p Patch) Write(root string) error { return p.WriteIf(root, func() error { return nil }) }

// WriteIf is Write with one more condition, which it checks just before the renames.
func (p Patch) WriteIf(root string, condition func() error) error {
	targets, err := p.targets(root)
	if err != nil {
		return err
	}
	var folders []string // that we made, outermost first
	cleanUp := func() {
		for _, t := range targets {
			_ = os.Remove(t.draft())
		}
		for _, folder := range slices.Backward(folders) {
			_ = os.Remove(folder)
		}
	}
	for _, t := range targets {
		made, err := t.stage()
		folders = append(folders, made...)
		if err != nil {
			cleanUp()
			return unwritable(t.Path, err)
		}
	}
	err = condition()
	if err == nil {
		_, err = p.targets(root) // staging many files takes long enough for an edit
	}
	if err != nil {
		cleanUp()
		return err
	}
	for i, t := range targets {
		if err := os.Rename(t.draft(), t.path); err != nil {
			undone := restore(targets[:i])
			cleanUp()
			if undone != nil {
				return fmt.Errorf("cannot replace %s (%w), nor undo the edits before it: %w", t.Path, err, undone)
			}
			return unwritable(t.Path, err)
		}
	}
	return nil
}

// Recover cleans up after a Write that may have been killed. If that made only some of
// its edits, Recover undoes them and reports true. A file that has changed since is left alone.
func (p Patch) Recover(root string) (undone bool, err error) {
	var written []target
	interrupted := false
	for _, edit := range p.Edits {
		t, err := edit.locate(root)
		if err != nil {
			continue // Write does not touch such a file
		}
		if os.Remove(t.draft()) == nil { // a draft goes only by taking its file's place
			interrupted = true
		}
		if t.holds(edit.After) {
			written = append(written, t)
		}
	}
	if !interrupted || len(written) == 0 {
		return false, nil
	}
	return true, restore(written)
}

// unwritable explains a failure after which every file is as it was.
func unwritable(name string, cause error) error {
	if errno, ok := errors.AsType[syscall.Errno](cause); ok {
		cause = errno // without the name of the draft
	}
	err := fmt.Errorf("%s cannot be written (%w), so no file was changed; `qedmesh apply --diff` prints the proofs", name, cause)
	if errors.Is(cause, fs.ErrPermission) {
		return fault.WithStatus(fault.No, err)
	}
	return err
}

// target is an edit, with the real path of its file.
type target struct {
	Edit
	path string
}

// targets checks every edit, and names all the files that stand in the way.
func (p Patch) targets(root string) ([]target, error) {
	const mostNamed = 5
	var targets []target
	var refusals []string
	byPath := map[string]Edit{}
	for _, edit := range p.Edits {
		t, err := edit.locate(root)
		if err == nil {
			err = t.check()
		}
		switch twin, linked := byPath[t.path]; {
		case err != nil:
			refusals = append(refusals, fmt.Sprintf("%s %v", edit.Path, err))
		case !linked:
			targets, byPath[t.path] = append(targets, t), edit
		case !bytes.Equal(twin.After, edit.After):
			refusals = append(refusals, fmt.Sprintf("%s is the same file as %s, with other proofs: apply the goals of one of them", edit.Path, twin.Path))
		}
	}
	if more := len(refusals) - mostNamed; more > 0 {
		refusals = append(refusals[:mostNamed], fmt.Sprintf("and %d more", more))
	}
	if len(refusals) > 0 {
		return nil, fault.Refusedf("nothing was written, because %s", strings.Join(refusals, "; "))
	}
	return targets, nil
}

// locate follows the links in the edit's path, so that a link stays a link.
func (e Edit) locate(root string) (target, error) {
	root, err := filepath.EvalSymlinks(root)
	if err != nil {
		return target{}, fmt.Errorf("cannot be found: %w", err)
	}
	wanted := filepath.Join(root, filepath.FromSlash(e.Path))
	existing := nearestExisting(wanted)
	path, err := filepath.EvalSymlinks(existing)
	if err != nil {
		return target{}, fmt.Errorf("cannot be found: %w", err)
	}
	path = filepath.Join(path, strings.TrimPrefix(wanted, existing))
	if inside, _ := filepath.Rel(root, path); !filepath.IsLocal(inside) {
		return target{}, fmt.Errorf("leads outside the repository, to %s: apply the other goals by name", path)
	}
	return target{e, path}, nil
}

// nearestExisting returns path, or else the nearest folder above it that exists.
func nearestExisting(path string) string {
	for {
		if _, err := os.Lstat(path); err == nil || path == filepath.Dir(path) {
			return path
		}
		path = filepath.Dir(path)
	}
}

var conflictMarkers = regexp.MustCompile(`(?ms)^<{7} .*^={7}\r?$.*^>{7} `)

// check says why the file may not be replaced, in words that follow its name.
func (t target) check() error {
	if !t.holds(t.Before) {
		return errors.New("changed while the proofs were being built: try again")
	}
	if t.Before == nil {
		return nil
	}
	// Root may write any file, so the mode counts too.
	if info, err := os.Stat(t.path); err != nil || info.Mode()&0o222 == 0 || unix.Access(t.path, unix.W_OK) != nil {
		return errors.New("is read-only: make it writable")
	}
	if conflictMarkers.Match(t.Before) {
		return errors.New("has conflict markers: resolve them first")
	}
	return nil
}

// holds reports whether the file has this content, where nil stands for no file.
func (t target) holds(content []byte) bool {
	current, err := os.ReadFile(t.path)
	if content == nil {
		return errors.Is(err, fs.ErrNotExist)
	}
	return err == nil && bytes.Equal(current, content)
}

// draft is where the new text waits. Its name is fixed, so that Recover can find it.
func (t target) draft() string {
	folder, name := filepath.Split(t.path)
	return filepath.Join(folder, ".qedmesh-"+crdt.Sum([]byte(name)).String()[:16])
}

// stage writes the draft, and returns the folders that it had to make.
func (t target) stage() (folders []string, err error) {
	nearest := nearestExisting(t.path)
	model, err := os.Stat(nearest) // the file itself, or the folder that a new one goes into
	if err != nil {
		return nil, err
	}
	isNew := nearest != t.path
	if isNew {
		for folder := filepath.Dir(t.path); folder != nearest; folder = filepath.Dir(folder) {
			folders = slices.Insert(folders, 0, folder)
		}
	}
	if err := os.MkdirAll(filepath.Dir(t.path), 0o777); err != nil {
		return folders, err
	}
	mode := model.Mode()
	if isNew {
		mode = 0o666
	}
	if err := writeSynced(t.draft(), t.After, mode.Perm()); err != nil {
		return folders, err
	}
	if !isNew {
		return nil, errors.Join(giveOwner(t.draft(), model), os.Chmod(t.draft(), mode))
	}
	if os.Geteuid() == 0 { // or the folder's owner could not edit what root has added
		for _, path := range append(folders, t.draft()) {
			err = errors.Join(err, giveOwner(path, model))
		}
	}
	return folders, err
}

func writeSynced(path string, content []byte, mode fs.FileMode) error {
	_ = os.Remove(path) // a killed Write may have left it
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	return errors.Join(err, file.Sync(), file.Close())
}

// giveOwner gives path the owner and group of model.
func giveOwner(path string, model fs.FileInfo) error {
	var current unix.Stat_t
	if err := unix.Lstat(path, &current); err != nil {
		return err
	}
	wanted, ok := model.Sys().(*syscall.Stat_t)
	if !ok || wanted.Uid == current.Uid && wanted.Gid == current.Gid { // some file systems refuse any chown
		return nil
	}
	err := os.Lchown(path, int(wanted.Uid), int(wanted.Gid))
	if errors.Is(err, fs.ErrPermission) && os.Geteuid() != 0 { // in a shared checkout, the group is all that one can keep
		return os.Lchown(path, -1, int(wanted.Gid))
	}
	return err
}

// restore puts back what the files held before their edits.
func restore(written []target) error {
	var failed error
	for _, t := range written {
		var err error
		t.After = t.Before
		if t.Before == nil {
			err = os.Remove(t.path)
		} else {
			_, err = t.stage()
		}
		if t.Before != nil && err == nil {
			err = os.Rename(t.draft(), t.path)
		}
		if err != nil {
			failed = errors.Join(failed, fmt.Errorf("%s keeps its proofs: %w", t.Path, err))
		}
	}
	return failed
}

// Diff returns the edits as a unified diff that `git apply` takes at the
// repository's root.
func (p Patch) Diff() string {
	var diff strings.Builder
	for _, edit := range p.Edits {
		from := diffLabel("a/" + edit.Path)
		if edit.Before == nil {
			from = "/dev/null"
		}
		diff.WriteString(udiff.Unified(from, diffLabel("b/"+edit.Path), string(edit.Before), string(edit.After)))
	}
	return diff.String()
}

// diffLabel ends a name that holds spaces with a tab, as git does.
func diffLabel(name string) string {
	if strings.Contains(name, " ") {
		return name + "\t"
	}
	return name
}
