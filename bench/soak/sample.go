//go:build linux

package main

import (
	"bufio"
	"context"
	"encoding/csv"
	"fmt"
	"io/fs"
	"math"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/prometheus/procfs"

	"github.com/qedmesh/qedmesh/bench/must"
)

const sampleInterval = 10 * time.Second

// measure is one thing that must level off.
type measure struct {
	name string
	// noise is a rise too small to tell from none, however small the value is.
	noise float64
	read  func(seen) float64 // NaN if it cannot be had now
	// history marks what must grow while proofs arrive, since none may be lost. It must not speed up.
	history bool
}

// seen is a running node at one instant.
type seen struct {
	*member
	process procfs.Proc
	workers []procfs.Proc // all its descendants
}

const proofsOnDisk = "disk: proofs and records, MB"

var measures = []measure{
	{"node memory, MB", 3, func(s seen) float64 { return privateMB(s.process) }, false},
	{"Lean memory, MB", 3, func(s seen) float64 { return privateMB(s.workers...) }, false},
	{"child processes", 1, func(s seen) float64 { return float64(len(s.workers)) }, false},
	{"goroutines", 5, seen.goroutines, false},
	{"open files", 3, seen.openFiles, false},
	{"disk: working files, MB", 0.05, func(s seen) float64 { return s.diskMB(".", store, commits, logs) - s.largestMB(lemmaIndexes) }, false},
	{proofsOnDisk, 0.1, func(s seen) float64 { return s.diskMB(store) - s.matchingMB(setAside) - s.matchingMB(index) }, true},
	{"disk: their index past its share, MB", 0.01, func(s seen) float64 { return max(0, s.matchingMB(index)-indexShare*s.matchingMB(liveStore)) }, false},
	{"disk: git history, MB", 0.1, func(s seen) float64 { return s.diskMB(commits) }, true},
	{"disk: log, MB", 0.05, func(s seen) float64 { return s.diskMB(logs) }, true},
}

// Folders of a node's home, which holds all that it can write, even its temporary files.
const (
	store   = "data/store"
	logs    = "data/logs"
	commits = "clone/.git/objects"
)

// Patterns of paths there. Beside the live store are the damaged files that it has set aside for the user to delete.
const (
	liveStore = store + "/data-*"
	index     = liveStore + "/*.sst"
	setAside  = store + "/damaged-*"
	// All goals have the same imports, so a node writes one of these, whenever it first needs it. A second is a leak.
	lemmaIndexes = "data/lemmas/*.index"
)

// sample holds a value for each measure.
type sample struct {
	at     time.Duration
	node   int
	values []float64
	work   float64 // proofs announced and branches merged so far, in the whole mesh
}

// record samples the running nodes until ctx ends, and writes each sample to a file too.
func (w *world) record(ctx context.Context, path string) (samples []sample) {
	file := must.Get(os.Create(path))
	defer file.Close()
	table, header := csv.NewWriter(file), []string{"seconds", "node"}
	for _, m := range measures {
		header = append(header, m.name)
	}
	started, rows := time.Now(), [][]string{header}
	every(ctx, sampleInterval, func() {
		tree, work := processTree(), float64(len(w.proofs.all()))+float64(w.upstream.merges.Load())
		w.reaper.look(w.members, tree)
		for i, m := range w.members {
			process, err := procfs.NewProc(m.pid())
			if err != nil {
				continue // it is down
			}
			now := seen{m, process, descendants(tree, process.PID)}
			taken := sample{at: time.Since(started), node: i, work: work}
			row := []string{fmt.Sprintf("%.0f", taken.at.Seconds()), m.name}
			for _, m := range measures {
				value := m.read(now)
				taken.values, row = append(taken.values, value), append(row, fmt.Sprintf("%.2f", value))
			}
			samples, rows = append(samples, taken), append(rows, row)
		}
		must.Do(table.WriteAll(rows))
		rows = nil
	})
	return samples
}

func descendants(tree map[int][]procfs.ProcStat, pid int) (all []procfs.Proc) {
	for _, child := range tree[pid] {
		if process, err := procfs.NewProc(child.PID); err == nil {
			all = append(append(all, process), descendants(tree, child.PID)...)
		}
	}
	return all
}

// privateMB leaves out mapped files, such as Lean's library, which all processes share.
func privateMB(processes ...procfs.Proc) (total float64) {
	for _, process := range processes {
		status, _ := process.NewStatus() // one that has ended holds none
		total += float64(status.RssAnon+status.VmSwap) / 1e6
	}
	return total
}

func (s seen) openFiles() float64 {
	open, err := s.process.FileDescriptorsLen()
	if err != nil {
		return math.NaN()
	}
	return float64(open)
}

// diskMB counts the blocks under one folder of the node's home, but for some.
func (s seen) diskMB(folder string, except ...string) (total float64) {
	_ = fs.WalkDir(os.DirFS(filepath.Join(s.dir, "home")), folder, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return nil // it has just been removed
		} else if slices.Contains(except, path) {
			return fs.SkipDir
		}
		if info, err := entry.Info(); err == nil {
			total += float64(info.Sys().(*syscall.Stat_t).Blocks) * 512 / 1e6
		}
		return nil
	})
	return total
}

// indexShare is the most of the store that its index should take. The engine builds the
// index in memory and writes it when it stops, so that grows in steps, and has no pace.
const indexShare = 0.2

func (s seen) matchingMB(pattern string) (total float64) {
	paths, _ := fs.Glob(os.DirFS(filepath.Join(s.dir, "home")), pattern)
	for _, path := range paths {
		total += s.diskMB(path)
	}
	return total
}

func (s seen) largestMB(pattern string) (largest float64) {
	paths, _ := fs.Glob(os.DirFS(filepath.Join(s.dir, "home")), pattern)
	for _, path := range paths {
		largest = max(largest, s.diskMB(path))
	}
	return largest
}

func (s seen) goroutines() float64 {
	client := http.Client{Transport: &http.Transport{DialContext: s.host.dial, DisableKeepAlives: true}, Timeout: sampleInterval}
	response, err := client.Get("http://" + metricsAddress + "/metrics")
	if err != nil {
		return math.NaN()
	}
	defer response.Body.Close()
	for lines := bufio.NewScanner(response.Body); lines.Scan(); {
		if text, found := strings.CutPrefix(lines.Text(), "go_goroutines "); found {
			if value, err := strconv.ParseFloat(text, 64); err == nil {
				return value
			}
		}
	}
	return math.NaN()
}
