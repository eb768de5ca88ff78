package main

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"

	"golang.org/x/term"

	"github.com/deltaloom/deltaloom/engine"
)

const barWidth = 30

// progressBar draws the latest report of long work on one line of a terminal.
type progressBar struct {
	mutex   sync.Mutex
	out     io.Writer
	isShown bool
}

// progressOptions returns the option that draws a bar on standard error, if that is a terminal.
func progressOptions() []engine.Option {
	if !term.IsTerminal(int(os.Stderr.Fd())) {
		return nil
	}
	return []engine.Option{engine.WithProgress((&progressBar{out: os.Stderr}).draw)}
}

// draw leaves out the first report, so that quick work draws nothing, and work that no statement waits for.
func (b *progressBar) draw(p engine.Progress) {
	const clearLine = "\r\x1b[K"
	b.mutex.Lock()
	defer b.mutex.Unlock()
	switch {
	case p.Background:
	case p.Finished && b.isShown:
		b.isShown = false
		fmt.Fprint(b.out, clearLine)
	case !p.Finished && p.Rows > 0:
		bar := ""
		if p.Total > 0 {
			filled := int(p.Done * barWidth / p.Total)
			bar = fmt.Sprintf(" [%s%s] %3d%%", strings.Repeat("#", filled), strings.Repeat(".", barWidth-filled), p.Done*100/p.Total)
		}
		b.isShown = true
		fmt.Fprintf(b.out, "%s%s %.20s%s %d rows", clearLine, p.Operation, p.Name, bar, p.Rows)
	}
}
