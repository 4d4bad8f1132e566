// Package repository tells one repository from another, so that a data directory
// serves only its own, and says which of a working tree's files git ignores.
package repository

import (
	"context"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/qedmesh/qedmesh/internal/forge/git"
	"github.com/qedmesh/qedmesh/internal/inode"
)

// Identity is what stays the same about a repository while it is edited, moved or cloned again.
type Identity struct {
	Path   string      `json:"path"` // where it was last seen, for messages
	Clone  inode.Stamp `json:"clone"`
	Origin string      `json:"origin,omitempty"` // without scheme, user or ".git"
	Roots  []string    `json:"roots,omitempty"`  // its first commits, unless it is shallow or has none
	// Plain marks a folder that is in no git repository. Clone is then the folder's own stamp.
	Plain bool `json:"plain,omitempty"`
}

func stampOfClone(root string) inode.Stamp { return inode.StampOf(filepath.Join(root, ".git")) }

// ClonedBefore reports whether the repository at root is known to have been there at a time.
func ClonedBefore(root string, then time.Time) bool {
	stamp := stampOfClone(root)
	if stamp == (inode.Stamp{}) {
		stamp = inode.StampOf(root)
	}
	return stamp.Born != 0 && stamp.Born <= then.UnixNano()
}

// Identify reads the identity of the repository at root. It contacts no remote.
func Identify(ctx context.Context, root string) Identity {
	return Identity{}.Update(ctx, root)
}

// Update returns the identity of the repository at root, which is known to be this one.
// What git cannot say is left out, and makes a later match less likely.
func (id Identity) Update(ctx context.Context, root string) Identity {
	clone, now := cloneAt(root), Identity{Path: root, Clone: stampOfClone(root), Roots: id.Roots}
	if now.Clone == (inode.Stamp{}) {
		return Identity{Path: root, Clone: inode.StampOf(root), Plain: true}
	}
	origin, _ := clone.Config(ctx, "remote.origin.url")
	now.Origin = normalize(origin)
	if len(now.Roots) > 0 { // finding them reads the whole history
		return now
	}
	if shallow, _ := clone.Run(ctx, "rev-parse", "--is-shallow-repository"); shallow == "false" {
		roots, _ := clone.Run(ctx, "rev-list", "--max-parents=0", "HEAD", "--")
		now.Roots = strings.Fields(roots)
	}
	return now
}

// IsClone reports whether root holds the very clone that was identified. It runs no git.
func (id Identity) IsClone(root string) bool {
	if id.Plain {
		return id.Clone == inode.StampOf(root) && stampOfClone(root) == inode.Stamp{}
	}
	// File systems hand a deleted folder's inode to the next one.
	return id.Clone.Born != 0 && id.Clone == stampOfClone(root)
}

// Matches reports whether root holds this repository: the same clone, or another of
// the same origin and history. A shared history is not enough, since a private fork has that.
func (id Identity) Matches(ctx context.Context, root string) bool {
	if id.IsClone(root) {
		return true
	}
	other := Identify(ctx, root)
	if id.Plain { // `git init` may have been run since, but a clone has an origin
		return id.Clone.Born != 0 && id.Clone == inode.StampOf(root) && other.Origin == ""
	}
	return !other.Plain && id.sameProject(other)
}

// sameProject compares two git repositories that are not known to be the same clone.
func (id Identity) sameProject(other Identity) bool {
	sameHistory := slices.ContainsFunc(id.Roots, func(commit string) bool { return slices.Contains(other.Roots, commit) })
	// Where files have no birth times, a new clone may get the old one's inode, so this never counts alone.
	sameInode := id.Clone == other.Clone
	switch {
	case id.Origin != other.Origin: // a local repository may have been given its first remote
		return id.Origin == "" && sameInode && sameHistory
	case id.Origin == "": // one that had no commit has no history to compare
		return sameHistory || sameInode && len(id.Roots) == 0
	}
	// With the same origin, only a different clone with a history known to differ is another project.
	return sameHistory || sameInode || len(id.Roots) == 0 || len(other.Roots) == 0
}

// cloneAt returns the user's own clone, marked as trusted. git would otherwise refuse one that another
// user owns, as is usual in a container. That risks nothing, since Lake runs the project's code anyway.
func cloneAt(root string) git.Repo { return git.Repo{Dir: root}.Trusted() }

// IsClonedFrom reports whether url is the origin of the repository at root.
func IsClonedFrom(ctx context.Context, root, url string) bool {
	origin, _ := cloneAt(root).Config(ctx, "remote.origin.url")
	return origin != "" && normalize(origin) == normalize(url)
}

var decoration = regexp.MustCompile(`^([a-z+]+://)?([^/@]*@)?|(\.git)?/*$`)

// normalize gives one form to the ways of writing a remote's URL, and leaves out any token.
func normalize(url string) string {
	return strings.Replace(decoration.ReplaceAllString(url, ""), ":", "/", 1)
}
