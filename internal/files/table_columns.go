package files

import (
	"cmp"
	"slices"

	"github.com/deltaloom/deltaloom/internal/data/sqltype"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

// finding is what one or more files show about a column.
type finding struct {
	heading string
	survey
	// jsonType is that of all the values under a key, or "mixed".
	jsonType string
	// declared is the type that a columnar file gives. It is nil for a column that has only NULLs and no type.
	declared *vector.Type
	// isMostlyValues is set if most of the first rows have a number or a date here.
	isMostlyValues bool
	// path is the file that has survey.unordered or declared.
	path string
}

// shape is what one file shows.
type shape struct {
	findings  []finding
	rows      int64
	delimiter byte
}

func (f *File) newSurvey() survey {
	if f.allText {
		return survey{}
	}
	return survey{possible: asBoolean | asNumber | asTime}
}

func (f *File) describeFile() (s shape, err error) {
	err = f.withInput(func(in *input) (err error) {
		switch f.format {
		case csvFormat:
			s, err = f.describeDelimited(in)
		case jsonFormat:
			s, err = f.describeJSON(in)
		default:
			s, err = f.describeColumnar(in)
		}
		return err
	})
	return s, err
}

// describe matches the fields of the parts by name, and gives each column a type that suits them all.
func (t *Table) describe(parts []part) error {
	var (
		names     []string
		findings  []finding
		delimiter byte
	)
	keys := t.columnNames(parts[0].keyNames())
	for _, p := range parts {
		f := t.fileOf(p)
		s, err := f.describeFile()
		if err != nil {
			return err
		} else if len(s.findings) == 0 {
			continue
		}
		own := tablePart{part: p}
		for _, found := range s.findings {
			own.headings = append(own.headings, found.heading)
		}
		for i, name := range t.columnNames(own.headings) {
			found, at := s.findings[i], slices.Index(names, name)
			found.path = p.path
			switch {
			case slices.Contains(keys, name):
				at = skipped
			case at < 0:
				at, names, findings = len(names), append(names, name), append(findings, found)
			default:
				if err := findings[at].merge(found); err != nil {
					return f.locate(fault{column: name, err: err})
				}
			}
			own.columnOf = append(own.columnOf, at)
		}
		t.parts, t.Rows = append(t.parts, own), t.Rows+s.rows
		if delimiter != ';' { // That one puts numbers in doubt.
			delimiter = s.delimiter
		}
	}
	if t.parts == nil {
		return t.fail(errNoColumns)
	}
	if err := cmp.Or(t.requireSameColumns(names), t.addColumns(names, findings, delimiter)); err != nil {
		return err
	}
	t.stored = len(t.Columns)
	return t.addPathColumns(keys)
}

// requireSameColumns keeps a column that was renamed, or a file of another table, from becoming NULLs unseen.
func (t *Table) requireSameColumns(names []string) error {
	if t.unionByName || t.format == jsonFormat {
		return nil
	}
	for _, p := range t.parts {
		for at, name := range names {
			if slices.Contains(p.columnOf, at) {
				continue
			}
			other := t.parts[slices.IndexFunc(t.parts, func(other tablePart) bool { return slices.Contains(other.columnOf, at) })]
			return t.fileOf(p.part).fail(sqlerr.WithHint(badFormat("it has no column %q, which %q has", name, other.path),
				"add the option UNION_BY_NAME true to read what a file lacks as NULL"))
		}
	}
	return nil
}

func (t *Table) addColumns(names []string, findings []finding, delimiter byte) error {
	surveys := make([]survey, len(findings))
	for i, found := range findings {
		surveys[i] = found.survey
	}
	spelling := t.spellingOf(surveys, delimiter)
	for i, found := range findings {
		column, err := found.column(spelling)
		column.Name = names[i]
		declared, isDeclared := found.typeBeyondSurvey(column.Type.Kind, t.allText)
		if t.typeOf != nil {
			declared, isDeclared = t.typeOf(column.Name)
		}
		switch {
		case isDeclared:
			column.Type = declared
		case err != nil:
			return t.fileOf(part{path: found.path}).locate(fault{line: found.unorderedLine, column: column.Name, err: err})
		case column.Type.Kind == vector.Text:
			t.warnOfText(column.Name, found)
		}
		t.Columns = append(t.Columns, column)
	}
	return nil
}

// warnOfText says why a column that looks like numbers or dates will sort as text.
func (t *Table) warnOfText(name string, found finding) {
	switch misfit := classOf(found.misfit); {
	case t.given.mark == 0 && found.possible&withComma != 0 && found.seen&hasComma != 0:
		t.warn("column %q is text, as its commas may part a list; DECIMAL_SEPARATOR ',' reads it as numbers", name)
	case found.isMostlyValues && misfit == missingCell:
		t.warn("column %q is text because of %q on line %d; if that marks a missing value, add the option NULL '%[2]s'",
			name, found.misfit, found.misfitLine)
	case found.isMostlyValues && misfit == textCell:
		t.warn("column %q is text because of %q on line %d", name, found.misfit, found.misfitLine)
	}
}

// addPathColumns adds those of the partition keys, and that of the option FILENAME.
func (t *Table) addPathColumns(keys []string) error {
	findings := slices.Repeat([]finding{{survey: t.newSurvey(), path: t.path}}, len(keys))
	for _, p := range t.parts {
		for i, key := range p.partition {
			if !key.isNull {
				findings[i].add(key.value, 0)
			}
		}
	}
	if err := t.addColumns(keys, findings, ','); err != nil || !t.filename {
		return err
	}
	if slices.ContainsFunc(t.Columns, func(c Column) bool { return c.Name == "filename" }) {
		return t.fail(sqlerr.New(sqlerr.DuplicateColumn, `it has a column "filename", which the option FILENAME would add`))
	}
	t.Columns = append(t.Columns, Column{Name: "filename", Type: vector.Text.Type()})
	return nil
}

// typeBeyondSurvey returns the type of a column whose format says more than its text does.
func (c finding) typeBeyondSurvey(surveyed vector.Kind, allText bool) (vector.Type, bool) {
	switch {
	case c.declared != nil:
		return *c.declared, true
	case allText:
	case c.jsonType == "object", c.jsonType == "array", c.jsonType == "mixed":
		return vector.JSONB.Type(), true
	case c.jsonType == "number" && surveyed == vector.Text:
		return vector.Float8.Type(), true
	}
	return vector.Type{}, false
}

func (c *finding) addJSONType(name string) {
	if c.jsonType == "" {
		c.jsonType = name
	} else if name != "" && name != c.jsonType {
		c.jsonType = "mixed"
	}
}

// merge adds what later rows show.
func (c *finding) merge(later finding) error {
	if c.unordered == "" && c.declared == nil {
		c.path = later.path
	}
	c.survey.merge(later.survey)
	c.addJSONType(later.jsonType)
	if c.declared == nil || later.declared == nil {
		c.declared = cmp.Or(c.declared, later.declared)
		return nil
	}
	both, found := holdingBoth(*c.declared, *later.declared)
	if !found {
		return sqlerr.WithHint(sqlerr.New(sqlerr.DatatypeMismatch, "its type is %s, but in %q it is %s", later.declared, c.path, c.declared),
			"load the files with COPY, which converts each to the table's type")
	}
	c.declared = &both
	return nil
}

// holdingBoth returns a type for the values of two. A data frame's integers become floats in a part that has a NULL.
func holdingBoth(a, b vector.Type) (vector.Type, bool) {
	either := func(kind vector.Kind) bool { return a.Kind == kind || b.Kind == kind }
	switch {
	case a == b:
		return a, true
	case a.Kind == vector.Array && b.Kind == vector.Array:
		element, found := holdingBoth(a.Element(), b.Element())
		return vector.ArrayOf(element.Kind), found
	case a.Kind.IsInteger() && b.Kind.IsInteger():
		return vector.Int8.Type(), true
	case sqltype.IsNumber(a.Kind) && sqltype.IsNumber(b.Kind) && either(vector.Numeric):
		return vector.Numeric.Type(), true
	case sqltype.IsNumber(a.Kind) && sqltype.IsNumber(b.Kind):
		return vector.Float8.Type(), true
	case either(vector.Date) && either(vector.Timestamp):
		return vector.Timestamp.Type(), true
	}
	return a, false
}
