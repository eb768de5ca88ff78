package report

import (
	"fmt"
	"html"
	"math"
	"strings"

	"github.com/deltaloom/deltaloom/bench/internal/measure"
	"github.com/deltaloom/deltaloom/bench/internal/workload"
)

// The chart's layout, in pixels.
const (
	chartWidth  = 760
	labelWidth  = 190
	valueWidth  = 170
	headerSpace = 56
	rowHeight   = 18
)

type bar struct {
	label, times string
	speedup      float64
}

func (r *Results) bars() []bar {
	var bars []bar
	for _, w := range workload.Suite(r.Rows) {
		for _, caseName := range caseNames(w) {
			ours, theirs := r.cell(w.Name, workload.Deltaloom, caseName), r.cell(w.Name, workload.DuckDB, caseName)
			if ours != nil && theirs != nil && caseName != measure.Load {
				bars = append(bars, bar{w.Name + ", " + caseName, duration(ours.MedianMS), theirs.MedianMS / ours.MedianMS})
			}
		}
	}
	return bars
}

// chart draws Deltaloom's speedup over DuckDB on a logarithmic axis, with losses to the left.
func (r *Results) chart() string {
	bars := r.bars()
	low, high := -1.0, 1.0
	for _, b := range bars {
		low, high = min(low, math.Floor(math.Log10(b.speedup))), max(high, math.Ceil(math.Log10(b.speedup)))
	}
	x := func(speedup float64) float64 {
		return labelWidth + (math.Log10(speedup)-low)/(high-low)*(chartWidth-labelWidth-valueWidth)
	}
	height := headerSpace + rowHeight*len(bars) + rowHeight

	var svg strings.Builder
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" font-family="sans-serif" font-size="12">
<rect width="100%%" height="100%%" fill="white"/>
<text x="10" y="20" font-size="14" font-weight="bold">Deltaloom's speed relative to hand-written incremental SQL in DuckDB, on %s rows</text>
`, chartWidth, height, workload.Count(r.Rows))
	for power := low; power <= high; power++ {
		speedup := math.Pow(10, power)
		fmt.Fprintf(&svg, `<line x1="%.1[1]f" x2="%.1[1]f" y1="%[2]d" y2="%[3]d" stroke="#ccc"/>`, x(speedup), headerSpace-6, height-10)
		fmt.Fprintf(&svg, `<text x="%.1f" y="%d" text-anchor="middle">%gx</text>`+"\n", x(speedup), headerSpace-12, speedup)
	}
	for i, b := range bars {
		top, color := headerSpace+i*rowHeight, "#2b6cb0"
		if b.speedup < 1 {
			color = "#c53030"
		}
		fmt.Fprintf(&svg, `<text x="10" y="%d">%s</text>`, top+11, html.EscapeString(b.label))
		fmt.Fprintf(&svg, `<rect x="%.1f" y="%d" width="%.1f" height="13" fill="%s"/>`, min(x(1), x(b.speedup)), top, math.Abs(x(b.speedup)-x(1)), color)
		fmt.Fprintf(&svg, `<text x="%.1f" y="%d">%sx, in %s</text>`+"\n", max(x(1), x(b.speedup))+6, top+11, significant(b.speedup), b.times)
	}
	svg.WriteString("</svg>\n")
	return svg.String()
}
