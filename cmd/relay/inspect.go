package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"snaprelay/conf"
	"snaprelay/internal/survey/inspect"
)

type inspectCommand struct {
	File   string `arg:"" help:"A file from relay record."`
	Game   string `enum:",${draftable},none" default:"" placeholder:"NAME" help:"Read the traffic as ${draftable} or none, instead of recognising it."`
	Config string `short:"c" placeholder:"FILE" help:"Check this config against the traffic and estimate its saving, instead of the draft's."`
	Draft  string `placeholder:"FILE" help:"Write the drafted config here instead of printing it."`
	Force  bool   `help:"Replace the draft's file if it exists."`
	JSON   bool   `help:"Print the whole report as JSON."`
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
	report, err := inspect.Inspect(file, info.Size(), options)
	if err != nil {
		return fmt.Errorf("%s: %w", c.File, err)
	}
	if err := c.print(report); err != nil || c.Draft == "" {
		return err
	}
	return c.saveDraft(report.Draft)
}

func (c *inspectCommand) print(report *inspect.Report) error {
	if c.JSON {
		out := json.NewEncoder(os.Stdout)
		out.SetIndent("", "  ")
		return out.Encode(report)
	}
	text := report.Text()
	if report.Draft != "" && c.Draft == "" && c.Config == "" {
		text += "\nA config to start from (--draft FILE saves it):\n\n" + report.Draft
	}
	_, err := os.Stdout.WriteString(text)
	return err
}

func (c *inspectCommand) saveDraft(text string) error {
	if text == "" {
		return fmt.Errorf("there is no draft: that takes traffic of %s; docs/games/layout.md says how to describe another game", inspect.Titles())
	}
	file, err := create(c.Draft, 0o644, c.Force)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Close())
}
