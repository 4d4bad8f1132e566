package join

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/shirou/gopsutil/v4/disk"
	"github.com/shirou/gopsutil/v4/mem"

	"github.com/qedmesh/qedmesh/internal/donor"
)

// What a project takes. Nothing is fetched before the user agrees, so it is not
// yet known whether this one uses Mathlib.
const (
	leanDisk      = 4 * humanize.GByte
	leanMemory    = 1 * humanize.GByte
	mathlibDisk   = 12 * humanize.GByte
	mathlibMemory = 6 * humanize.GByte
)

// Terms tells the user, in plain words, what joining will do and take.
func (p *Project) Terms(ctx context.Context, caps donor.Caps) string {
	var terms strings.Builder
	line := func(label, format string, args ...any) {
		fmt.Fprintf(&terms, "  %-11s %s\n", label, fmt.Sprintf(format, args...))
	}
	terms.WriteString("This invite asks your computer to search for mathematical proofs.\n\n")
	line("Repository", "%s", p.URL)
	if p.Branch != "" {
		line("Branch", "%q", p.Branch)
	}
	line("Kept in", "%s", p.Dir)
	line("Disk", "up to %s, or %s if the project uses Mathlib%s", humanize.Bytes(leanDisk), humanize.Bytes(mathlibDisk), freeDisk(ctx, p.Dir))
	line("Memory", "about %s, or %s if the project uses Mathlib%s", humanize.Bytes(leanMemory), humanize.Bytes(mathlibMemory), totalMemory(ctx))
	line("Limits", "by default half the cores and memory, at the lowest priority, and never on battery or above 80 °C")
	if chosen := caps.Chosen(); len(chosen) > 0 {
		line("", "but you have set %s", strings.Join(chosen, ", "))
	}
	terms.WriteString("\nqedmesh will download the repository, and the Lean prover if it is missing, and keep both up to date.\n" +
		"It runs the repository's code in a sandbox, away from your files, and shares the proofs\n" +
		"that it finds with the mesh, whose members see your IP address. `qedmesh leave` removes it all.\n")
	return terms.String()
}

func freeDisk(ctx context.Context, dir string) string {
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if usage, err := disk.UsageWithContext(ctx, dir); err == nil {
			return " (" + humanize.Bytes(usage.Free) + " free)"
		}
	}
	return ""
}

func totalMemory(ctx context.Context) string {
	memory, err := mem.VirtualMemoryWithContext(ctx)
	if err != nil {
		return ""
	}
	return " (" + humanize.Bytes(memory.Total) + " installed)"
}
