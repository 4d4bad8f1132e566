package main

import (
	"context"
	"os"
	"time"

	"github.com/qedmesh/qedmesh/bench/must"
	"github.com/qedmesh/qedmesh/internal/fsutil"
)

// coldLimit is the most that a first proof may cost, in runs of Lean on a file that only imports Lean.
const coldLimit = 40

// startingCold proves one easy goal with an empty cache, so the workers have to be compiled.
func (b *bench) startingCold(ctx context.Context) {
	must.Do(fsutil.WriteFiles(b.scratch, map[string]string{"Import.lean": "import Lean\n"}))
	imports := make([]time.Duration, 5)
	for i := range imports {
		_, spent := finish(b.command(ctx, b.scratch, b.lean.Bin("lean"), "Import.lean"))
		imports[i] = spent.cpu
	}
	prove := b.newUser(b.lakeProject(1, 1)).invoke(ctx, "prove", "t0_0")
	prove.Env = append(prove.Env, "XDG_CACHE_HOME="+must.Get(os.MkdirTemp(b.scratch, "cache")))
	_, spent := finish(prove)
	b.add(costsAtMost("From an empty cache to the first proof", spent, "`lean` on `import Lean`", cost{cpu: median(imports)}, coldLimit))
}
