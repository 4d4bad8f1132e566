package toolchain

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

// A file with this suffix stands beside a toolchain while it is installed, so
// that an interrupted one is never used. Conda's folders cannot be renamed.
const unfinishedSuffix = ".unfinished"

const lockRetry = 100 * time.Millisecond

// Install returns the pinned toolchain, and first installs it if it is missing:
// from conda-forge into the user's cache where micromamba, mamba or conda
// exists, else with elan. The installer's output goes to progress.
func (p Pin) Install(ctx context.Context, progress io.Writer) (Toolchain, error) {
	if found, err := p.Find(); err == nil {
		return found, nil
	}
	dir, err := CacheDir("toolchains")
	if err != nil {
		return Toolchain{}, err
	}
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return Toolchain{}, fmt.Errorf("make the cache folder: %w", err)
	}
	lock := flock.New(filepath.Join(dir, ".lock"))
	if _, err := lock.TryLockContext(ctx, lockRetry); err != nil {
		return Toolchain{}, fmt.Errorf("lock %s: %w", dir, err)
	}
	defer func() { _ = lock.Unlock() }()
	if found, err := p.Find(); err == nil {
		return found, nil // another process installed it meanwhile
	}

	var condaErr error
	if conda := firstOnPath("micromamba", "mamba", "conda"); conda != "" {
		condaErr = p.installWithConda(ctx, conda, dir, progress)
		if condaErr == nil {
			return p.Find()
		}
	}
	if err := p.installWithElan(ctx, dir, progress); err != nil {
		return Toolchain{}, fmt.Errorf("install Lean: %w; %s", errors.Join(condaErr, err), p.advice())
	}
	return p.Find()
}

func (p Pin) installWithConda(ctx context.Context, conda, dir string, progress io.Writer) error {
	origin, release := p.parts()
	if p.floats() {
		origin, release = Pin{}.parts()
	}
	version, numbered := strings.CutPrefix(release, "v")
	if origin != officialOrigin || !numbered || strings.Contains(version, "-") {
		return fmt.Errorf("conda-forge has only Lean's stable releases, and %s is none", p.Name)
	}
	root := filepath.Join(dir, "lean-"+version)
	if err := errors.Join(os.WriteFile(root+unfinishedSuffix, nil, 0o600), os.RemoveAll(root)); err != nil {
		return err
	}
	err := runInstaller(ctx, progress, conda,
		"create", "--yes", "--prefix", root, "--override-channels", "--channel", "conda-forge", "lean4=="+version)
	if err != nil {
		return err
	}
	return os.Remove(root + unfinishedSuffix)
}

func runInstaller(ctx context.Context, progress io.Writer, program string, args ...string) error {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Stdout, cmd.Stderr = progress, progress
	_, _ = fmt.Fprintf(progress, "Installing Lean, once: %s\n", cmd)
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%s: %w", filepath.Base(program), err)
	}
	return nil
}

func firstOnPath(programs ...string) string {
	for _, program := range programs {
		if path, err := exec.LookPath(program); err == nil {
			return path
		}
	}
	return ""
}
