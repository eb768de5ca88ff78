package difftest

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/deltaloom/deltaloom/engine"
	"github.com/deltaloom/deltaloom/internal/testkit/difftest/script"
)

var insertSelect = regexp.MustCompile(`(?s)^INSERT INTO (\S+) (SELECT .*)`)

var copyEscapes = strings.NewReplacer(`\`, `\\`, "\t", `\t`, "\n", `\n`, "\r", `\r`)

// Load is Run for an INSERT of a query, whose rows reach the table another way.
func (d *Deltaloom) Load(sql string, through script.Door) (Result, error) {
	match := insertSelect.FindStringSubmatch(sql)
	if match == nil {
		return d.Run(sql)
	}
	ctx, cancel := context.WithTimeout(context.Background(), statementTimeout)
	defer cancel()
	table := match[1]
	rows, err := d.session.Query(ctx, match[2])
	if err != nil {
		return Result{}, err
	}
	var loaded engine.Result
	switch through {
	case script.Arrow:
		loaded, err = d.session.AppendStream(ctx, table, rows.Stream())
	case script.Copy:
		text := lines(rows, "\t", `\N`, copyEscapes.Replace)
		loaded, err = d.session.Exec(engine.CopyInput(ctx, text), "COPY "+table+" FROM STDIN")
	case script.CSV:
		text := lines(rows, ",", "", func(value string) string { return `"` + strings.ReplaceAll(value, `"`, `""`) + `"` })
		loaded, err = d.session.Exec(engine.CopyInput(ctx, text), "COPY "+table+" FROM STDIN (FORMAT csv)")
	default:
		err = fmt.Errorf("%w: rows cannot be loaded through %q", ErrInvalid, through)
	}
	return Result{Affected: loaded.RowsAffected}, cmp.Or(err, rows.Err(), rows.Close())
}

func lines(rows *engine.Rows, delimiter, null string, quote func(string) string) *strings.Reader {
	var text strings.Builder
	for cells := make([]string, len(rows.Columns())); rows.Next(); {
		for i := range cells {
			cells[i] = null
			if value, isNull := rows.Text(i); !isNull {
				cells[i] = quote(value)
			}
		}
		text.WriteString(strings.Join(cells, delimiter) + "\n")
	}
	return strings.NewReader(text.String())
}
