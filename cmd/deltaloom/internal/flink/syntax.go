package flink

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
)

func quoteName(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }

// quoteText returns a literal that stays on one line.
func quoteText(text string) string {
	text = strings.ReplaceAll(text, "'", "''")
	if !strings.ContainsFunc(text, unicode.IsControl) {
		return "'" + text + "'"
	}
	var escaped strings.Builder
	for _, r := range text {
		if r == '\\' || unicode.IsControl(r) {
			fmt.Fprintf(&escaped, `\%04X`, r)
		} else {
			escaped.WriteRune(r)
		}
	}
	return "U&'" + escaped.String() + "'"
}

// fill replaces $1, $2 and so on, up to $9, with args.
func fill(template string, args ...value) string {
	var pairs []string
	for i, arg := range args {
		pairs = append(pairs, "$"+strconv.Itoa(i+1), arg.sql)
	}
	return strings.NewReplacer(pairs...).Replace(template)
}

func joinSQL(values []value, separator string) string {
	return strings.Join(each(values, func(v value) string { return v.sql }), separator)
}

// names hands out each name once.
type names map[string]bool

// fresh returns wanted, with a number after it if it is taken.
func (n names) fresh(wanted string) string {
	name := wanted
	for i := 2; n[name]; i++ {
		name = wanted + "_" + strconv.Itoa(i)
	}
	n[name] = true
	return name
}

func each[T, U any](values []T, convert func(T) U) []U {
	out := make([]U, len(values))
	for i, v := range values {
		out[i] = convert(v)
	}
	return out
}
