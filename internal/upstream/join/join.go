// Package join owns what a donor's machine needs before it can work for a mesh,
// and its removal: a clone of the invite's repository, and the Lean that it pins.
package join

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/adrg/xdg"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/gossip"
	"github.com/qedmesh/qedmesh/internal/donor"
	"github.com/qedmesh/qedmesh/internal/donor/downloads"
	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/internal/forge/git"
	"github.com/qedmesh/qedmesh/internal/fsutil"
	"github.com/qedmesh/qedmesh/internal/project/lake"
	"github.com/qedmesh/qedmesh/internal/statefile"
	"github.com/qedmesh/qedmesh/internal/upstream/follow"
	"github.com/qedmesh/qedmesh/verify/sandbox"
	"github.com/qedmesh/qedmesh/verify/toolchain"
)

// What joining adds to the node's data directory.
const (
	recordFile = "joined.json"
	cloneDir   = "clone"
)

// Project is a repository that the user joined, or is about to.
type Project struct {
	// Dir is the node's data directory. It holds all but the toolchains.
	Dir string `json:"-"`

	Mesh   string `json:"mesh"`
	URL    string `json:"url"`
	Branch string `json:"branch"` // empty for the default one, until it is cloned
	Root   string `json:"root"`   // of the Lake project, within the repository
	// Toolchains are the folders of those that were installed for it.
	Toolchains []string `json:"toolchains"`
}

// Plan checks an invite and says where it would be set up: in dir, or by
// default in a folder of its own. It changes nothing and contacts nobody.
// agreed says that the user has joined this very project before.
func Plan(invite gossip.Invite, dir string) (project *Project, agreed bool, err error) {
	if invite.Repository == "" {
		return nil, false, fault.Usagef("the invite names no repository, as its project has no remote: get a copy of the project, and run `qedmesh run --invite INVITE` in it")
	}
	if err := git.CheckURL(invite.Repository, true); err != nil {
		return nil, false, fault.Usagef("the invite is not safe to use: %w", err)
	}
	if err := sandbox.Available(); err != nil {
		return nil, false, fault.Usagef("joining builds other people's code, and needs the sandbox: %w; see `qedmesh doctor`", err)
	}
	project = &Project{Mesh: invite.Mesh(), URL: invite.Repository, Branch: invite.Branch, Root: path.Clean(invite.Root)}
	project.Dir, err = filepath.Abs(cmp.Or(dir, project.defaultDir()))
	if err != nil {
		return nil, false, err
	}
	earlier, err := Open(project.Dir)
	switch {
	case err != nil:
		return nil, false, err
	case earlier == nil:
		// Leaving deletes the folder, so it must hold nothing else.
		if !isEmpty(project.Dir) {
			return nil, false, fault.Usagef("%s is not empty: give --data a new folder", project.Dir)
		}
		return project, false, nil
	case earlier.Mesh != project.Mesh || earlier.URL != project.URL || earlier.Root != project.Root ||
		earlier.Branch != cmp.Or(project.Branch, earlier.Branch):
		return nil, false, fault.Usagef("%s has joined %s with another invite: run `qedmesh leave` first, or give --data a new folder", project.Dir, earlier.URL)
	}
	return earlier, true, nil
}

// isEmpty reports whether a folder is empty or absent. It ignores the file that macOS's Finder leaves.
func isEmpty(dir string) bool {
	entries, _ := os.ReadDir(dir) // absent means empty
	return len(entries) == 0 || len(entries) == 1 && entries[0].Name() == ".DS_Store"
}

func parentDir() string { return filepath.Join(xdg.DataHome, "qedmesh", "joined") }

var outsideName = regexp.MustCompile(`[^A-Za-z0-9_]+`)

func (p *Project) defaultDir() string {
	name := outsideName.ReplaceAllString(strings.TrimSuffix(path.Base(p.URL), ".git"), "_")
	mesh := crdt.Sum([]byte(p.Mesh))
	return filepath.Join(parentDir(), fmt.Sprintf("%.40s-%x", name, mesh[:4]))
}

// Open returns the project that was joined in a data directory, or nil.
func Open(dir string) (*Project, error) {
	project := &Project{Dir: dir}
	if err := statefile.Load(filepath.Join(dir, recordFile), project); err != nil || project.URL == "" {
		return nil, err
	}
	return project, nil
}

