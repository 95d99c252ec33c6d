// Command relay runs beside an unmodified game host, and spends each player's
// bandwidth on what they would otherwise see most wrongly.
package main

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/alecthomas/kong"

	"snaprelay/games/catalog"
	"snaprelay/internal/lab/bench"
	"snaprelay/internal/survey/inspect"
	"snaprelay/policy"
)

const (
	exitOK      = 0
	exitFailure = 1
	exitUsage   = 2
)

type commands struct {
	Demo    demoCommand    `cmd:"" help:"Play a built-in game over a bad link, direct and relayed, side by side."`
	Run     runCommand     `cmd:"" help:"Relay a game host to its players."`
	Connect connectCommand `cmd:"" help:"On a player's machine, connect the unmodified game to a relay and decode its compressed output."`
	Check   checkCommand   `cmd:"" help:"Validate a config, and print the resulting settings."`
	Health  healthCommand  `cmd:"" help:"Ask a running relay whether it is alive, for a container's health check."`
	Drain   drainCommand   `cmd:"" help:"Send a running relay SIGTERM, from a container that has no kill."`
	Record  recordCommand  `cmd:"" help:"Forward a game unchanged, and save its messages."`
	Inspect inspectCommand `cmd:"" help:"Explain a recording, estimate the saving, and draft a config."`
	Token   tokenCommand   `cmd:"" help:"Create a join token for a WebRTC listener."`
	Bench   benchCommand   `cmd:"" help:"Replay recorded physics over an emulated link, and measure what a player sees."`
	Version versionCommand `cmd:"" help:"Print the version."`

	VersionFlag kong.VersionFlag `name:"version" hidden:""`
}

// reported is the exit status of a command that has already said what went wrong.
type reported int

func (r reported) Error() string { return fmt.Sprintf("exit status %d", int(r)) }

// badUsage prints err as it is, so that editors can follow its FILE:LINE.
func badUsage(err error) error {
	fmt.Fprintln(os.Stderr, err)
	return reported(exitUsage)
}

func main() { os.Exit(execute(os.Args[1:])) }

// helpVars returns what the flags' tags refer to.
func helpVars() kong.Vars {
	var games []string
	for _, e := range catalog.All() {
		games = append(games, e.Name())
	}
	return kong.Vars{
		"version":   versionLine(),
		"games":     strings.Join(games, ", "),
		"draftable": strings.Join(inspect.Games(), ", "),
		"presets":   strings.Join(policy.Presets(), ", "),
		"standin":   bench.Game,
	}
}

func execute(args []string) int {
	parser := kong.Must(&commands{},
		kong.Name("relay"),
		kong.Description("Snaprelay runs beside an unmodified game server, the host, and cuts the bandwidth that its players need."),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true}),
		helpVars(),
		kong.Groups{"relay": "Relay settings (it runs once for each combination of values):"},
	)
	command, err := parser.Parse(args)
	if err != nil {
		fmt.Fprintf(os.Stderr, "relay: %v\nRun \"relay --help\" for usage.\n", err)
		return exitUsage
	}
	err = command.Run()
	if status, ok := errors.AsType[reported](err); ok {
		return int(status)
	}
	if err != nil {
		fmt.Fprintf(os.Stderr, "relay: %v\n", err)
		return exitFailure
	}
	return exitOK
}
