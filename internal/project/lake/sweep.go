package lake

import (
	"context"
	"io/fs"
	"os"
	"strings"
	"time"
)

const (
	// setupSuffix ends the file that Lake writes for Lean, and then leaves, for each
	// module that it builds. Every module that imports Mathlib leaves 5 MB.
	setupSuffix = ".setup.json"
	sweepEvery  = 30 * time.Second
)

// keepSweeping sweeps a scratch copy until ctx ends, so that a build of many files does not fill the disk.
func keepSweeping(ctx context.Context, dir string) {
	for ticks := time.Tick(sweepEvery); ; {
		select {
		case <-ticks:
			sweepSetups(dir)
		case <-ctx.Done():
			return
		}
	}
}

// sweepSetups removes the setups that Lean has finished with. Lake removes a
// module's C file before it writes the setup, and Lean writes that file last.
func sweepSetups(dir string) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return
	}
	defer func() { _ = root.Close() }()
	_ = fs.WalkDir(root.FS(), ".lake/build/ir", func(path string, _ fs.DirEntry, err error) error {
		if stem, isSetup := strings.CutSuffix(path, setupSuffix); isSetup {
			if _, err := root.Lstat(stem + ".c"); err == nil {
				_ = root.Remove(path) // one that stays costs only space
			}
		}
		return err
	})
}
