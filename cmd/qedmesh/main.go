// Command qedmesh proves a Lean 4 repository's open goals, alone or in a mesh of
// peers. This package holds only flags and output.
package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/urfave/cli/v2"

	"github.com/qedmesh/qedmesh/internal/config/settings"
	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/internal/model"
)

func main() {
	log.SetOutput(withoutZeroconf{os.Stderr})
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	context.AfterFunc(ctx, stop) // a second Ctrl-C ends the process at once
	err := execute(ctx, os.Args)
	if ctx.Err() != nil && errors.Is(err, context.Canceled) {
		err = errors.New("interrupted")
	}
	if err != nil && !errors.Is(err, errPrinted) {
		fmt.Fprintln(os.Stderr, "qedmesh:", plainLines(err.Error()))
	}
	os.Exit(int(fault.StatusOf(err)))
}

// withoutZeroconf drops what the multicast DNS library writes to the standard log. The node warns of that fault itself.
type withoutZeroconf struct{ io.Writer }

func (w withoutZeroconf) Write(line []byte) (int, error) {
	if bytes.Contains(line, []byte("[zeroconf]")) {
		return len(line), nil
	}
	return w.Writer.Write(line)
}

// errPrinted is the error of a command that has already printed what went wrong. Only its exit status counts.
var errPrinted = errors.New("see above")

// commands returns all the commands, in the order of the help.
func commands() []*cli.Command {
	return []*cli.Command{
		demoCommand(), goalsCommand(), runCommand(), applyCommand(), repairCommand(), submitCommand(), checkCommand(), reviewCommand(), exportCommand(),
		proveCommand(), tryCommand(), searchCommand(), takeCommand(), offerCommand(), dropCommand(), mcpCommand(),
		dashboardCommand(), statusCommand(), showCommand(), pauseCommand(), resumeCommand(),
		inviteCommand(), joinCommand(), leaveCommand(),
		anchorCommand(), leaseCommand(),
		forgetCommand(), adoptCommand(), doctorCommand(), serviceCommand(), simCommand(),
		initCommand(), completionCommand(), versionCommand(),
	}
}

func execute(ctx context.Context, args []string) error {
	app := &cli.App{
		Name:  "qedmesh",
		Usage: "prove a Lean 4 repository's open goals, alone or with peers",
		Description: "Start with `qedmesh demo`, or in a Lake project with `qedmesh run --until-idle`\n" +
			"and then `qedmesh apply`. `qedmesh COMMAND --help` explains each command.",
		Version:                   version(),
		Commands:                  commands(),
		Action:                    listCommands,
		OnUsageError:              badUsage,
		ExitErrHandler:            func(*cli.Context, error) {}, // main sets the status
		DisableSliceFlagSeparator: true,                         // a comma may be part of a glob
	}
	prepare(app.Commands)
	return app.RunContext(ctx, flagsFirst(app.Commands, args))
}

// withoutProject names the commands that open no project.
var withoutProject = []string{"sim", "completion", "version"}

// prepare gives every command the flags, settings and errors that all share.
func prepare(commands []*cli.Command) {
	for _, command := range commands {
		prepareCommand(command, slices.Contains(withoutProject, command.Name))
	}
}

func prepareCommand(command *cli.Command, noProject bool) {
	command.OnUsageError, command.HideHelpCommand = badUsage, true
	for _, subcommand := range command.Subcommands {
		prepareCommand(subcommand, noProject)
	}
	if command.Action == nil {
		command.Action = listCommands
		return
	}
	command.Flags = append(command.Flags, sharedFlags(noProject)...)
	command.Action = withoutSecrets(command.Action)
	command.Before = func(c *cli.Context) error {
		if command.ArgsUsage == "" && len(command.Subcommands) == 0 && c.Args().Present() {
			return strayArgument(c)
		}
		return errors.Join(inheritFlags(c), settings.Apply(c), checkAxiomFlag(c))
	}
}

// listCommands is the action of a name that only groups commands.
func listCommands(c *cli.Context) error {
	switch {
	case c.Args().Present():
		return unknownCommand(c)
	case c.Command.Name == c.App.Name:
		return cli.ShowAppHelp(c)
	}
	return cli.ShowSubcommandHelp(c)
}

// withoutSecrets wraps an action so that the programs which it starts inherit no model's key and no invite.
func withoutSecrets(action cli.ActionFunc) cli.ActionFunc {
	return func(c *cli.Context) error {
		holdsKey := model.KeyVariables(settings.Mentions(c, "model"))
		settings.Withhold(func(name string) bool { return holdsKey(name) || name == settings.Variable("invite") })
		return action(c)
	}
}
