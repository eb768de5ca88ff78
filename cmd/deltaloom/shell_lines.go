package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/peterh/liner"
	"golang.org/x/term"
)

// errInterrupted is Ctrl-C at a prompt.
var errInterrupted = liner.ErrPromptAborted

// lineReader prompts for lines, and returns them without their ends.
type lineReader interface {
	read(prompt string) (string, error)
	// readData is read for a line in which a tab is itself.
	readData(prompt string) (string, error)
	// remember adds a statement to the history.
	remember(text string)
	close()
}

// newLineReader edits lines if it has a terminal that allows it. complete returns
// what the word at the end of its argument can become.
func newLineReader(c console, complete func(before string) []string) lineReader {
	width, _, err := term.GetSize(int(os.Stdout.Fd()))
	if c.in != os.Stdin || c.out != os.Stdout || err != nil || width == 0 || !liner.TerminalSupported() {
		return &plainLines{bufio.NewReader(c.in), c.out}
	}
	e := &editor{state: liner.NewLiner(), complete: complete, warnings: c.err}
	e.state.SetCtrlCAborts(true)
	e.state.SetMultiLineMode(true)
	e.state.SetTabCompletionStyle(liner.TabPrints)
	e.loadHistory()
	return e
}

type plainLines struct {
	in  *bufio.Reader
	out io.Writer
}

func (p *plainLines) read(prompt string) (string, error) {
	fmt.Fprint(p.out, prompt)
	line, err := p.in.ReadString('\n')
	if line == "" {
		return "", err
	}
	return strings.TrimRight(line, "\r\n"), nil
}

func (p *plainLines) readData(prompt string) (string, error) { return p.read(prompt) }
func (*plainLines) remember(string)                          {}
func (*plainLines) close()                                   {}

// A statement of several lines is one entry of the history, so that it can be edited
// as a whole. Where a space would change its meaning, lineBreak stands for a line's end.
const lineBreak = "␤"

type editor struct {
	state    *liner.State
	complete func(before string) []string
	// history is the file's path, or empty if none is kept.
	history  string
	warnings io.Writer
}

func (e *editor) read(prompt string) (string, error) {
	e.state.SetWordCompleter(func(line string, position int) (head string, completions []string, tail string) {
		characters := []rune(line)
		before, tail := string(characters[:position]), string(characters[position:])
		if strings.TrimSpace(before) == "" { // It is indentation, most likely pasted.
			return before, []string{"    "}, tail
		}
		return strings.TrimSuffix(before, lastWord(before)), e.complete(before), tail
	})
	line, err := e.state.Prompt(prompt)
	return strings.ReplaceAll(line, lineBreak, "\n"), err
}

func (e *editor) readData(prompt string) (string, error) {
	e.state.SetWordCompleter(func(line string, position int) (string, []string, string) {
		characters := []rune(line)
		return string(characters[:position]), []string{"\t"}, string(characters[position:])
	})
	return e.state.Prompt(prompt)
}

func historyEntry(text string) string {
	lines := strings.Split(strings.TrimSpace(text), "\n")
	for _, line := range lines {
		if strings.ContainsAny(line, `#$\`) || strings.Contains(line, "--") || strings.Count(line, "'")%2+strings.Count(line, `"`)%2 > 0 {
			return strings.Join(lines, lineBreak)
		}
	}
	for i, line := range lines {
		lines[i] = strings.TrimSpace(line)
	}
	return strings.Join(lines, " ")
}

func (e *editor) remember(text string) {
	const longestSaved = 4000 // The editor reads no longer line back.
	entry := historyEntry(text)
	if entry == "" {
		return
	}
	if e.state.AppendHistory(entry); e.history != "" && len(entry) <= longestSaved {
		// Appending lets several shells share the file.
		e.saveHistory(os.O_APPEND, func(file io.Writer) (int, error) { return fmt.Fprintln(file, entry) })
	}
}

func (e *editor) loadHistory() {
	var named bool
	if e.history, named = os.LookupEnv("DELTALOOM_HISTORY"); !named {
		if home, err := os.UserHomeDir(); err == nil {
			e.history = filepath.Join(home, ".deltaloom_history")
		}
	}
	saved, _ := os.ReadFile(e.history) // There may be none yet.
	if entries, err := e.state.ReadHistory(strings.NewReader(string(saved))); err == nil && entries > 2*liner.HistoryLimit {
		e.saveHistory(os.O_TRUNC, e.state.WriteHistory)
	}
}

func (e *editor) saveHistory(mode int, write func(io.Writer) (int, error)) {
	file, err := os.OpenFile(e.history, os.O_WRONLY|os.O_CREATE|mode, 0o600)
	if err == nil {
		_, err = write(file)
		err = errors.Join(err, file.Close())
	}
	if err != nil {
		fmt.Fprintf(e.warnings, "WARNING: the history is not being saved: %v\n", err)
		e.history = ""
	}
}

func (e *editor) close() { _ = e.state.Close() } // It only restores the terminal.
