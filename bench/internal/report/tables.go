package report

import (
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/deltaloom/deltaloom/bench/internal/measure"
	"github.com/deltaloom/deltaloom/bench/internal/workload"
)

// table is a header and rows.
type table [][]string

func (t table) printAligned(out io.Writer) {
	aligned := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	for _, row := range t {
		fmt.Fprintln(aligned, strings.Join(row, "\t"))
	}
	_ = aligned.Flush() // Nothing useful follows from a closed terminal.
}

func (t table) printMarkdown(out io.Writer) {
	for i, row := range t {
		fmt.Fprintf(out, "| %s |\n", strings.ReplaceAll(strings.Join(row, " | "), "MISSED", "**missed**"))
		if i == 0 {
			fmt.Fprintln(out, "|"+strings.Repeat(" --- |", len(row)))
		}
	}
}

func targetTable(verdicts []verdict) table {
	t := table{{"Workload", "Case", "Deltaloom", "Against", "Its figure", "Deltaloom is", "Target", "Outcome"}}
	for _, v := range verdicts {
		t = append(t, v.row())
	}
	return t
}

// measurementTable has no rows if w did not run.
func (r *Results) measurementTable(w *workload.Workload) table {
	t := table{{"Case", "Rows", "System", "Steps", "Median", "Mean", "p99", "CPU", "Peak memory", "Disk"}}
	for _, caseName := range caseNames(w) {
		for _, system := range workload.Systems {
			c := r.shownCell(w.Name, system, caseName)
			if c == nil {
				continue
			}
			usage := []string{duration(c.CPUMS), size(float64(c.PeakMemoryBytes)), size(float64(c.DiskBytes))}
			if system == workload.PgIVM {
				usage = []string{"", "", ""} // They are the client's, not the server's.
			}
			t = append(t, append([]string{
				caseName, workload.Count(c.Rows), systemTitles[system], strconv.Itoa(c.Steps),
				duration(c.MedianMS), duration(c.MeanMS), duration(c.P99MS),
			}, usage...))
		}
	}
	return t
}

// shownCell is cell without the set-up that says nothing: a bare file's, and DuckDB's a second time.
func (r *Results) shownCell(w, system, caseName string) *measure.Cell {
	repeatsDuckDB := system == workload.DuckDBRecompute && r.run(w, workload.DuckDB) != nil
	if isSetup(caseName) && (system == workload.Fsync || repeatsDuckDB) {
		return nil
	}
	return r.cell(w, system, caseName)
}

func isSetup(caseName string) bool { return caseName == measure.Load || caseName == measure.Build }

func caseNames(w *workload.Workload) []string {
	names := []string{measure.Load, measure.Build}
	for _, c := range w.Cases {
		names = append(names, c.Name)
	}
	return names
}

func (r *Results) summary(verdicts []verdict) string {
	text := fmt.Sprintf("Deltaloom meets %d of the %d targets measured.", countMet(verdicts), len(verdicts))
	if r.Rows != workload.FullSize {
		text += fmt.Sprintf(" They are set for %s rows, and this run had %s.", workload.Count(workload.FullSize), workload.Count(r.Rows))
	}
	return text
}

// Print writes the measurements and verdicts for a terminal.
func (r *Results) Print(out io.Writer) {
	for _, w := range workload.Suite(r.Rows) {
		if t := r.measurementTable(w); len(t) > 1 {
			fmt.Fprintf(out, "\n%s: %s\n", w.Name, w.Title)
			t.printAligned(out)
		}
	}
	if verdicts := r.verdicts(); len(verdicts) > 0 {
		fmt.Fprintln(out)
		targetTable(verdicts).printAligned(out)
		fmt.Fprintf(out, "\n%s\n", r.summary(verdicts))
	}
}

// WriteReport writes every measurement and verdict to a Markdown file.
func (r *Results) WriteReport(path string) error {
	var out strings.Builder
	fmt.Fprintf(&out, "# Results of the suite\n\n%s\n\n## Measurements\n", r.setting())
	var absent []string
	for _, w := range workload.Suite(r.Rows) {
		if t := r.measurementTable(w); len(t) > 1 {
			fmt.Fprintf(&out, "\n### %s: %s\n\n", w.Name, w.Title)
			t.printMarkdown(&out)
		} else {
			absent = append(absent, w.Name)
		}
	}
	if !r.includes(workload.PgIVM) {
		absent = append(absent, workload.PgIVM)
	}
	if absent != nil {
		fmt.Fprintf(&out, "\nNot measured in this run: %s.\n", strings.Join(absent, ", "))
	}
	verdicts := r.verdicts()
	fmt.Fprintf(&out, "\n## Targets\n\n%s\n\n", r.summary(verdicts))
	targetTable(verdicts).printMarkdown(&out)
	return os.WriteFile(path, []byte(out.String()), 0o644)
}

func (r *Results) setting() string {
	return fmt.Sprintf("Measured on %s, with %s.", r.Machine, strings.Join(r.Versions, ", "))
}

func (r *Results) includes(system string) bool {
	return slices.ContainsFunc(r.Runs, func(run *measure.Run) bool { return run.System == system })
}

// significant spells a number with three significant digits, or more before the point.
func significant(x float64) string {
	if x <= 0 {
		return "0"
	}
	return strconv.FormatFloat(x, 'f', max(0, 2-int(math.Floor(math.Log10(x)))), 64)
}

func duration(milliseconds float64) string {
	switch {
	case milliseconds >= 1000:
		return significant(milliseconds/1000) + " s"
	case milliseconds < 0.1:
		return significant(milliseconds*1000) + " µs"
	}
	return significant(milliseconds) + " ms"
}

func size(bytes float64) string { return significant(bytes/(1<<20)) + " MB" }
