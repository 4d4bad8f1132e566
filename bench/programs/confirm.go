package main

import (
	"context"
	"os/exec"
	"regexp"
	"strings"

	"github.com/qedmesh/qedmesh/bench/axioms"
	"github.com/qedmesh/qedmesh/bench/must"
	"github.com/qedmesh/qedmesh/verify/toolchain"
)

var hole = regexp.MustCompile(`(?m)^ +sorry *$`)

// settled returns the problem's file with its proof or its refutation, and a question for the axioms of that.
func (p *problem) settled() string {
	source, name := "  "+strings.ReplaceAll(p.Source, "\n", "\n  "), "_root_."+p.declaration
	if p.Result == "refuted" {
		source, name = "  sorry\n\ntheorem refutation : ¬ type_of% @"+name+" := by\n"+source, "refutation"
	}
	return hole.ReplaceAllLiteralString(p.text, source+"\n\n#print axioms "+name)
}

// confirm builds each settled problem without qedmesh. A proof that fails there rests on sorryAx.
func confirm(ctx context.Context, all []*problem) {
	arguments := []string{"build"}
	for _, p := range all {
		if p.Result != "" {
			write(p.path(), p.settled())
			arguments = append(arguments, p.path())
		}
	}
	lake := exec.CommandContext(ctx, must.Get(toolchain.Find(*work)).Bin("lake"), arguments...)
	lake.Dir = *work
	said, _ := lake.CombinedOutput() // it fails if any one does
	for _, p := range all {
		_, report, _ := strings.Cut(string(said), "info: "+p.path()+":")
		report, _, _ = strings.Cut(report, "]\n")
		report, _, _ = strings.Cut(report, "info: ")
		p.confirmed = axioms.Standard.MatchString(report+"]") && !strings.Contains(string(said), "error: "+p.path()+":")
	}
}
