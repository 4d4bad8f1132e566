//go:build linux

package main

import (
	"context"
	"io/fs"
	"log"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/qedmesh/qedmesh/bench/must"
)

// damagedNode is the one whose store is damaged. The other restarted nodes show what time alone does to a store.
const damagedNode = nodes - 1

// damage stops a node, cuts or flips a bit of its store's log and perhaps of other files, and
// starts it again. It reports whether it did: no store can bring back a proof's only copy,
// so it leaves the files alone if the node has not handed over all of its proofs.
func (w *world) damage(ctx context.Context, random *rand.Rand) (damaged bool) {
	m := w.members[damagedNode]
	m.stop([]syscall.Signal{syscall.SIGINT, syscall.SIGKILL}[random.IntN(2)])
	for _, p := range w.proofs.all() {
		if p.agent != m.name || w.handedOver[p] {
			continue
		}
		if err := w.findProof(p); err != nil || ctx.Err() != nil {
			log.Printf("%s: restarted undamaged, since it may hold the only proof of %s", m.name, p.goal)
			m.start()
			return false
		}
		w.handedOver[p] = true
	}
	home := filepath.Join(m.dir, "home")
	files := must.Get(fs.Glob(os.DirFS(home), liveStore+"/*"))
	for _, file := range files {
		if filepath.Ext(file) == ".vlog" || random.IntN(3) == 0 {
			corrupt(filepath.Join(home, file), random)
		}
	}
	if !slices.ContainsFunc(files, func(file string) bool { return filepath.Ext(file) == ".vlog" }) {
		must.Failf("%s has no log to damage", m.name)
	}
	m.start()
	return true
}

// corrupt cuts a file short, or flips one of its bits.
func corrupt(path string, random *rand.Rand) {
	content := must.Get(os.ReadFile(path))
	if len(content) == 0 {
		return
	}
	at := random.IntN(len(content))
	if random.IntN(2) == 0 {
		log.Printf("cut %s from %d bytes to %d", path, len(content), at)
		content = content[:at]
	} else {
		log.Printf("flipped a bit of %s, at byte %d of %d", path, at, len(content))
		content[at] ^= 1 << random.IntN(8)
	}
	must.Do(os.WriteFile(path, content, 0o600))
}
