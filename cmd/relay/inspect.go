package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"snaprelay/conf"
	"snaprelay/internal/survey/inspect"
)

const lastChannel = 254

type inspectCommand struct {
	File   string `arg:"" help:"A file from relay record, which may be gzipped."`
	Game   string `enum:",${draftable},none" default:"" placeholder:"NAME" help:"Read the traffic as ${draftable} or none, instead of recognising it."`
	Config string `short:"c" placeholder:"FILE" help:"Check this config against the traffic and estimate its saving, instead of the draft's."`
	Draft  string `placeholder:"FILE" help:"Write the drafted config here instead of printing it."`
	Force  bool   `help:"Replace the draft's file if it exists."`
	JSON   bool   `help:"Print the whole report as JSON. With --dump, a line of JSON for each message."`

	Dump      bool          `help:"Print the messages instead of the report: decoded if the game is known, and otherwise in hex."`
	Player    []uint32      `placeholder:"N" help:"Dump only these players, counted from 1."`
	Channel   []uint        `placeholder:"N" help:"Dump only these channels."`
	Direction string        `enum:",down,up" default:"" placeholder:"down|up" help:"Dump only what goes down to the player, or up to the host."`
	From      time.Duration `placeholder:"TIME" help:"Dump from this time in the recording, such as 1.5s."`
	To        time.Duration `placeholder:"TIME" help:"Dump up to this time."`
}

func (c *inspectCommand) Validate() error {
	switch {
	case !c.Dump && (len(c.Player)+len(c.Channel) > 0 || c.Direction != "" || c.From != 0 || c.To != 0):
		return errors.New("--player, --channel, --direction, --from and --to need --dump")
	case c.Dump && c.Draft != "":
		return errors.New("--dump and --draft cannot be combined")
	case slices.Contains(c.Player, 0):
		return errors.New("--player: players are counted from 1")
	case slices.ContainsFunc(c.Channel, func(n uint) bool { return n > lastChannel }):
		return fmt.Errorf("--channel: expected 0 to %d", lastChannel)
	case c.From < 0 || c.To < 0:
		return errors.New("--from and --to cannot be negative")
	case c.To != 0 && c.To < c.From:
		return errors.New("--to is earlier than --from")
	}
	return nil
}

func (c *inspectCommand) Run() error {
	options := inspect.Options{Game: c.Game}
	if c.Config != "" {
		var err error
		if options.Config, err = conf.Load(c.Config, conf.Overrides{Admin: conf.AdminOff}); err != nil {
			return badUsage(err)
		}
	}
	file, err := os.Open(c.File)
	if err != nil {
		return badUsage(fmt.Errorf("relay: %w", err))
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if !info.Mode().IsRegular() {
		return badUsage(fmt.Errorf("relay: %s is not a plain file; a recording is read several times over", c.File))
	}
	if draft, err := os.Stat(c.Draft); err == nil && os.SameFile(draft, info) {
		return badUsage(errors.New("relay: --draft names the recording itself"))
	}
	if c.Dump {
		return c.dump(file, info.Size(), options)
	}
	options.Progress = progressTo(os.Stderr, 2*time.Second)
	report, err := inspect.Inspect(file, info.Size(), options)
	if err != nil {
		return fmt.Errorf("%s: %w", c.File, err)
	}
	if err := c.print(report); err != nil || c.Draft == "" {
		return err
	}
	return c.saveDraft(report.Draft)
}

// progressTo writes a line now and then, so a quick run prints none.
func progressTo(w io.Writer, every time.Duration) inspect.Progress {
	last := time.Now()
	return func(step string, share float64) {
		if time.Since(last) >= every {
			last = time.Now()
			fmt.Fprintf(w, "relay: %s: %.0f%% read\n", step, 100*share)
		}
	}
}

func (c *inspectCommand) dump(file io.ReaderAt, size int64, options inspect.Options) error {
	filter := inspect.Filter{Players: c.Player, Channels: c.Channel, Direction: c.Direction, From: c.From, To: c.To}
	out := bufio.NewWriter(os.Stdout)
	note, err := inspect.Dump(file, size, options, filter, func(l inspect.Line) error {
		if c.JSON {
			return inspect.WriteJSON(out, l, "")
		}
		_, err := out.WriteString(l.Text())
		return err
	})
	if err := cmp.Or(err, out.Flush()); err != nil {
		return fmt.Errorf("%s: %w", c.File, err)
	}
	if note != "" {
		fmt.Fprintln(os.Stderr, "relay:", note)
	}
	return nil
}

func (c *inspectCommand) print(report *inspect.Report) error {
	if c.JSON {
		return inspect.WriteJSON(os.Stdout, report, "  ")
	}
	text := report.Text
	if c.Draft == "" && c.Config == "" {
		text = report.TextWithDraft
	}
	_, err := os.Stdout.WriteString(text())
	return err
}

func (c *inspectCommand) saveDraft(text string) error {
	if text == "" {
		return errors.New("there is no draft: the recording holds no messages")
	}
	file, err := create(c.Draft, 0o644, c.Force)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Close())
}
