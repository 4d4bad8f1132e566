package toolchain

import (
	"fmt"
	"slices"
	"strings"
)

// The versions of Lean that matter to qedmesh.
const (
	// Oldest is the first that qedmesh supports.
	Oldest = "4.30.0"
	// Default is the one that qedmesh is tested on. Its kernel has faults, so never advise it.
	Default = "4.33.0"
	// Advised is the first whose kernel has no published fault.
	Advised = "4.34.1"
)

// KernelFaults says which published ways to prove False a kernel may have.
type KernelFaults int

// Each kind of kernel has the faults of those before it in this list too.
const (
	NoKernelFaults KernelFaults = iota
	// OverflowFaults are reference counts that overflow. That takes 18 GB of memory, and the judge gets 4.
	OverflowFaults
	// TypeFaults let a forged inductive type through.
	TypeFaults
)

// KernelFaults looks the version up in Lean's release notes. A candidate or nightly for the release
// after a patch release may predate that patch, so it counts as lacking it.
func (t Toolchain) KernelFaults() KernelFaults {
	switch {
	case t.Older("4.33.1") || strings.HasPrefix(t.Version, "4.34.0-"):
		return TypeFaults
	case t.Older(Advised) || strings.HasPrefix(t.Version, "4.35.0-"):
		return OverflowFaults
	}
	return NoKernelFaults
}

// Older reports whether the toolchain comes before a version. A candidate counts as its release.
func (t Toolchain) Older(version string) bool { return compareVersions(t.Version, version) < 0 }

// compareVersions orders two versions by their three numbers alone.
func compareVersions(a, b string) int {
	numbers := func(version string) []int {
		var major, minor, patch int
		_, _ = fmt.Sscanf(version, "%d.%d.%d", &major, &minor, &patch) // what is missing is zero
		return []int{major, minor, patch}
	}
	return slices.Compare(numbers(a), numbers(b))
}
