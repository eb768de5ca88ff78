package dbt

import (
	"errors"
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/deltaloom/deltaloom/engine"
	"github.com/deltaloom/deltaloom/internal/convert/arrowconv"
	"github.com/deltaloom/deltaloom/internal/data/sqltype"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/files"
	"github.com/deltaloom/deltaloom/models/internal/build"
	"github.com/deltaloom/deltaloom/models/internal/conf"
	"github.com/deltaloom/deltaloom/models/internal/sqltext"
	"github.com/deltaloom/deltaloom/sqlparse"
)

// declaredType is an entry of column_types.
type declaredType struct {
	conf.Entry
	vector.Type
}

func declaredTypes(setting conf.Value) []declaredType {
	var types []declaredType
	for _, entry := range setting.Entries() {
		parsed, _ := sqlparse.ParseExpr("NULL::" + entry.Value.Text())
		cast, ok := parsed.(*sqlparse.Cast)
		if !ok {
			entry.Value.Failf("%q is not a type", entry.Value.Text())
			continue
		}
		found, err := sqltype.Lookup(cast.Type.Name, cast.Type.Modifiers)
		if entry.Value.Fail(err); cast.Type.Array {
			found = vector.ArrayOf(found.Kind)
		}
		types = append(types, declaredType{entry, found})
	}
	return types
}

// names reports whether the entry is for a column, by the file's spelling or the table's.
func (d declaredType) names(column string) bool {
	return d.Key == column || strings.EqualFold(strings.Join(strings.Fields(d.Key), "_"), column)
}

type seedFile struct {
	columns build.Columns
	types   []vector.Type
	rows    *vector.Batch
}

func (s *seedModel) read(tx *build.Tx) (*seedFile, error) {
	path := s.node.Place.File
	content, err := fs.ReadFile(s.project.fsys, path)
	if err != nil {
		return nil, err
	}
	env := files.Env{Context: tx.Context, Workers: 1, Warn: func(message string) { tx.Warnf("%s", message) }}
	columns, rows, err := files.ReadSeed(env, path, content, s.options, func(column string) (vector.Type, bool) {
		if at := slices.IndexFunc(s.types, func(d declaredType) bool { return d.names(column) }); at >= 0 {
			return s.types[at].Type, true
		}
		return vector.Type{}, false
	})
	if err != nil {
		return nil, seedError(path, err)
	}
	file := &seedFile{rows: rows}
	for _, column := range columns {
		file.columns = append(file.columns, engine.Column{Name: column.Name, Type: column.Type.String()})
		file.types = append(file.types, column.Type)
	}
	for _, declared := range s.types {
		if !slices.ContainsFunc(file.columns.Names(), declared.names) {
			return nil, declared.At.Wrap(sqltext.Unknown("column", declared.Key, file.columns.Names()))
		}
	}
	return file, nil
}

// seedError drops the file's name from a reader's error, since each step's error begins with it.
func seedError(path string, err error) error {
	if cause, ok := errors.AsType[*engine.Error](err); ok {
		short := *cause
		short.Message = strings.TrimLeft(strings.TrimPrefix(cause.Message, "file "+strconv.Quote(path)), ",: ")
		return &short
	}
	return err
}

// record returns the rows, which the caller must release.
func (f *seedFile) record() (arrow.RecordBatch, error) {
	return arrowconv.Export(arrowconv.Schema(f.columns.Names(), f.types), f.rows)
}
