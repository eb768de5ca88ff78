package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/deltaloom/deltaloom/engine"
	"github.com/deltaloom/deltaloom/internal/files"
)

// A format reads all of one statement's rows and prints them. It prints nothing
// for a statement that fails before its first row. Failures to write are left for
// the writer's Flush to report.
type format func(out *bufio.Writer, rows *engine.Rows) error

// printCSV matches PostgreSQL's COPY TO with FORMAT csv and HEADER.
func printCSV(out *bufio.Writer, rows *engine.Rows) error {
	more, columns := rows.Next(), rows.Columns()
	if rows.Err() != nil || len(columns) == 0 {
		return drain(rows)
	}
	var line []byte
	lines := files.NewCSVLines(len(columns))
	printLine := func(cell func(int) (string, bool)) error {
		line = lines.Append(line[:0], cell)
		_, err := out.Write(line)
		return err
	}
	err := printLine(func(i int) (string, bool) { return columns[i].Name, false })
	for ; more && err == nil; more = rows.Next() {
		err = printLine(rows.Text)
	}
	return rows.Err()
}

// printJSON prints an array with an object for each row.
func printJSON(out *bufio.Writer, rows *engine.Rows) error {
	more, columns := rows.Next(), rows.Columns()
	if rows.Err() != nil || columns == nil {
		return drain(rows)
	}
	keys := make([]string, len(columns))
	for i, column := range columns {
		keys[i] = jsonString(column.Name) + ":"
	}
	fmt.Fprint(out, "[")
	members := make([]string, len(columns))
	for separator := ""; more; more, separator = rows.Next(), ",\n " {
		for i, column := range columns {
			text, isNull := rows.Text(i)
			if !utf8.ValidString(text) { // binary data in MySQL's form, which JSON cannot hold
				hexadecimal, _ := rows.AppendText(nil, i)
				text = string(hexadecimal)
			}
			members[i] = keys[i] + jsonValue(text, isNull, column)
		}
		if _, err := fmt.Fprintf(out, "%s{%s}", separator, strings.Join(members, ",")); err != nil {
			break
		}
	}
	if rows.Err() == nil {
		fmt.Fprintln(out, "]")
	}
	return rows.Err()
}

func jsonValue(text string, isNull bool, column engine.Column) string {
	switch {
	case isNull:
		return "null"
	case column.Type == "boolean":
		return fmt.Sprint(text == "t" || text == "1")
	case column.Type == "jsonb", isNumber(column) && json.Valid([]byte(text)):
		return text
	}
	return jsonString(text)
}

func jsonString(text string) string {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // Every string can be encoded.
	return strings.TrimSuffix(encoded.String(), "\n")
}

var numberTypes = []string{"smallint", "integer", "bigint", "real", "double precision", "numeric"}

func isNumber(column engine.Column) bool {
	name, _, _ := strings.Cut(column.Type, "(")
	return slices.Contains(numberTypes, name) && !strings.HasSuffix(column.Type, "[]")
}

// drain runs a statement to its end.
func drain(rows *engine.Rows) error {
	for rows.Next() {
	}
	return rows.Err()
}
