package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
)

const shellHelp = `End each statement with a semicolon. Tab completes a name, the arrows and Ctrl-R
go through the history, and Ctrl-C cancels a statement or drops what was typed.

  \d [NAME]          list everything, or describe NAME; * and ? are wildcards
  \dt, \dv, \dm      list tables, views or dynamic tables, also by NAME
  \di [NAME]         list indexes
  \format FORMAT     print results as table, csv or json
  \i FILE            run the statements in FILE
  \timing [on|off]   print each statement's time
  \watch [SECONDS]   run the last statement, or the one before it on the line, until Ctrl-C
  \r                 drop an unfinished statement
  \q                 quit
`

// shellCommands are offered for completion.
var shellCommands = strings.Fields(`\d \dt \dv \dm \di \format \i \timing \watch \r \q \?`)

var listedKinds = map[string]string{"d": "", "dt": "table", "dv": "view", "dm": "dynamic table"}

func (s *shell) obey(ctx context.Context, command, argument string) error {
	command = strings.TrimSuffix(command, "+")
	if command == "d" && argument != "" {
		return s.describe(ctx, argument)
	} else if kind, lists := listedKinds[command]; lists {
		return s.list(ctx, kind, argument)
	}
	switch command {
	case "q":
		return errQuit
	case "?", "h":
		fmt.Fprint(s.out, shellHelp)
	case "r":
		s.remember()
	case "di":
		return s.listIndexes(ctx, argument)
	case "i":
		if argument == "" {
			return errors.New(`\i needs the name of a file`)
		}
		return s.runFile(ctx, strings.Trim(argument, "'"))
	case "format":
		if formats[argument] == nil {
			return errors.New(`\format takes table, csv or json`)
		}
		s.format = formats[argument]
	case "timing":
		return s.setTiming(argument)
	case "watch":
		return s.watch(ctx, argument)
	default:
		return fmt.Errorf(`there is no command \%s; type \? for help`, command)
	}
	return nil
}

func (s *shell) setTiming(argument string) error {
	timing, known := map[string]bool{"": !s.timing, "on": true, "off": false}[argument]
	if !known {
		return errors.New(`\timing takes on or off`)
	}
	s.timing = timing
	fmt.Fprintf(s.out, "Timing is %s.\n", map[bool]string{true: "on", false: "off"}[timing])
	return nil
}

// watch repeats the last statement until it fails or is interrupted.
func (s *shell) watch(ctx context.Context, argument string) error {
	if _, err := strconv.ParseFloat(argument, 64); err == nil {
		argument += "s"
	}
	interval, err := time.ParseDuration(cmp.Or(argument, "2s"))
	switch {
	case err != nil || interval <= 0:
		return errors.New(`\watch takes a positive number of seconds, or a time such as 500ms`)
	case s.last == "":
		return errors.New(`\watch has no statement to repeat`)
	}
	ticks := time.NewTicker(interval)
	defer ticks.Stop()
	for {
		fmt.Fprintf(s.out, "%s (every %s)\n\n", time.Now().Format(time.DateTime), interval)
		if err := s.runTyped(ctx, s.last); err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return nil
		case <-ticks.C:
		}
	}
}
