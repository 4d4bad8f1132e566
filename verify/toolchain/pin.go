package toolchain

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/internal/fsutil"
)

// Pin is a project's choice of toolchain. The zero Pin accepts any.
type Pin struct {
	Name   string // as elan knows it, such as "leanprover/lean4:v4.33.0"
	Source string // what gives Name: a lean-toolchain file, or an override
}

const officialOrigin = "leanprover/lean4"

var pinSyntax = regexp.MustCompile(`^([\w][\w.-]*/[\w.-]+:)?\w[\w.+-]*$`)

// PinOf returns the toolchain that elan would choose in dir: ELAN_TOOLCHAIN, or else the nearest folder at or above dir that
// has an `elan override` or a lean-toolchain file, in that order.
func PinOf(dir string) (Pin, error) {
	if dir == "" {
		return Pin{}, nil
	}
	if name := os.Getenv(elanOverride); name != "" {
		return parsePin(elanOverride, name)
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return Pin{}, fmt.Errorf("look for lean-toolchain: %w", err)
	}
	settings, err := readElanSettings()
	if err != nil {
		return Pin{}, err
	}
	for {
		if name := settings.overrideOf(dir); name != "" {
			return parsePin("the `elan override` of "+dir, name)
		}
		file := filepath.Join(dir, "lean-toolchain")
		content, err := os.ReadFile(file)
		switch {
		case err == nil:
			return parsePin(file, string(content))
		case !errors.Is(err, fs.ErrNotExist):
			return Pin{}, fault.Usage(err)
		case dir == filepath.Dir(dir):
			return Pin{}, nil
		}
		dir = filepath.Dir(dir)
	}
}

func parsePin(source, content string) (Pin, error) {
	name, _, _ := strings.Cut(strings.TrimSpace(strings.TrimPrefix(content, "\ufeff")), "\n")
	name = strings.TrimSpace(name)
	if !pinSyntax.MatchString(name) {
		return Pin{}, fault.Usagef("%s names no toolchain: make it one line, such as %s:v%s", source, officialOrigin, Advised)
	}
	return Pin{Name: name, Source: source}, nil
}

// parts splits a pin into its repository and release, filling in what elan does.
func (p Pin) parts() (origin, release string) {
	if p.Name == "" {
		return officialOrigin, "v" + Default
	}
	origin, release, qualified := strings.Cut(p.Name, ":")
	if !qualified {
		origin, release = officialOrigin, p.Name
	}
	if release != "" && '0' <= release[0] && release[0] <= '9' {
		release = "v" + release
	}
	if origin == officialOrigin && strings.HasPrefix(release, "nightly") {
		origin += "-nightly"
	}
	return origin, release
}

func (p Pin) elanName() string {
	origin, release := p.parts()
	return origin + ":" + release
}

func (p Pin) elanRoot() string {
	folder := strings.NewReplacer("/", "--", ":", "---")
	if linked := filepath.Join(elanHome(), "toolchains", folder.Replace(p.Name)); fsutil.Exists(linked) {
		return linked
	}
	return filepath.Join(elanHome(), "toolchains", folder.Replace(p.elanName()))
}

// floats reports whether the pin leaves the version open.
func (p Pin) floats() bool {
	_, release := p.parts()
	return p.Name == "" || slices.Contains([]string{"stable", "beta", "nightly"}, release)
}

func (p Pin) matches(version string) bool {
	origin, release := p.parts()
	if origin == officialOrigin+"-nightly" {
		return strings.HasSuffix(version, "-"+release)
	}
	return origin == officialOrigin && release == "v"+version
}

func (p Pin) advice() string {
	p.Name = cmp.Or(p.Name, "stable")
	return fmt.Sprintf("run `elan toolchain install %s` (elan: https://lean-lang.org/install), or put that version's `lean` on PATH", p.elanName())
}
