package files

import (
	"os"
	"slices"

	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/sqlparse"
)

var functionFormats = map[string]string{"read_csv": csvFormat, "read_json": jsonFormat, "read_arrow": arrowFormat, "read_parquet": parquetFormat}

var (
	errNoColumns = badFormat("it is empty, so its columns are not known")
	errChanged   = badFormat("it changed while it was being read")
)

// Table is a file that is read as a table with the file's own columns.
type Table struct {
	*File
	Columns []Column
	// Rows estimates their number.
	Rows int64
	// headings are the columns' names as the file has them.
	headings []string
	// typeOf, if set, can override what is inferred for a column.
	typeOf func(column string) (vector.Type, bool)
}

// Describe works out the columns of a call of read_csv or its kin. It reads all of
// a text file, since a type that was guessed from a part may not suit the rest.
func Describe(env Env, call *sqlparse.FileCall) (*Table, error) {
	t := &Table{File: &File{Env: env, path: call.Path}}
	if err := t.configure(function, functionFormats[call.Function], call.Options); err != nil {
		return nil, err
	}
	if info, err := os.Stat(t.path); err == nil && !info.Mode().IsRegular() {
		return nil, t.fail(sqlerr.WithHint(sqlerr.New(sqlerr.WrongObjectType, "%s needs a regular file, which it reads twice", call.Function),
			"COPY FROM reads pipes too"))
	}
	return t, t.withInput(func(in *input) error {
		switch t.format {
		case csvFormat:
			return t.describeDelimited(in)
		case jsonFormat:
			return t.describeJSON(in)
		}
		return t.describeColumnar(in)
	})
}

func (t *Table) newSurvey() survey {
	if t.allText {
		return survey{}
	}
	return survey{possible: asBoolean | asNumber | asTime}
}

func (t *Table) inferColumns(headings []string, surveys []survey, delimiter byte) error {
	t.headings = headings
	spelling := t.spellingOf(surveys, delimiter)
	for i, name := range t.columnNames(headings) {
		column, err := surveys[i].column(spelling)
		if t.typeOf != nil {
			if declared, ok := t.typeOf(name); ok {
				column.Type, err = declared, nil
			}
		}
		if err != nil {
			return t.locate(fault{line: surveys[i].unorderedLine, column: name, err: err})
		}
		column.Name = name
		t.Columns = append(t.Columns, column)
	}
	return nil
}

// Scan passes on the columns at those positions.
func (t *Table) Scan(positions []int, emit func(*vector.Batch) error) error {
	columns := slices.Clone(t.Columns)
	for i := range columns {
		columns[i].unread = !slices.Contains(positions, i)
	}
	selected := func(rows Rows) error { return emit(rows.Select(positions)) }
	if t.format == csvFormat {
		return t.withInput(func(in *input) error { return t.scanDelimited(in, columns, selected) })
	}
	for i := range columns {
		columns[i].Name = t.headings[i]
	}
	return t.withInput(func(in *input) error {
		if t.format == jsonFormat {
			return t.scanJSON(in, columns, selected)
		}
		return t.scanColumnar(in, columns, selected)
	})
}
