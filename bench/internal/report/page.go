package report

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/deltaloom/deltaloom/bench/internal/measure"
	"github.com/deltaloom/deltaloom/bench/internal/workload"
)

// The markers between which WriteDocs writes.
const (
	beginMarker = "<!-- bench:begin -->"
	endMarker   = "<!-- bench:end -->"
)

// WriteDocs puts the chart and the table of peers between the markers of a Markdown file. The chart's file goes beside it.
func (r *Results) WriteDocs(path string) error {
	page, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	before, rest, _ := strings.Cut(string(page), beginMarker)
	_, after, found := strings.Cut(rest, endMarker)
	if !found {
		return fmt.Errorf("%s lacks the markers %s and %s", path, beginMarker, endMarker)
	}
	chartPath := strings.TrimSuffix(path, filepath.Ext(path)) + ".svg"
	if err := os.WriteFile(chartPath, []byte(r.chart()), 0o644); err != nil {
		return err
	}
	var out strings.Builder
	fmt.Fprintf(&out, "![Deltaloom's speed relative to hand-written incremental SQL in DuckDB](%s)\n\n", filepath.Base(chartPath))
	r.peerTable().printMarkdown(&out)
	fmt.Fprintf(&out, "\n%s\n", r.setting())
	return os.WriteFile(path, []byte(before+beginMarker+"\n"+out.String()+endMarker+after), 0o644)
}

// peerTable has every case but loading that another database ran too, so that no loss can be left out.
func (r *Results) peerTable() table {
	header, systems := []string{"Workload", "Case"}, []string{}
	for _, system := range workload.Systems {
		if system != workload.Fsync && system != workload.InMemory && r.includes(system) {
			header, systems = append(header, systemTitles[system]), append(systems, system)
		}
	}
	t := table{header}
	for _, w := range workload.Suite(r.Rows) {
		for _, caseName := range caseNames(w) {
			if times := r.medians(w.Name, caseName, systems); times != nil && caseName != measure.Load {
				t = append(t, append([]string{w.Name, caseName}, times...))
			}
		}
	}
	return t
}

// medians spells each system's time with the least in bold, or returns nil if there is nothing to compare.
func (r *Results) medians(w, caseName string, systems []string) []string {
	var measured []float64
	for _, system := range systems {
		if c := r.shownCell(w, system, caseName); c != nil {
			measured = append(measured, c.MedianMS)
		}
	}
	if len(measured) < 2 {
		return nil
	}
	times := make([]string, len(systems))
	for i, system := range systems {
		switch c := r.shownCell(w, system, caseName); {
		case c == nil:
		case c.MedianMS == slices.Min(measured):
			times[i] = "**" + duration(c.MedianMS) + "**"
		default:
			times[i] = duration(c.MedianMS)
		}
	}
	return times
}
