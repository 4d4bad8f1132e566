package main

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/urfave/cli/v2"
)

var updateReference = flag.Bool("update", false, "write docs/commands.md")

func TestTheReferenceIsWhatTheHelpSays(t *testing.T) {
	path, want := filepath.Join(repoRoot, "docs/commands.md"), reference()
	if *updateReference {
		require.NoError(t, os.WriteFile(path, []byte(want), 0o600))
	}
	have, err := os.ReadFile(path)
	require.NoError(t, err)
	require.Equal(t, want, string(have), "run: go test ./cmd/qedmesh -run Reference -update")
}

// examplesOf returns the indented lines that end a command's description, with any remark as a comment.
func examplesOf(command *cli.Command) (lines []string) {
	_, examples := cutExamples(command.Description)
	for _, line := range shellLines(examples) {
		lines = append(lines, strings.TrimSpace(remark.ReplaceAllString(line, " # $1")))
	}
	return lines
}

var (
	examplesHeading = regexp.MustCompile(`\s*Examples?:\n`)
	remark          = regexp.MustCompile(`\s{2,}\((.*)\)$`)
	placeholder     = regexp.MustCompile("`([^`]*)`")
)

func cutExamples(description string) (about, examples string) {
	parts := append(examplesHeading.Split(description, 2), "")
	return parts[0], parts[1]
}

func reference() string {
	var page strings.Builder
	page.WriteString("# Commands\n\n<!-- Written by `go test ./cmd/qedmesh -run Reference -update`, from the program's help. -->\n\n" +
		"`qedmesh COMMAND --help` prints the same. [Output for programs](internals/output.md) has the exit statuses and the JSON.\n\n" +
		"| Command | Does |\n|---|---|\n")
	for _, command := range commands() {
		fmt.Fprintf(&page, "| %s | %s |\n", linkTo(command.Name), command.Usage)
	}
	page.WriteString("\nEvery command takes these flags. A flag may stand before or after the arguments, and can also be a variable or a key of\n" +
		"the [config file](configuration.md).\n")
	first := map[string]string{} // the command under which each flag is explained
	writeFlags(&page, "", commonFlags(), first)
	for _, flag := range runCommand().VisibleFlags() { // people look there for the flags of a node
		first[flagRow(flag.(cli.DocGenerationFlag))] = "run"
	}
	eachCommand(commands(), "", func(name string, command *cli.Command) {
		about, _ := cutExamples(command.Description)
		fmt.Fprintf(&page, "\n%s %s\n\n`%s`: %s.\n", strings.Repeat("#", 2+strings.Count(name, " ")), name, strings.TrimSpace(name+" "+command.ArgsUsage), command.Usage)
		if about != "" {
			fmt.Fprintf(&page, "\n%s\n", about)
		}
		fmt.Fprintf(&page, "\n```sh\n%s\n```\n", strings.Join(examplesOf(command), "\n"))
		writeFlags(&page, name, command.VisibleFlags(), first)
	})
	return page.String()
}

func linkTo(command string) string {
	return fmt.Sprintf("[`%s`](#%s)", command, strings.ReplaceAll(command, " ", "-"))
}

// writeFlags explains a flag under the command that first names, or else where it first appears. Other commands refer to that.
func writeFlags(page *strings.Builder, command string, flags []cli.Flag, first map[string]string) {
	var rows, others []string
	shared := map[string][]string{}
	for _, flag := range flags {
		row := flagRow(flag.(cli.DocGenerationFlag))
		other, explained := first[row]
		if !explained || other == command {
			first[row], rows = command, append(rows, row)
			continue
		}
		if !slices.Contains(others, other) {
			others = append(others, other)
		}
		shared[other] = append(shared[other], "`--"+flag.Names()[0]+"`")
	}
	if len(rows) > 0 {
		page.WriteString("\n| Flag | Meaning | Default |\n|---|---|---|\n" + strings.Join(rows, ""))
	}
	for _, other := range others {
		fmt.Fprintf(page, "\nAs for %s: %s.\n", linkTo(other), strings.Join(shared[other], ", "))
	}
}

func flagRow(flag cli.DocGenerationFlag) string {
	name, standard := "--"+flag.Names()[0], flag.GetDefaultText()
	if found := placeholder.FindStringSubmatch(flag.GetUsage()); found != nil && flag.TakesValue() {
		name += " " + found[1]
	}
	if standard == "false" && !flag.TakesValue() {
		standard = ""
	}
	cell := strings.NewReplacer("|", `\|`, "*", `\*`, "<", `\<`).Replace
	return fmt.Sprintf("| `%s` | %s | %s |\n", strings.ReplaceAll(name, "|", `\|`), cell(flag.GetUsage()), cell(strings.Trim(standard, `"`)))
}
