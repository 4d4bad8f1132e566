package follow

import (
	"bytes"
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/qedmesh/qedmesh/internal/forge/git"
	"github.com/qedmesh/qedmesh/node"
	"github.com/qedmesh/qedmesh/verify/worker"
)

// Public is the Lean files of a working tree that upstream has too, along with
// all that they import. The zero Public holds none.
type Public struct {
	root  string
	blobs map[string]string // by path
}

// FindPublic returns the files of the working tree that match upstream's head, or the commit at which
// the clone branched from it. It reads the files themselves, since git can be told to overlook changes.
func FindPublic(ctx context.Context, clone git.Repo, head git.ID) (Public, error) {
	entries, err := clone.Tree(ctx, head)
	if err != nil {
		return Public{}, err
	}
	if base, err := clone.Run(ctx, "merge-base", "--end-of-options", "HEAD", string(head)); err == nil && git.ID(base) != head {
		older, _ := clone.Tree(ctx, git.ID(base)) // without it, fewer files count as public
		entries = append(entries, older...)
	}
	upstream := map[string][]string{}
	for _, entry := range entries {
		upstream[entry.Path] = append(upstream[entry.Path], entry.Blob)
	}
	listing, err := clone.Run(ctx, "ls-files", "-z", "--cached", "--others", "--exclude=.lake")
	if err != nil {
		return Public{}, err
	}

	public := Public{root: clone.Dir, blobs: map[string]string{}}
	importers := map[string][]string{} // by the path that a module has under its source folder
	var private []string
	for path := range strings.SplitSeq(listing, "\x00") {
		if !strings.HasSuffix(path, ".lean") {
			continue
		}
		content, _ := os.ReadFile(filepath.Join(clone.Dir, path)) // then it matches no blob but the empty one
		if blob := matchingBlob(content, upstream[path]...); blob != "" {
			public.blobs[path] = blob
		} else {
			private = append(private, path)
		}
		for _, imported := range worker.ParseHeader(string(content)).Imports {
			source := foldCase(moduleToPath.Replace(imported.Module) + ".lean")
			importers[source] = append(importers[source], path)
		}
	}
	public.dropImporters(private, importers)
	return public, nil
}

var moduleToPath = strings.NewReplacer(".", "/", "«", "", "»", "")

// foldCase gives one spelling to the paths that are one file on macOS.
func foldCase(path string) string { return strings.ToLower(norm.NFC.String(path)) }

// dropImporters removes every file that may import a private one, since a proof there could reveal its content.
func (p Public) dropImporters(private []string, importers map[string][]string) {
	for ; len(private) > 0; private = private[1:] {
		for suffix, more := foldCase(private[0]), true; more; _, suffix, more = strings.Cut(suffix, "/") {
			for _, importer := range importers[suffix] {
				if p.blobs[importer] != "" {
					delete(p.blobs, importer)
					private = append(private, importer)
				}
			}
		}
	}
}

// matchingBlob returns the one of blobs that holds content, with its line ends or with Unix ones.
func matchingBlob(content []byte, blobs ...string) string {
	for _, blob := range blobs {
		if blobName(content, blob) == blob || blobName(bytes.ReplaceAll(content, []byte("\r\n"), []byte("\n")), blob) == blob {
			return blob
		}
	}
	return ""
}

// blobName returns git's id for content, with the hash function that made the id like.
func blobName(content []byte, like string) string {
	object := fmt.Appendf(nil, "blob %d\x00%s", len(content), content)
	if len(like) == 2*sha256.Size {
		return fmt.Sprintf("%x", sha256.Sum256(object))
	}
	return fmt.Sprintf("%x", sha1.Sum(object))
}

// Contains reports whether the file at path was public, and has not changed since.
func (p Public) Contains(path string) bool {
	if p.blobs[path] == "" {
		return false
	}
	content, err := os.ReadFile(filepath.Join(p.root, path))
	return err == nil && matchingBlob(content, p.blobs[path]) != ""
}

// Mark returns file with Unpushed set on each goal that upstream may lack.
func (p Public) Mark(file node.File) node.File {
	unpushed := len(file.Goals) > 0 && !p.Contains(file.Path)
	file.Goals = slices.Clone(file.Goals)
	for i := range file.Goals {
		file.Goals[i].Unpushed = unpushed
	}
	return file
}
