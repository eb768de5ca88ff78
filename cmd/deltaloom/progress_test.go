package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/deltaloom/deltaloom/engine"
)

func TestTheProgressBarShowsOnlyLongWorkAndLeavesNoTrace(t *testing.T) {
	var out strings.Builder
	bar := progressBar{out: &out}
	bar.draw(engine.Progress{Operation: "build", Name: "quick", Total: 9})
	bar.draw(engine.Progress{Operation: "build", Name: "quick", Rows: 9, Done: 9, Total: 9, Finished: true})
	bar.draw(engine.Progress{Operation: "build", Name: "scheduled", Rows: 5, Done: 5, Total: 9, Background: true})
	assert.Empty(t, out.String())

	bar.draw(engine.Progress{Operation: "build", Name: "totals", Rows: 100, Done: 100, Total: 300})
	bar.draw(engine.Progress{Operation: "copy", Name: "events", Rows: 7})
	bar.draw(engine.Progress{Operation: "copy", Name: "events", Rows: 8, Finished: true})
	assert.Equal(t, []string{"", "build totals [##########....................]  33% 100 rows", "copy events 7 rows", ""}, strings.Split(out.String(), "\r\x1b[K"))
}
