package follow

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/qedmesh/qedmesh/internal/donor/downloads"
	"github.com/qedmesh/qedmesh/internal/project/lake"
	"github.com/qedmesh/qedmesh/verify/progress"
	"github.com/qedmesh/qedmesh/verify/sandbox"
	"github.com/qedmesh/qedmesh/verify/toolchain"
)

const cacheTimeout = 2 * time.Hour

// downloadVariables are those of the user's that a download may need.
var downloadVariables = []string{"https_proxy", "HTTPS_PROXY", "no_proxy", "NO_PROXY", "SSL_CERT_FILE", "CURL_CA_BUNDLE"}

// fetchMathlibCache downloads Mathlib's built files, unless they are here already,
// or Lake finds the user's complete and up to date.
func (c *Checkout) fetchMathlibCache(ctx context.Context) error {
	state, required := c.state.Packages[lake.Mathlib]
	if !required || state.Cached {
		return nil
	}
	home := c.path("downloads")
	if err := os.MkdirAll(home, 0o750); err != nil { // kept after a failure, for the next try
		return err
	}
	built := false
	if state.Borrowed {
		_, err := c.runLake(ctx, home, "Lake is checking your build of Mathlib", false, "build", "--no-build", "@mathlib/Mathlib")
		if _, refused := errors.AsType[*exec.ExitError](err); err != nil && !refused {
			return err
		}
		built = err == nil
	}
	if !built {
		if err := c.downloadMathlib(ctx, home); err != nil {
			// The links to the user's builds are gone, and the next try must make them again.
			maps.DeleteFunc(c.state.Packages, func(_ string, p packageState) bool { return p.Borrowed })
			return errors.Join(err, c.save())
		}
	}
	state.Cached = true
	c.state.Packages[lake.Mathlib] = state
	return errors.Join(c.save(), os.RemoveAll(home))
}

func (c *Checkout) downloadMathlib(ctx context.Context, home string) error {
	if err := c.dropBorrowedBuilds(); err != nil {
		return err
	}
	c.options.Tell("downloading Mathlib's cache, which can take some minutes")
	var said sandbox.Output
	err := downloads.Into(ctx, home, func(ctx context.Context) (err error) {
		said, err = c.runLake(ctx, home, lake.FetchingCache, true, "exe", "cache", "get")
		return err
	})
	if err != nil {
		// Building Mathlib instead would take the machine for many hours.
		last := said.Stderr[max(len(said.Stderr)-400, 0):]
		return fmt.Errorf("`lake exe cache get` failed (%w) with %q: check the network and the free disk, and try again", err, bytes.TrimSpace(last))
	}
	if warning := lake.CacheWarning(true, string(said.Stderr)); warning != "" {
		c.options.Warn(warning)
	}
	return nil
}

// dropBorrowedBuilds removes the links to the user's built files. The cache holds
// Mathlib's own requirements too, and could not be unpacked through those links.
func (c *Checkout) dropBorrowedBuilds() error {
	m, err := c.readManifest()
	if err != nil {
		return err
	}
	build, err := c.openBuildFolder()
	if err != nil {
		return err
	}
	defer func() { _ = build.Close() }()
	packages, _ := filepath.Rel(lakeDir, m.PackagesDir) // providePackages has checked it
	for _, p := range m.Packages {
		if name := strings.Trim(p.Name, "«»"); p.Type == "git" && c.state.Packages[name].Borrowed {
			err = errors.Join(err, build.RemoveAll(filepath.Join(packages, name, p.SubDir, lakeDir)))
		}
	}
	return err
}

// runLake runs Lake in the sandbox, confined to the checkout and to home, since it runs upstream's code.
func (c *Checkout) runLake(ctx context.Context, home, purpose string, network bool, args ...string) (sandbox.Output, error) {
	lean, err := toolchain.Find(c.ProjectDir())
	if err != nil {
		return sandbox.Output{}, err
	}
	build, err := c.openBuildFolder()
	if err != nil {
		return sandbox.Output{}, err
	}
	_ = build.Close() // only its check was wanted
	env := append(lean.Env(), "HOME="+home, "TMPDIR="+home)
	for _, name := range downloadVariables {
		if value := os.Getenv(name); value != "" && network {
			env = append(env, name+"="+value)
		}
	}
	readable := []string{lean.Root, c.Dir()}
	if !network {
		readable = append(readable, c.Shared()...)
	}
	wait := progress.NewReporter(c.options.Tell).Begin(purpose)
	defer wait.End()
	return c.options.Supervisor.Run(ctx, sandbox.Command{
		Path: lean.Bin("lake"), Args: args, Dir: c.ProjectDir(), Env: env, Log: wait.Output(),
		Permissions: &sandbox.Permissions{Read: readable, Write: []string{home, filepath.Join(c.ProjectDir(), lakeDir)}, Network: network},
	}, sandbox.Limits{Wall: cacheTimeout})
}
