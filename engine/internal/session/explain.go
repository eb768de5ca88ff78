package session

import (
	"fmt"
	"strings"
	"time"

	"github.com/deltaloom/deltaloom/engine/internal/catalog"
	"github.com/deltaloom/deltaloom/engine/internal/refresh"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/internal/vector"
	"github.com/deltaloom/deltaloom/operators"
	"github.com/deltaloom/deltaloom/sqlparse"
)

func (x *execution) explain(node *sqlparse.Explain, c *compiled) error {
	for _, option := range node.Options {
		if option.Name != "format" || !strings.EqualFold(option.Value, "text") {
			return sqlerr.At(sqlerr.Unsupported("the EXPLAIN option %s", strings.ToUpper(option.Name)), option.Pos())
		}
	}
	var lines []string
	var err error
	if statement, ok := node.Statement.(*sqlparse.Refresh); ok {
		lines, err = x.explainRefresh(statement, node.Analyze)
	} else {
		lines, err = x.explainPlan(node, c)
	}
	if err != nil {
		return err
	}
	rows := make([][]any, len(lines))
	for i, line := range lines {
		rows[i] = []any{line}
	}
	return x.out.setRows(explainNames, allText(explainNames), rows...)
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

func (x *execution) explainPlan(node *sqlparse.Explain, c *compiled) ([]string, error) {
	c = x.choose(c)
	var totals []string
	var err error
	if node.Analyze {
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
		command, _ := describe(node.Statement)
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
	context := x.db.NewContext(x.ctx, x.tx.Snapshot, x.settings, program.Env(planned.Time))
	var lines []string
	if program.View != nil {
		lines = program.View.Explain(context, x.tx.Root.Object(entry.ID))
	} else {
		lines = program.Query.Explain(context)
	}
	return append(under(fmt.Sprintf("Refresh %s (%s)", entry.DisplayName(), mode), lines), measured...), nil
}

// verify compares a dynamic table with its query, run afresh. One that may lag
// is compared with the inputs that it stands for, so lag is no difference.
func (x *execution) verify(node *sqlparse.Verify) error {
	entry, err := x.editor().FindDynamic(node.Table)
	if err != nil {
		return err
	}
	if function := entry.Dynamic.Volatile; function != "" {
		return sqlerr.At(sqlerr.Unsupported("VERIFY of a query that calls the volatile function %s", function), node.Pos())
	}
	if input := x.tx.Forgetful(entry); input != nil {
		return sqlerr.At(sqlerr.New(sqlerr.ObjectNotInPrerequisiteState,
			"cannot verify %s, because the retention of %s forgets rows that it has counted", entry, input), node.Pos())
	}
	program, err := entry.Dynamic.Program()
	if err != nil {
		return err
	}
	if entry.Dynamic.IsAlwaysFresh() {
		if err := x.tx.CatchUp(x.ctx, []*catalog.Entry{entry}); err != nil {
			return err
		}
	}
	env := program.Env(x.env.Now)
	context := x.db.NewContext(x.ctx, x.tx.Snapshot, x.settings, env)
	if object := x.tx.Root.Object(entry.ID); object.Derived != nil && (x.db.Suspended || !entry.Dynamic.IsAlwaysFresh()) {
		env.Now = refresh.ProgressOf(object).Now
		current := context.Source
		context.Source = func(id uint64) (operators.Source, error) {
			if table := object.Derived.Inputs[id]; table != nil {
				return operators.Source{Table: table}, nil
			}
			return current(id)
		}
	}
	stored, err := refresh.SourceOf(x.tx.Snapshot, entry.ID)
	if err != nil {
		return err
	}
	rows, missing, unexpected, err := program.Query.Verify(context, stored)
	if err != nil {
		return err
	}
	return x.out.setRows(verifyNames, verifyTypes, []any{entry.DisplayName(), rows, missing, unexpected})
}
