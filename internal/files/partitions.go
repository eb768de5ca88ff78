package files

import (
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

// partitionKey is a folder named key=value, which gives a column that value in every row below it.
type partitionKey struct {
	name, value string
	isNull      bool
	// isSpelledOut is set if the statement's path has the folder itself, so that a table need not have the column.
	isSpelledOut bool
}

var partitionFolder = regexp.MustCompile(`^([\pL_][\pL\pN_ %.-]*)=(.*)$`)

func partitionOf(path, given string) (keys []partitionKey) {
	spelledOut := strings.Split(filepath.ToSlash(given), "/")
	for folder := range strings.SplitSeq(filepath.ToSlash(filepath.Dir(path)), "/") {
		found := partitionFolder.FindStringSubmatch(folder)
		if found == nil {
			continue
		}
		key := partitionKey{name: unescapeFolder(found[1]), value: unescapeFolder(found[2]), isSpelledOut: slices.Contains(spelledOut, folder)}
		// Hive, Spark and Arrow write the first, and DuckDB the second.
		key.isNull = key.value == "__HIVE_DEFAULT_PARTITION__" || key.value == "NULL"
		keys = append(slices.DeleteFunc(keys, func(outer partitionKey) bool { return outer.name == key.name }), key)
	}
	return keys
}

// unescapeFolder leaves a name such as 100% as it is.
func unescapeFolder(name string) string {
	if plain, err := url.PathUnescape(name); err == nil {
		return plain
	}
	return name
}

func (p part) keyNames() []string {
	names := make([]string, len(p.partition))
	for i, key := range p.partition {
		names[i] = key.name
	}
	return names
}

func (f *File) findPartitions(parts []part) error {
	for i := range parts {
		parts[i].partition = partitionOf(parts[i].path, f.path)
		if own, first := parts[i].keyNames(), parts[0].keyNames(); !slices.Equal(own, first) {
			err := badFormat("the folders of %q have the keys %q, and those of %q have %q", parts[0].path, first, parts[i].path, own)
			return f.fail(sqlerr.WithHint(err, "choose the files of one table with a pattern"))
		}
	}
	return nil
}

// constant returns the key's value as one row of a column.
func (f *File) constant(key partitionKey, column Column) (*vector.Vector, error) {
	out := vector.New(column.Type, 0)
	if key.isNull || key.value == "" && !column.Type.Kind.IsTextual() {
		out.AppendNull()
		return out, nil
	}
	if err := column.spelling.appendValue(out, key.value, f.Zone); err != nil {
		return nil, f.locate(fault{column: column.Name, err: sqlerr.Prefix(err, "in the name of its folder")})
	}
	return out, nil
}

func repeat(constant *vector.Vector, rows int) *vector.Vector {
	return constant.Take(make([]int32, rows))
}

// readPart loads the file at f.path, and gives the columns that its folders name their values.
func (f *File) readPart(p part, target Target, emit func(Rows) error) error {
	if p.partition == nil {
		return f.readFile(target, emit)
	}
	index, constants := target.index(), make([]*vector.Vector, len(target.Columns))
	own := Target{Listed: target.Listed}
	for _, key := range p.partition {
		at := index.find(key.name)
		if at < 0 && !target.Listed && !key.isSpelledOut {
			return f.fail(target.unknownColumn(key.name))
		} else if at < 0 {
			continue
		}
		column := target.Columns[at]
		column.spelling = f.given
		var err error
		if constants[at], err = f.constant(key, column); err != nil {
			return err
		}
		own.supplied = append(own.supplied, looseName(key.name))
	}
	for i, column := range target.Columns {
		if constants[i] == nil {
			own.Columns = append(own.Columns, column)
		}
	}
	return f.readFile(own, func(rows Rows) error {
		read := rows.Cols
		rows.Batch = &vector.Batch{Cols: make([]*vector.Vector, len(constants)), Len: rows.Len}
		for i, constant := range constants {
			if constant != nil {
				rows.Cols[i] = repeat(constant, rows.Len)
			} else {
				rows.Cols[i], read = read[0], read[1:]
			}
		}
		return emit(rows)
	})
}
