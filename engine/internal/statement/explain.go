package statement

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/operators"
	"github.com/deltaloom/deltaloom/sqlparse"
)

// explain is EXPLAIN REFRESH, and the part that explainPlanned shares with it.
type explain struct {
	node      *sqlparse.Explain
	explained action
}

// explainPlanned is EXPLAIN of a query or a write.
type explainPlanned struct {
	explain
	planned
}

func explainOf(node *sqlparse.Explain) action {
	e := explain{node, actionOf(node.Statement)}
	if inner, ok := e.explained.(planned); ok {
		return explainPlanned{e, inner}
	}
	return e
}

func (explain) command() string                             { return "EXPLAIN" }
func (explain) columns(*compiled) ([]string, []vector.Type) { return textColumns("QUERY PLAN") }

func (e explain) access(s *Conn) access {
	if e.node.Analyze {
		return e.explained.access(s)
	}
	return reads
}

func (e explain) run(x *execution, c *compiled) error {
	rules, err := e.rulesLine(x, c)
	if err != nil {
		return err
	}
	var lines []string
	if refresh, ok := e.explained.(refreshTable); ok {
		lines, err = x.explainRefresh(refresh.node, e.node.Analyze)
	} else {
		lines, err = x.explainPlan(e, c)
	}
	if err != nil {
		return err
	}
	lines = append(lines, rules...)
	rows := make([][]any, len(lines))
	for i, line := range lines {
		rows[i] = []any{line}
	}
	return x.setRows(e, rows...)
}

// rulesLine checks the options, and returns the line that RULES asks for.
func (e explain) rulesLine(x *execution, c *compiled) (lines []string, err error) {
	wanted := false
	for _, option := range e.node.Options {
		value, isBool := option.Bool()
		switch {
		case option.Name == "rules" && isBool && c != nil:
			wanted = value
		case option.Name != "format" || !strings.EqualFold(option.Value, "text"):
			return nil, sqlerr.At(sqlerr.Unsupported("the EXPLAIN option %s", strings.ToUpper(option.Name)), option.Pos())
		}
	}
	if !wanted {
		return nil, nil
	} else if c.steps != nil {
		return nil, sqlerr.Unsupported("EXPLAIN (RULES) of a write in WITH")
	}
	var applied []string
	resolver := x.resolver()
	resolver.Files, resolver.Rules.Applied = x.describeFile, func(name string) { applied = append(applied, name) }
	p := resolver.Planner(x.Settings.Zone, x.db.Functions)
	p.Params = c.params
	_, _, err = e.explained.(planned).plan(p)
	return []string{"Rules: " + cmp.Or(strings.Join(applied, ", "), "none")}, err
}

func under(heading string, lines []string) []string {
	nested := []string{heading}
	for _, line := range lines {
		nested = append(nested, "  "+line)
	}
	return nested
}

func timeLine(d time.Duration) string {
	return fmt.Sprintf("Execution time: %.3f ms", float64(d)/float64(time.Millisecond))
}

func (x *execution) explainPlan(e explain, c *compiled) ([]string, error) {
	c = x.choose(c)
	var totals []string
	var err error
	if e.node.Analyze {
		if c, totals, err = x.measure(c); err != nil {
			return nil, err
		}
	}
	context, err := x.readAsItIs(c)
	if err != nil {
		return nil, err
	}
	lines := c.query.Explain(context)
	if c.write != nil {
		command := e.explained.command()
		lines = under(command[:1]+strings.ToLower(command[1:])+" on "+c.write.Entry.DisplayName(), lines)
	}
	return append(lines, totals...), nil
}

// measure runs a copy of a plan that counts its work. It returns that copy and the totals.
func (x *execution) measure(plain *compiled) (c *compiled, totals []string, err error) {
	c = new(*plain)
	if c.query, err = plain.query.Measured(x.db.Functions); err != nil {
		return nil, nil, err
	}
	started := time.Now()
	var context *operators.Context
	if c.write != nil {
		err = x.write(c)
	} else if context, err = x.read(c); err == nil {
		err = c.query.Run(context, func(b *vector.Batch) error {
			x.out.Affected += int64(b.Len)
			return nil
		})
	}
	elapsed := time.Since(started)
	read, skipped := c.query.Chunks()
	return c, []string{
		fmt.Sprintf("Rows: %d", x.out.Affected), fmt.Sprintf("Rows read: %d", x.reading.Stats.RowsRead),
		fmt.Sprintf("Chunks read: %d", read), fmt.Sprintf("Chunks skipped: %d", skipped), timeLine(elapsed),
	}, err
}

func (x *execution) explainRefresh(node *sqlparse.Refresh, analyze bool) ([]string, error) {
	planned, err := x.editor().PlanRefresh(node)
	if err != nil {
		return nil, err
	}
	if analyze {
		if planned.Entry, err = planned.Entry.Measured(x.db.Functions); err != nil {
			return nil, err
		}
	}
	entry := planned.Entry
	program, err := entry.Dynamic.Program()
	if err != nil {
		return nil, err
	}
	mode := entry.Dynamic.Mode()
	switch {
	case entry.Dynamic.FullReason != "":
		mode += ", because " + entry.Dynamic.FullReason
	case entry.Dynamic.Incremental && (planned.Rebuild || x.tx.Root.Object(entry.ID).Derived == nil):
		mode += ", building result and state"
	}
	var measured []string
	if analyze {
		if err := planned.Execute(); err != nil {
			return nil, err
		}
		x.tx.Restructure(planned.Snapshot)
		measured = []string{
			fmt.Sprintf("Rows read: %d", planned.Last.RowsRead), fmt.Sprintf("Rows changed: %d", planned.Last.RowsChanged),
			timeLine(planned.Last.Duration),
		}
	}
	context := x.db.NewContext(x.ctx, x.tx.Snapshot, x.Settings, program.Env(planned.Time))
	var lines []string
	if program.View != nil {
		lines = program.View.Explain(context, x.tx.Root.Object(entry.ID))
	} else {
		lines = program.Query.Explain(context)
	}
	return append(under(fmt.Sprintf("Refresh %s (%s)", entry.DisplayName(), mode), lines), measured...), nil
}
