package follow

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/qedmesh/qedmesh/node/donor/downloads"
	"github.com/qedmesh/qedmesh/node/donor/sensor"
	"github.com/qedmesh/qedmesh/verify/sandbox"
	"github.com/qedmesh/qedmesh/verify/toolchain"
)

const (
	mathlib      = "mathlib"
	cacheTimeout = 2 * time.Hour
)

// downloadVariables are those of the user's that a download may need.
var downloadVariables = []string{"https_proxy", "HTTPS_PROXY", "no_proxy", "NO_PROXY", "SSL_CERT_FILE", "CURL_CA_BUNDLE"}

// fetchMathlibCache downloads Mathlib's built files, unless they are the user's
// or here already. Lake runs upstream's code to do so, so it is confined to the
// checkout's files, though it has the network.
func (c *Checkout) fetchMathlibCache(ctx context.Context) error {
	state, required := c.state.Packages[mathlib]
	if !required || state.Borrowed || state.Cached {
		return nil
	}
	lean, err := toolchain.Find(c.ProjectDir())
	if err != nil {
		return err
	}
	build, err := c.openBuildFolder()
	if err != nil {
		return err
	}
	_ = build.Close() // only its check was wanted
	c.options.Tell("downloading Mathlib's cache, which can take some minutes")
	home, output := c.path("downloads"), filepath.Join(c.ProjectDir(), lakeDir)
	if err := os.MkdirAll(home, 0o750); err != nil { // kept after a failure, for the next try
		return err
	}
	env := append(lean.Env(), "HOME="+home, "TMPDIR="+home)
	for _, name := range downloadVariables {
		if value := os.Getenv(name); value != "" {
			env = append(env, name+"="+value)
		}
	}
	stopCounting := downloads.Watch(ctx, func() uint64 {
		used, _ := sensor.DiskUse(home) // what cannot be measured is not counted
		return used
	})
	said, err := c.options.Supervisor.Run(ctx, sandbox.Command{
		Path: lean.Bin("lake"), Args: []string{"exe", "cache", "get"}, Dir: c.ProjectDir(), Env: env,
		Policy: &sandbox.Policy{Read: append(c.Shared(), lean.Root, c.Dir()), Write: []string{home, output}, Network: true},
	}, sandbox.Limits{Wall: cacheTimeout})
	stopCounting()
	if err != nil {
		// Building Mathlib instead would take the machine for many hours.
		last := said.Stderr[max(len(said.Stderr)-400, 0):]
		return fmt.Errorf("`lake exe cache get` failed (%w) with %q: check the network and the free disk, and try again", err, bytes.TrimSpace(last))
	}
	state.Cached = true
	c.state.Packages[mathlib] = state
	return errors.Join(c.save(), os.RemoveAll(home))
}
