package main

import (
	"cmp"
	"context"
	"embed"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/qedmesh/qedmesh/internal/app"
	"github.com/qedmesh/qedmesh/internal/daemon"
	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/node"
)

//go:embed completions
var completions embed.FS

func completionCommand() *cli.Command {
	return &cli.Command{
		Name:      "completion",
		Usage:     "print a script with which a shell completes commands, flags and goal ids",
		ArgsUsage: "bash|zsh|fish",
		Description: "Put the line for your shell in ~/.bashrc, ~/.zshrc (after compinit) or config.fish.\n" +
			"The Debian package has installed all three.\n\n" +
			"Examples:\n" +
			"  eval \"$(qedmesh completion bash)\"\n" +
			"  eval \"$(qedmesh completion zsh)\"\n" +
			"  qedmesh completion fish | source",
		Action: func(c *cli.Context) error {
			script, err := completions.ReadFile("completions/qedmesh." + c.Args().First())
			if err != nil || c.NArg() != 1 {
				return fault.Usagef("completion takes the name of one shell: bash, zsh or fish")
			}
			if c.Bool("json") {
				return printJSON(struct {
					Script string `json:"script"`
				}{string(script)})
			}
			_, err = os.Stdout.Write(script)
			return err
		},
		// The scripts call this with the words typed so far, the last of them unfinished.
		Subcommands: []*cli.Command{{Name: "offer", ArgsUsage: "WORD...", Hidden: true, Action: func(c *cli.Context) error {
			for _, next := range readTyped(c).offers(c) {
				fmt.Printf("%s\t%s\n", plain(next.word), plain(next.about))
			}
			return nil
		}}},
	}
}

// offer is one completion of a word. If there is none, the shell offers file names.
type offer struct{ word, about string }

// typed is an unfinished command line.
type typed struct {
	command   *cli.Command
	values    map[string]string // of the flags so far
	arguments int
	flag      string // whose value the last word is, if any
	kept      string // the last word's start, as in "--goal="
	word      string // and its rest
}

func readTyped(c *cli.Context) typed {
	words := c.Args().Slice()
	line := typed{command: &cli.Command{Subcommands: c.App.Commands}, values: map[string]string{}}
	for i, word := range words {
		name, value, joined := strings.Cut(strings.TrimLeft(word, "-"), "=")
		isFlag := line.flag == "" && strings.HasPrefix(word, "-")
		switch {
		case i == len(words)-1 && isFlag && joined:
			line.flag, line.kept, line.word = name, strings.TrimSuffix(word, value), value
		case i == len(words)-1:
			line.word = word
		case line.flag != "":
			line.values[line.flag], line.flag = word, ""
		case isFlag && joined:
			line.values[name] = value
		case isFlag && takesValue(line.command, name):
			line.flag = name
		case isFlag:
		case line.arguments == 0 && line.command.Command(word) != nil:
			line.command = line.command.Command(word)
		default:
			line.arguments++
		}
	}
	return line
}

// goalFlags take a goal's id or a glob of ids.
var goalFlags = []string{"goal", "strict", "competition"}

// choices matches an ArgsUsage that lists the words themselves.
var choices = regexp.MustCompile(`^\[?([a-z]+(?:\|[a-z]+)+)]?$`)

func (t typed) offers(c *cli.Context) (all []offer) {
	switch listed := choices.FindStringSubmatch(t.command.ArgsUsage); {
	case slices.Contains(goalFlags, t.flag):
		all = t.goals(c)
	case t.flag != "":
	case strings.HasPrefix(t.word, "-"):
		for _, flag := range t.command.VisibleFlags() {
			all = append(all, offer{"--" + flag.Names()[0], strings.ReplaceAll(flag.(cli.DocGenerationFlag).GetUsage(), "`", "")})
		}
	case strings.Contains(t.command.ArgsUsage, "GOAL") && !strings.Contains(t.command.ArgsUsage, "PROOF"): // check's GOAL is a file
		all = t.goals(c)
	case t.arguments > 0:
	case listed != nil:
		for word := range strings.SplitSeq(listed[1], "|") {
			all = append(all, offer{word: word})
		}
	default:
		for _, command := range t.command.VisibleCommands() {
			all = append(all, offer{command.Name, command.Usage})
		}
	}
	all = slices.DeleteFunc(all, func(o offer) bool { return !strings.HasPrefix(o.word, t.word) })
	for i := range all {
		all[i].word = t.kept + all[i].word
	}
	return all
}

// goals offers the goals' ids, if they can be had quickly. It builds no project on which qedmesh has never run.
func (t typed) goals(c *cli.Context) (all []offer) {
	ctx, cancel := context.WithTimeout(c.Context, 3*time.Second)
	defer cancel()
	options := daemon.Options{Repo: cmp.Or(t.values["repo"], c.String("repo")), Data: cmp.Or(t.values["data"], c.String("data"))}
	data, err := options.DataDir()
	if err != nil {
		return nil
	}
	if files, _ := os.ReadDir(data); len(files) == 0 {
		return nil
	}
	goals, _ := app.Call(ctx, options, daemon.GoalsRoute, node.Order{}) // a failure offers nothing
	for _, goal := range goals {
		all = append(all, offer{string(goal.ID), string(goal.State)})
	}
	return all
}
