package build

import (
	"fmt"
	"slices"
	"strings"

	"github.com/deltaloom/deltaloom/engine"
	"github.com/deltaloom/deltaloom/sqlparse"
)

// Drift counts the ways in which an incremental result departs from a rebuilt one.
type Drift struct {
	Missing, Duplicated, Different, Unexpected int64
	Samples                                    []string
}

const samplesOfEachKind = 5

var incrementalResult = Relation{Name: "deltaloom_incremental"}

// Validate runs rebuild, and sets the step's Drift to how that changed r.
// Rows that agree in the key's columns count as versions of one row.
func (tx *Tx) Validate(r Relation, key []string, rebuild func() error) error {
	if err := tx.Exec(CreateTableStatement(incrementalResult, "TABLE "+r.String())); err != nil {
		return err
	}
	if err := rebuild(); err != nil {
		return err
	}
	before, err := tx.Columns(incrementalResult)
	if err != nil {
		return err
	}
	after, err := tx.Columns(r)
	if err != nil {
		return err
	}
	c := &comparison{sampled: map[string]int{}}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(append(before.Names(), after.Names()...)))) {
		if before.TypeOf(name) == "" || after.TypeOf(name) == "" {
			tx.Warnf("only one of the two results has the column %s, so it is not compared", name)
		}
	}
	for _, column := range after {
		if kind := before.TypeOf(column.Name); kind != "" {
			c.add(column, kind, slices.Contains(key, column.Name))
		}
	}
	if err := tx.Each(c.read, c.query(r)); err != nil {
		return err
	}
	c.settle()
	tx.Step.Action, tx.Step.Drift = "rebased", &c.Drift
	return tx.drop(incrementalResult, Table)
}

// comparison reads the rows whose counts differ between two results, key by key.
type comparison struct {
	Drift
	// names are the compared columns, values their expressions, and key the positions of the key's.
	names, values []string
	key           []int
	sampled       map[string]int

	// group numbers the current key, which has rebuiltRows in all.
	group, rebuiltRows int64
	// lacking are its rows that the incremental result has too few of, and strays those that only it has.
	lacking, strays []counted
}

type counted struct {
	values []string
	count  int64
}

var numberTypes = []string{"smallint", "integer", "bigint", "numeric", "real", "double precision"}

func (c *comparison) add(column engine.Column, formerType string, isKey bool) {
	isNumber := func(kind string) bool {
		name, _, _ := strings.Cut(kind, "(")
		return slices.Contains(numberTypes, name) && !strings.HasSuffix(kind, "[]")
	}
	value := sqlparse.QuoteIdent(column.Name)
	if column.Type != formerType && (!isNumber(column.Type) || !isNumber(formerType)) {
		value += "::text"
	}
	if isKey {
		c.key = append(c.key, len(c.names))
	}
	c.names, c.values = append(c.names, column.Name), append(c.values, value)
}

func (c *comparison) query(r Relation) string {
	var named, all, key []string
	for i, value := range c.values {
		all, named = append(all, fmt.Sprint("c", i)), append(named, fmt.Sprintf("%s AS c%d", value, i))
		if c.key == nil || slices.Contains(c.key, i) {
			key = append(key, all[i])
		}
	}
	return fmt.Sprintf(`SELECT sum(had), sum(has), dense_rank() OVER (ORDER BY %[1]s), sum(sum(has)) OVER (PARTITION BY %[1]s)::bigint, %[2]s
		FROM (SELECT 1 AS had, 0 AS has, %[3]s FROM %[4]s UNION ALL SELECT 0, 1, %[3]s FROM %[5]s)
		GROUP BY %[2]s QUALIFY sum(had) <> sum(has) ORDER BY 3, %[2]s`,
		strings.Join(key, ", "), strings.Join(all, ", "), strings.Join(named, ", "), incrementalResult, r)
}

func (c *comparison) read(rows *engine.Rows) error {
	const counts = 4
	var had, has, group, rebuiltRows int64
	dest := []any{&had, &has, &group, &rebuiltRows}
	values := make([]string, len(c.names))
	for i := range values {
		dest = append(dest, new(any))
		values[i] = show(rows.Text(counts + i))
	}
	if err := rows.Scan(dest...); err != nil {
		return err
	}
	if group != c.group {
		c.settle()
		c.group, c.rebuiltRows = group, rebuiltRows
	}
	switch {
	case had < has:
		c.lacking = append(c.lacking, counted{values, has - had})
	case has == 0:
		c.strays = append(c.strays, counted{values, had})
	default:
		c.note(&c.Duplicated, "duplicated", had-has, values, nil)
	}
	return nil
}

// settle classifies the rows of the current key.
func (c *comparison) settle() {
	for _, stray := range c.strays {
		for stray.count > 0 && len(c.lacking) > 0 {
			right := &c.lacking[0]
			paired := min(stray.count, right.count)
			c.note(&c.Different, "different", paired, stray.values, right.values)
			stray.count, right.count = stray.count-paired, right.count-paired
			if right.count == 0 {
				c.lacking = c.lacking[1:]
			}
		}
		if c.rebuiltRows == 1 {
			c.note(&c.Duplicated, "duplicated", stray.count, stray.values, nil)
		} else {
			c.note(&c.Unexpected, "unexpected", stray.count, stray.values, nil)
		}
	}
	for _, row := range c.lacking {
		c.note(&c.Missing, "missing", row.count, row.values, nil)
	}
	c.lacking, c.strays = nil, nil
}

func (c *comparison) note(total *int64, kind string, count int64, values, right []string) {
	if *total += count; count == 0 || c.sampled[kind] == samplesOfEachKind {
		return
	}
	c.sampled[kind]++
	cells := make([]string, len(values))
	for i, value := range values {
		if cells[i] = c.names[i] + "=" + value; right != nil && right[i] != value {
			cells[i] += " (rebuilt: " + right[i] + ")"
		}
	}
	c.Samples = append(c.Samples, kind+": "+strings.Join(cells, ", "))
}

func show(text string, isNull bool) string {
	const longest = 100
	if isNull {
		return "NULL"
	}
	if runes := []rune(text); len(runes) > longest {
		text = string(runes[:longest]) + "..."
	}
	if text == "" || text == "NULL" || strings.ContainsAny(text, ",\n") {
		return fmt.Sprintf("%q", text)
	}
	return text
}

// ShowRow prints the current row as name=value pairs, from a column on.
func ShowRow(rows *engine.Rows, from int) string {
	var cells []string
	for i, column := range rows.Columns()[from:] {
		cells = append(cells, column.Name+"="+show(rows.Text(from+i)))
	}
	return strings.Join(cells, ", ")
}

// Rows counts rows in words.
func Rows(count int64) string {
	if count == 1 {
		return "1 row"
	}
	return fmt.Sprint(count, " rows")
}
