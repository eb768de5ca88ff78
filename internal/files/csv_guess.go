package files

import (
	"cmp"
	"slices"
	"strings"

	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

// grid is a sample with the width of the table in it.
type grid struct {
	sample
	// comments counts the records that it starts with and that look like comments.
	comments int
	// width leaves out empty fields at the end. fitting counts the records that have it.
	width, fitting int
}

// grid takes the width that accounts for the most delimiters, so that a long preamble does not outvote a short table.
func (s sample) grid() grid {
	g := grid{sample: s, width: 1, comments: max(slices.IndexFunc(s.records, func(r record) bool { return !r.isComment }), 0)}
	body, best, tried := s.records[g.comments:], 0, map[int]bool{}
	for _, r := range body {
		width := r.used()
		if tried[width] {
			continue
		}
		tried[width] = true
		fitting := countFitting(body, width)
		score := fitting * (width - 1)
		if score > 0 && (fitting > 1 || len(body) == 1) && (score > best || score == best && width > g.width) {
			g.width, g.fitting, best = width, fitting, score
		}
	}
	if best == 0 && len(body) > 0 && body[0].used() > 1 && !body[0].isBroken {
		g.width, g.fitting = body[0].used(), 1
	}
	return g
}

// valueBytes measures how much of the sample is numbers and dates. The wrong delimiter cuts those apart, or joins them to text.
func (g grid) valueBytes() (n int) {
	for _, r := range g.records {
		for i := range r.fields {
			if r.class(i) >= numberCell {
				n += len(r.cell(i))
			}
		}
	}
	return n
}

func (g grid) isBetterThan(other grid) bool {
	if g.fitting != other.fitting || g.fitting == 0 {
		return g.fitting > other.fitting
	}
	return cmp.Or(g.valueBytes()-other.valueBytes(), g.width-other.width) > 0
}

func (g grid) below(at int) []census { return censusOf(g.records[at+1:], g.width) }

// guessLayout works out the fields of a file that no table describes, and returns their headings.
func (f *File) guessLayout(samples []sample) (layout, []string, error) {
	g, err := f.chooseGrid(samples)
	if err != nil || len(g.records) == 0 {
		return layout{syntax: g.syntax, columnOf: firstColumns(1)}, []string{""}, err
	}
	if !f.header {
		l := layout{syntax: g.syntax, columnOf: firstColumns(g.width)}
		l.padLike(g.records)
		return l, make([]string, g.width), nil
	}
	at, err := f.findHeader(g)
	if err != nil {
		return layout{}, nil, err
	}
	header, rows := g.records[at], g.records[at+1:]
	width := header.used()
	for _, r := range rows {
		if r.used() <= len(header.fields) {
			width = max(width, r.used())
		}
	}
	l := layout{syntax: g.syntax, columnOf: firstColumns(width), head: g.records[:at+1]}
	l.padTo(len(header.fields))
	l.padLike(rows)
	return l, header.fields[:width], nil
}

func (f *File) chooseGrid(samples []sample) (grid, error) {
	plain := samples[0].grid()
	best := plain
	for _, s := range samples[1:] {
		if g := s.grid(); g.isBetterThan(best) {
			best = g
		}
	}
	if best.delimiter == plain.delimiter || plain.width > 1 || best.records[best.comments].used() > 1 {
		return best, nil
	}
	// Only later lines have the delimiter, so this is a table under a title, or one column of text that holds it.
	at := best.firstFullRecord()
	first, fitsAll := best.records[at], countFitting(best.records[at:], best.width) == len(best.records)-at
	switch {
	case first.headsValues(best.below(at)), fitsAll && (first.afterBlank || best.records[0].fits(best.width)):
		return best, nil
	case !fitsAll || first.hasValue() || !f.header:
		return plain, nil
	}
	err := badFormat("the file does not show whether this line is a header below a title, or a value with %q in it", best.delimiter)
	return best, f.locate(fault{line: first.line, err: sqlerr.WithHint(err,
		"add the option SKIP %d if it is a header, or DELIMITER ',' if the file has one column", first.line-1)})
}

// firstFullRecord passes over comments and titles, which are narrower than the table or are padded to its width.
func (g grid) firstFullRecord() int {
	least := min(g.width, max(2, g.width/2+1))
	return g.comments + max(slices.IndexFunc(g.records[g.comments:], func(r record) bool { return r.fits(g.width) && r.used() >= least }), 0)
}

// findHeader returns the header's position. Where lines above it might be part of the table, it takes the first
// of them for the header, so that the rows that then do not fit are errors and none is skipped unseen.
func (f *File) findHeader(g grid) (int, error) {
	if f.isGiven("skip") {
		return 0, nil
	}
	at := g.afterPreamble(g.firstFullRecord())
	for at > g.comments && !g.standsApart(at) {
		at--
	}
	first := g.records[at]
	if at > 0 && at == g.comments && !first.afterBlank && g.records[at-1].fits(g.width) && g.records[at-1].filled() == g.width {
		return f.commentOrHeader(g, at-1)
	}
	if !f.isGiven("header") && first.isLikeRows(g.below(at)) {
		return 0, f.locate(fault{line: first.line, err: sqlerr.WithHint(badFormat("the first line looks like data, not like a header"),
			"add the option HEADER false if it is data, or HEADER true if it names the columns")})
	}
	return at, nil
}

// afterPreamble passes over lines such as "Account,123,," that a blank line parts from a header.
func (g grid) afterPreamble(from int) int {
	at := from + slices.IndexFunc(g.records[from:], func(r record) bool { return r.filled() >= g.width })
	if at > from && g.records[at].afterBlank && g.records[at].headsValues(g.below(at)) {
		return at
	}
	return from
}

// standsApart reports whether the record above this one is no part of the table.
func (g grid) standsApart(at int) bool {
	r, above, below := g.records[at], g.records[at-1], g.below(at)
	switch {
	case r.isLikeRows(below) || !r.fits(g.width) && above.used() > 1 && !r.afterBlank:
		return false
	case above.used() > g.width:
		return r.afterBlank && r.headsValues(below) || r.used() >= above.used()
	}
	return above.used() == 1 || above.fits(g.width) || r.afterBlank || r.headsValues(below)
}

// commentOrHeader decides about a line that begins with # and is as wide as the table.
func (f *File) commentOrHeader(g grid, at int) (int, error) {
	marked, next := g.records[at], g.records[at+1]
	isSpaced := strings.HasPrefix(marked.fields[0], "# ") || marked.cell(0) == "#"
	switch {
	case next.headsValues(g.below(at + 1)):
		return at + 1, nil
	case next.hasValue() || !isSpaced:
		return at, nil
	case g.width == 1:
		return at + 1, nil
	}
	err := badFormat("the file does not show whether this line is a comment or the header")
	return 0, f.locate(fault{line: marked.line, err: sqlerr.WithHint(err,
		"add the option COMMENT '#' if it is a comment, or SKIP %d if it is the header", marked.line-1)})
}
