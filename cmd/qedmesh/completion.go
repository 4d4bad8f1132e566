package main

import (
	"embed"
	"fmt"
	"os"

	"github.com/urfave/cli/v2"

	"github.com/qedmesh/qedmesh/internal/fault"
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
