package gen

import (
	"fmt"
	"strings"

	"github.com/deltaloom/deltaloom/internal/testkit/difftest/script"
)

// longValues outgrow any inline form, and in small batches their neighbours' buffers.
var longValues = map[kind]string{
	huge:  "0." + strings.Repeat("142857", 250),
	text:  "'" + strings.Repeat("long é ", 150) + "'",
	bytea: `'\x` + strings.Repeat("00ff61", 400) + "'",
	jsonb: `'{"a": [` + strings.Repeat(`"long", `, 200) + `1]}'`,
	array: "'{" + strings.Repeat("1,NULL,2,", 20) + "3}'",
}

// load adds rows to a table by INSERT, or by one of the other ways in, each of which lays values out in its own way.
func (h *history) load(t *table, count int) {
	door := pick(h.generator, []script.Door{"", "", "", script.Copy, script.CSV, script.Arrow, script.Arrow})
	if door == script.Arrow && len(t.columns.of(grid)) > 0 { // A list of Arrow has one dimension.
		door = script.Copy
	}
	if door == "" && h.chance(60) {
		h.addWrite(h.insert(t, count))
		return
	}
	rows := make([]string, count)
	for i := range rows {
		values := h.values(t, h.chance(100-8/count))
		for j, c := range t.columns {
			if values[j] == "DEFAULT" {
				values[j] = h.value(c.kind)
			}
			if long := longValues[c.kind]; long != "" && h.chance(4) {
				values[j] = long
			}
			values[j] = fmt.Sprintf("(%s)::%s", values[j], domains[c.kind].types[0])
			if door == "" {
				values[j] += "::text"
			}
		}
		rows[i] = "(" + strings.Join(values, ", ") + ")"
	}
	list := make([]string, len(t.columns))
	for i, c := range t.columns {
		list[i] = c.sql
		if door == "" {
			list[i] += "::" + domains[c.kind].types[0]
		}
	}
	h.addWrite(fmt.Sprintf("INSERT INTO %s SELECT %s FROM (VALUES %s) v (%s)", t.sql, strings.Join(list, ", "), script.List(rows), t.columns))
	h.last().Through = door
}
