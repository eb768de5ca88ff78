package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
)

const shellHelp = `End each statement with a semicolon. Ctrl-C cancels a running statement.
  \timing   print each statement's time, or stop doing so
  \q        quit
`

// shell prompts for statements, and carries on after an error.
func (r *runner) shell(ctx context.Context) error {
	fmt.Fprintf(r.out, "Deltaloom %s. Type \\? for help and \\q to quit.\n", version())
	input := &prompter{runner: r, lines: bufio.NewReader(r.in)}
	statements := r.dialect.NewScript(input)
	input.unfinished = statements.Unfinished
	for {
		statement, err := statements.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		interruptible, stop := signal.NotifyContext(ctx, os.Interrupt)
		if err := r.run(interruptible, strings.NewReader(statement.Text)); err != nil {
			fmt.Fprintf(r.err, "ERROR: %v\n", err)
		}
		stop()
	}
}

// prompter reads SQL a line at a time, and obeys the backslash commands between statements.
type prompter struct {
	*runner
	lines      *bufio.Reader
	unfinished func() bool
	// pending is what is left of the last line.
	pending string
}

func (p *prompter) Read(buffer []byte) (int, error) {
	for p.pending == "" {
		fmt.Fprint(p.out, p.prompt())
		line, err := p.lines.ReadString('\n')
		switch word := strings.TrimSpace(line); {
		case line == "":
			fmt.Fprintln(p.out)
			return 0, err
		case p.unfinished():
			p.pending = line
		case word == `\q`, word == "quit", word == "exit":
			return 0, io.EOF
		case word == `\?`, word == "help":
			fmt.Fprint(p.out, shellHelp)
		case word == `\timing`:
			p.timing = !p.timing
		case strings.HasPrefix(word, `\`):
			fmt.Fprintf(p.err, "The command %s is not supported. Type \\? for help.\n", word)
		default:
			p.pending = line
		}
	}
	n := copy(buffer, p.pending)
	p.pending = p.pending[n:]
	return n, nil
}

func (p *prompter) prompt() string {
	switch {
	case p.unfinished():
		return "deltaloom-> "
	case p.session.InTransaction():
		return "deltaloom*> "
	}
	return "deltaloom=> "
}
