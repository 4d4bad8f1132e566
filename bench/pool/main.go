// Command pool runs a node on a Lake project, applies its proofs there, and counts
// those that `lake build` and `#print axioms` confirm.
package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"maps"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/qedmesh/qedmesh/verify/toolchain"
)

func main() {
	program := flag.String("qedmesh", "qedmesh", "the `program` to measure")
	budget := flag.Duration("budget", 10*time.Second, "CPU `time` for each goal")
	flag.Parse()
	log.SetFlags(0)
	if flag.NArg() != 1 {
		log.Fatal("usage: pool [-qedmesh PROGRAM] [-budget TIME] PROJECT, which is changed")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := measure(ctx, *program, flag.Arg(0), *budget)
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

// project runs programs in a Lake project, with its toolchain and none of the user's settings.
type project struct {
	dir, scratch string
	lean         toolchain.Toolchain
}

func (p project) run(ctx context.Context, input, program string, args ...string) (output []byte, cpu time.Duration, err error) {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Stdin, cmd.Stderr = p.dir, strings.NewReader(input), os.Stderr
	cmd.Env = append(os.Environ(),
		"PATH="+filepath.Dir(p.lean.Bin("lean"))+string(filepath.ListSeparator)+os.Getenv("PATH"),
		"XDG_CONFIG_HOME="+p.scratch, "QEDMESH_DATA="+filepath.Join(p.scratch, "data"), "QEDMESH_YIELD=false")
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	if output, err = cmd.Output(); err != nil {
		return nil, 0, fmt.Errorf("%s: %w: %.2000s", strings.Join(cmd.Args, " "), err, output)
	}
	return output, cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime(), nil
}

func measure(ctx context.Context, program, dir string, budget time.Duration) (err error) {
	p := project{dir: dir}
	if p.lean, err = toolchain.Find(dir); err != nil {
		return err
	}
	if p.scratch, err = os.MkdirTemp("", "qedmesh-pool-"); err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(p.scratch) }()

	events, cpu, err := p.run(ctx, "", program, "run", "--until-idle", "--json", "--budget", budget.String())
	if err != nil {
		return err
	}
	total, proved, refuted, err := tally(events)
	if err != nil {
		return err
	}
	fmt.Printf("%d goals, %d proved and %d refuted in %v of CPU\n", total, len(proved), len(refuted), cpu.Round(time.Second))
	for _, goal := range refuted {
		fmt.Println("refuted:", goal)
	}
	if len(proved) == 0 {
		return nil
	}
	if _, _, err := p.run(ctx, "", program, "apply"); err != nil {
		return err
	}
	built, _, err := p.run(ctx, "", p.lean.Bin("lake"), "build")
	if err != nil {
		return err
	}
	for line := range strings.Lines(string(built)) {
		if strings.HasPrefix(line, "warning:") && !strings.Contains(line, "sorry") {
			fmt.Print(line)
		}
	}
	confirmed, err := p.audit(ctx, proved)
	if err != nil {
		return err
	}
	fmt.Printf("%d confirmed by lake build and #print axioms: %.1f%%\n", confirmed, 100*float64(confirmed)/float64(total))
	if confirmed != len(proved) {
		return errors.New("not every proof was confirmed")
	}
	return nil
}

// tally reads the events of a run.
func tally(events []byte) (total int, proved, refuted []string, err error) {
	goals := map[string]map[string]bool{"proved": {}, "refuted": {}}
	for line := range bytes.Lines(events) {
		var event struct {
			Event, Goal string
			Goals       int
		}
		if err := json.Unmarshal(line, &event); err != nil {
			return 0, nil, nil, err
		}
		if total = max(total, event.Goals); goals[event.Event] != nil {
			goals[event.Event][event.Goal] = true
		}
	}
	return total, slices.Sorted(maps.Keys(goals["proved"])), slices.Sorted(maps.Keys(goals["refuted"])), nil
}

// standard matches a report of no axioms but Lean's three.
var standard = regexp.MustCompile(`does not depend on any axioms|depends on axioms: \[((propext|Classical\.choice|Quot\.sound)[,\s]*)+\]`)

// audit counts the goals, each named module:declaration, that rest on standard axioms only.
func (p project) audit(ctx context.Context, goals []string) (int, error) {
	var imports, questions []string
	for _, goal := range goals {
		module, declaration, _ := strings.Cut(goal, ":")
		declaration, _, _ = strings.Cut(declaration, "#")
		imports, questions = append(imports, "import "+module), append(questions, "#print axioms "+declaration)
	}
	source := strings.Join(append(slices.Compact(imports), questions...), "\n")
	reports, _, err := p.run(ctx, source, p.lean.Bin("lake"), "env", "lean", "--stdin")
	return len(standard.FindAll(reports, -1)), err
}
