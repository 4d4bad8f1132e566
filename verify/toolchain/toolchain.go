// Package toolchain finds the Lean installation that a project asks for, and
// installs one on request. It never runs elan's proxies, which download
// whatever toolchain they miss.
package toolchain

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/internal/fsutil"
)

// Errors of Find. Both are for the user to fix.
var (
	ErrMissing  = errors.New("no Lean is installed")
	ErrMismatch = errors.New("the project's version of Lean is not installed")
)

// Toolchain is one installation of Lean.
type Toolchain struct {
	Root    string // holds bin, lib and include
	Version string // as in "4.33.0", "4.34.0-rc1" or "4.35.0-nightly-2026-09-01"
}

// Bin returns the path of one of the toolchain's programs, such as "lake".
func (t Toolchain) Bin(name string) string { return filepath.Join(t.Root, "bin", name) }

// Env returns a whole environment for the toolchain's programs, with nothing of
// the user's in it. Its PATH lets conda's leanc find its C compiler.
func (t Toolchain) Env() []string {
	return []string{
		"PATH=" + filepath.Join(t.Root, "bin") + ":/usr/local/bin:/usr/bin:/bin",
		"LEAN_SYSROOT=" + t.Root,
		// In the sandbox git cannot read /etc/gitconfig and would fail, which Lake
		// takes for a package whose URL has changed, and deletes it.
		"GIT_CONFIG_NOSYSTEM=1",
	}
}

// Find returns the toolchain that elan would choose in dir. If nothing there names
// one, or dir is empty, any toolchain will do.
func Find(dir string) (Toolchain, error) {
	pin, err := PinOf(dir)
	if err != nil {
		return Toolchain{}, err
	}
	return pin.Find()
}

// Find returns the pinned toolchain: elan's, the one on PATH, or our own.
func (p Pin) Find() (Toolchain, error) {
	named := p
	if p.Name == "" {
		settings, _ := readElanSettings() // PinOf reports settings that cannot be read
		named.Name = settings.Default
	}
	// Channels, forks and linked toolchains are known only by elan's name.
	if found, ok := inspect(named.elanRoot()); ok && named.Name != "" {
		return found, nil
	}
	all := installed()
	if i := slices.IndexFunc(all, func(t Toolchain) bool { return p.matches(t.Version) }); i >= 0 {
		return all[i], nil
	}
	if len(all) == 0 {
		return Toolchain{}, fault.Usagef("%w: %s", ErrMissing, p.advice())
	}
	if p.floats() {
		return all[0], nil
	}
	return Toolchain{}, fault.Usagef("%w: %s asks for %s, and %s holds %s; %s",
		ErrMismatch, p.Source, p.Name, all[0].Root, all[0].Version, p.advice())
}

// installed lists the toolchains on this machine: the one on PATH, and then the newest first.
func installed() (all []Toolchain) {
	parents := []string{filepath.Join(elanHome(), "toolchains")}
	if ours, err := CacheDir("toolchains"); err == nil {
		parents = append(parents, ours)
	}
	for _, parent := range parents {
		entries, _ := os.ReadDir(parent) // absent means none
		for _, entry := range entries {
			if found, ok := inspect(filepath.Join(parent, entry.Name())); ok {
				all = append(all, found)
			}
		}
	}
	slices.SortStableFunc(all, func(a, b Toolchain) int { return compareVersions(b.Version, a.Version) })
	lean, err := exec.LookPath("lean")
	if err == nil {
		lean, err = filepath.EvalSymlinks(lean)
	}
	if err != nil {
		return all
	}
	if found, ok := inspect(filepath.Dir(filepath.Dir(lean))); ok {
		all = slices.Insert(all, 0, found)
	}
	return all
}

var versionDefine = regexp.MustCompile(`LEAN_VERSION_STRING "([^"]+)"`)

// inspect reads a toolchain's version from its C header. That runs nothing, and
// passes over elan's proxies, which have no header beside them.
func inspect(root string) (Toolchain, bool) {
	header, _ := os.ReadFile(filepath.Join(root, "include", "lean", "version.h"))
	match := versionDefine.FindSubmatch(header)
	if match == nil || fsutil.Exists(root+unfinishedSuffix) {
		return Toolchain{}, false
	}
	root, err := filepath.EvalSymlinks(root)
	if err != nil {
		return Toolchain{}, false
	}
	found := Toolchain{Root: root, Version: string(match[1])}
	return found, fsutil.Exists(found.Bin("lean"))
}

func elanHome() string {
	if home := os.Getenv("ELAN_HOME"); home != "" {
		return home
	}
	home, _ := os.UserHomeDir() // without one, nothing is found there
	return filepath.Join(home, ".elan")
}

// CacheDir returns the path of a folder in qedmesh's part of the user's cache.
func CacheDir(name string) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", fault.Usagef("find the cache folder: %w", err)
	}
	return filepath.Join(cache, "qedmesh", name), nil
}
