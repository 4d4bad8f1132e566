// Command install makes sure that the Lean on which qedmesh is tested is on this
// machine, and prints its bin folder. The Makefile runs it.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"

	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/verify/toolchain"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	lean, err := toolchain.Pin{Name: toolchain.Default}.Install(ctx, os.Stderr)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(int(fault.StatusOf(err)))
	}
	fmt.Println(filepath.Dir(lean.Bin("lean")))
}
