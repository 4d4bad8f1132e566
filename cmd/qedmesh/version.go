package main

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/qedmesh/qedmesh/verify/toolchain"
)

// release is set by the linker when a release is built.
var release string

// version returns the release's version, or else the one that Go derived from the module's tag or commit.
func version() string {
	var module string
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "(devel)" {
		module = info.Main.Version
	}
	return strings.TrimPrefix(cmp.Or(release, module, "development"), "v")
}

type versionReport struct {
	Version  string `json:"version"`
	Go       string `json:"go"`
	Platform string `json:"platform"`
	Lean     string `json:"lean"` // the one that it is tested with
}

func versionCommand() *cli.Command {
	return &cli.Command{
		Name:        "version",
		Usage:       "print this program's version",
		Description: "Example:\n  qedmesh version",
		Action: func(c *cli.Context) error {
			report := versionReport{version(), runtime.Version(), runtime.GOOS + "/" + runtime.GOARCH, toolchain.Default}
			if c.Bool("json") {
				return printJSON(report)
			}
			_, err := fmt.Printf("qedmesh version %s (%s, %s, tested with Lean %s)\n", report.Version, report.Platform, report.Go, report.Lean)
			return err
		},
	}
}
