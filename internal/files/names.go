package files

import (
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

// nameIndex finds the column that a file's heading, key or field name stands for.
type nameIndex struct{ exact, loose map[string]int }

func (t Target) index() nameIndex {
	index := nameIndex{map[string]int{}, map[string]int{}}
	for i, column := range slices.Backward(t.Columns) {
		index.exact[column.Name], index.loose[looseName(column.Name)] = i, i
	}
	delete(index.loose, "")
	return index
}

// find returns -1 if there is no such column.
func (n nameIndex) find(name string) int {
	if i, found := n.exact[name]; found {
		return i
	}
	if i, found := n.loose[looseName(name)]; found {
		return i
	}
	return -1
}

func isWordBreak(r rune) bool { return unicode.IsSpace(r) || r == '_' || r == '-' }

// looseName makes "Order ID" equal to "order_id".
func looseName(name string) string {
	return strings.Map(func(r rune) rune {
		if isWordBreak(r) || unicode.Is(unicode.Cf, r) {
			return -1
		}
		return unicode.ToLower(r)
	}, norm.NFC.String(name))
}

// unknownColumn is the error for a part of a file that would be lost.
func (t Target) unknownColumn(name string) *sqlerr.Error {
	err := sqlerr.Suggest(badFormat("the table has no column %q, which the file has", name), name, t.names())
	if err.Hint == "" {
		return sqlerr.WithHint(err, "to skip it, list the columns to load, as in COPY t (a, b) FROM")
	}
	return err
}

func errRepeated(name string) *sqlerr.Error {
	return sqlerr.New(sqlerr.DuplicateColumn, "the file has column %q more than once", name)
}

// warnOfAbsent names the columns that get their defaults although the user did not leave them out.
func (f *File) warnOfAbsent(target Target, absent []bool) {
	var names []string
	for i, column := range target.Columns {
		if absent[i] {
			names = append(names, strconv.Quote(column.Name))
		}
	}
	if names != nil {
		f.warn("the default is used for %s, which it lacks", strings.Join(names, ", "))
	}
}

// columnNames returns distinct names for a file's own that, unless they are to be kept, need no quotes for case or spaces.
func (f *File) columnNames(headings []string) []string {
	names, taken := make([]string, len(headings)), map[string]bool{}
	for i, name := range headings {
		name = strings.ReplaceAll(strings.ToValidUTF8(name, "\ufffd"), "\x00", "\ufffd")
		if !f.keepNames {
			name = strings.Join(strings.Fields(strings.ToLower(norm.NFC.String(name))), "_")
		}
		if name == "" {
			name = "column" + strconv.Itoa(i+1)
		}
		names[i] = name
		for n := 2; taken[names[i]]; n++ {
			names[i] = name + "_" + strconv.Itoa(n)
		}
		taken[names[i]] = true
	}
	return names
}
