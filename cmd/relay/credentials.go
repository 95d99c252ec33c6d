package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/go-multierror"

	"snaprelay/conf"
	"snaprelay/conf/keys"
)

// excuseUnreadable warns of a config's problems that come of a file in the folder being out of reach, and returns the others.
// systemd gives a service's credentials to the service, but not in every version to the command that checks before a reload.
func excuseUnreadable(err error, folder string, named []string) error {
	all, ok := errors.AsType[*multierror.Error](err)
	folder, noFolder := filepath.Abs(folder)
	if !ok || noFolder != nil {
		return err
	}
	unreadable := slices.DeleteFunc(slices.Clone(named), func(file string) bool {
		inside, err := filepath.Rel(folder, file)
		if err != nil || !filepath.IsLocal(inside) {
			return true
		}
		_, err = keys.ReadFile(file, 0)
		return err == nil
	})
	all.Errors = slices.DeleteFunc(all.Errors, func(err error) bool {
		problem, _ := errors.AsType[conf.Problem](err)
		excused := slices.ContainsFunc(unreadable, func(file string) bool { return strings.Contains(problem.Message, "open "+file+":") })
		if excused {
			fmt.Fprintln(os.Stderr, "warning: not checked:", problem)
		}
		return excused
	})
	return all.ErrorOrNil()
}