// Owning returns the project whose clone has the given root, or nil if that is a user's own.
func Owning(root string) (*Project, error) {
	if filepath.Base(root) != cloneDir {
		return nil, nil
	}
	return Open(filepath.Dir(root))
}

// All returns the projects that were joined in their default folders.
func All() []*Project {
	entries, _ := os.ReadDir(parentDir()) // absent means none
	var all []*Project
	for _, entry := range entries {
		if project, _ := Open(filepath.Join(parentDir(), entry.Name())); project != nil {
			all = append(all, project)
		}
	}
	return all
}

func (p *Project) save() error { return statefile.Save(filepath.Join(p.Dir, recordFile), p) }

func (p *Project) clone() string { return filepath.Join(p.Dir, cloneDir) }

// LakeDir returns the Lake project's folder in the clone.
func (p *Project) LakeDir() string { return filepath.Join(p.clone(), p.Root) }

// SetUp clones the repository and installs its Lean, within the caps on network
// and disk, and runs none of its code. It resumes where an interrupted call stopped.
func (p *Project) SetUp(ctx context.Context, caps func() (donor.Caps, error), progress io.Writer) error {
	first := fsutil.Missing(filepath.Join(p.Dir, recordFile))
	err := donor.Download(ctx, p.Dir, caps, func(ctx context.Context) error {
		if fsutil.Missing(p.clone()) {
			_, _ = fmt.Fprintf(progress, "Cloning %s\n", p.URL)
			if err := p.download(ctx); err != nil {
				return err
			}
		}
		return p.InstallLean(ctx, p.LakeDir(), progress)
	})
	// Nothing is left of a bad invite, so a better one can take its place. A cap must keep its count of the day's traffic.
	if first && fsutil.Missing(p.clone()) && fault.StatusOf(err) != fault.No {
		err = errors.Join(err, os.RemoveAll(p.Dir))
	}
	return err
}

func (p *Project) download(ctx context.Context) error {
	partial := git.Repo{Dir: p.clone() + ".partial"}
	if err := errors.Join(os.MkdirAll(p.Dir, 0o700), p.save(), os.RemoveAll(partial.Dir)); err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(partial.Dir) }()
	// Old versions of files are most of a repository, and are never needed.
	args := []string{"clone", "--quiet", "--no-checkout", "--single-branch", "--no-tags", "--no-local", "--filter=blob:none", "--origin=origin"}
	if p.Branch != "" {
		args = append(args, "--branch="+p.Branch)
	}
	if _, err := (git.Repo{Dir: p.Dir}).Run(ctx, append(args, "--", p.URL, partial.Dir)...); err != nil {
		return fmt.Errorf("%w; check that you can reach %s, or ask for a new invite", err, p.URL)
	}
	branch, err := partial.Branch(ctx)
	if err != nil {
		return err
	}
	head, err := partial.Resolve(ctx, "HEAD")
	if err != nil {
		return err
	}
	if err := follow.Unpack(ctx, partial, head, partial.Dir, filepath.Join(partial.Dir, ".git", "index")); err != nil {
		return err
	}
	// The invite's folder could be outside the clone, in one of the user's own projects.
	top, _ := filepath.EvalSymlinks(partial.Dir)
	root, err := lake.Locate(filepath.Join(partial.Dir, p.Root))
	if err != nil || root.Repo != top || branch == "" {
		return fault.Usagef("%s has no Lake project in the folder %q of the branch %q: ask for a new invite", p.URL, p.Root, p.Branch)
	}
	p.Branch = branch
	if err := p.save(); err != nil {
		return err
	}
	return os.Rename(partial.Dir, p.clone())
}

var officialPin = regexp.MustCompile(`^(leanprover/lean4(-nightly)?:)?[^:]*$`)

// InstallLean installs the toolchain that the project in dir pins, if it is missing.
func (p *Project) InstallLean(ctx context.Context, dir string, progress io.Writer) error {
	pin, err := toolchain.PinOf(dir)
	if err != nil {
		return err
	}
	if _, err := pin.Find(); err == nil {
		return nil
	}
	if !officialPin.MatchString(pin.Name) {
		return fault.Refusedf("the project asks for %s, which is not a release of Lean's own: if you trust it, install it with elan and try again", pin.Name)
	}
	defer downloads.Watch(ctx, downloads.Received())()
	installed, err := pin.Install(ctx, progress)
	if err != nil {
		return err
	}
	p.Toolchains = append(p.Toolchains, installed.Root)
	return p.save()
}
