package toolchain

import (
	"archive/tar"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"runtime"
)

// elanReleases is where elan's own install script gets it.
var elanReleases = "https://github.com/leanprover/elan/releases/latest/download"

// elanTargets names the platforms as elan's releases do.
var elanTargets = map[string]string{
	"linux/amd64":  "x86_64-unknown-linux-gnu",
	"linux/arm64":  "aarch64-unknown-linux-gnu",
	"darwin/amd64": "x86_64-apple-darwin",
	"darwin/arm64": "aarch64-apple-darwin",
}

const (
	elanInit         = "elan-init"
	maxElanInitBytes = 128 << 20
)

// installWithElan installs the toolchain with elan, and first elan itself if it is missing. That leaves the user's shell
// profile alone. The folder dir is for the download.
func (p Pin) installWithElan(ctx context.Context, dir string, progress io.Writer) error {
	ours := filepath.Join(elanHome(), "bin", "elan")
	elan := firstOnPath("elan", ours)
	if elan == "" {
		installer := filepath.Join(dir, elanInit)
		defer os.Remove(installer)
		if err := downloadElan(ctx, installer); err != nil {
			return fmt.Errorf("download elan: %w", err)
		}
		if err := runInstaller(ctx, progress, installer, "-y", "--no-modify-path", "--default-toolchain", "none"); err != nil {
			return err
		}
		elan = ours
	}
	return runInstaller(ctx, progress, elan, "toolchain", "install", p.elanName())
}

func downloadElan(ctx context.Context, to string) error {
	platform := runtime.GOOS + "/" + runtime.GOARCH
	if elanTargets[platform] == "" {
		return fmt.Errorf("it has no release for %s", platform)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, elanReleases+"/elan-"+elanTargets[platform]+".tar.gz", nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return errors.New(response.Status)
	}
	unzipped, err := gzip.NewReader(response.Body)
	if err != nil {
		return err
	}
	for archive := tar.NewReader(unzipped); ; {
		entry, err := archive.Next()
		if err != nil {
			return fmt.Errorf("find %s in its archive: %w", elanInit, err)
		}
		if path.Base(entry.Name) == elanInit && entry.Size <= maxElanInitBytes {
			program, err := io.ReadAll(archive)
			if err != nil {
				return err
			}
			return os.WriteFile(to, program, 0o700)
		}
	}
}
