package flink

import (
	"slices"
	"strings"
)

var logicRules = map[string]rule{
	"AND; OR":              func(c call) value { return booleanType.of("(" + joinSQL(c.args, " "+c.name()+" ") + ")") },
	"not":                  template("(NOT $1)"),
	"=; <>; <; <=; >; >=":  comparing(func(c call) value { return compare(c.args[0], c.name(), c.args[1]) }),
	"is_distinct_from":     comparing(func(c call) value { return booleanType.of(fill("(NOT $1)", same(c.args[0], c.args[1]))) }),
	"is_not_distinct_from": comparing(func(c call) value { return same(c.args[0], c.args[1]) }),
	"is_null; is_not_null; is_true; is_not_true; is_false; is_not_false": func(c call) value {
		return booleanType.of("(" + c.args[0].sql + " " + strings.ToUpper(strings.ReplaceAll(c.name(), "_", " ")) + ")")
	},
	"IN":   comparing(inList),
	"CASE": choice,
	"COALESCE": func(c call) value {
		return commonType(c.args...).of("COALESCE(" + joinSQL(unify(c.args...), ", ") + ")")
	},
	"nullif": comparing(func(c call) value {
		return c.args[0].of(fill("CASE WHEN $1 THEN $2 ELSE $3 END", compare(c.args[0], "=", c.args[1]), c.args[0].null(), c.args[0]))
	}),
	"greatest": comparing(extreme(">=")),
	"least":    comparing(extreme("<=")),
	// A scalar subquery's value, after the number of its rows.
	"single_row": func(c call) value { return c.args[1].of(fill("CASE WHEN $1 <= 1 THEN $2 END", c.args...)) },
}

func compare(a value, operator string, b value) value {
	if a.kind.IsString() && slices.Contains([]string{"<", "<=", ">", ">="}, operator) {
		// Flink's operators order text by UTF-16.
		a, b = a.as(bytesType), b.as(bytesType)
	}
	return booleanType.of("(" + joinSQL(unify(a, b), " "+operator+" ") + ")")
}

func same(a, b value) value { return compare(a, "IS NOT DISTINCT FROM", b) }

// inList leaves only constants other than NULL to Flink's IN.
func inList(c call) value {
	var tests []value
	listed := c.args[:1:1]
	for i, item := range c.args[1:] {
		if _, ok := c.constantArg(i + 1); ok {
			listed = append(listed, item)
		} else {
			tests = append(tests, compare(c.args[0], "=", item))
		}
	}
	if listed = unify(listed...); len(listed) > 1 {
		tests = append(tests, booleanType.of(listed[0].sql+" IN ("+joinSQL(listed[1:], ", ")+")"))
	}
	return booleanType.of("(" + joinSQL(tests, " OR ") + ")")
}

func choice(c call) value {
	var conditions, results []value
	for pair := range slices.Chunk(c.args, 2) {
		conditions, results = append(conditions, pair[:len(pair)-1]...), append(results, pair[len(pair)-1])
	}
	return firstTrue(conditions, unify(results...))
}

// firstTrue is CASE. results has one more entry than conditions.
func firstTrue(conditions, results []value) value {
	otherwise := results[len(conditions)]
	if len(conditions) == 0 {
		return otherwise
	}
	var sql strings.Builder
	for i, condition := range conditions {
		sql.WriteString(fill(" WHEN $1 THEN $2", condition, results[i]))
	}
	return otherwise.of("CASE" + sql.String() + " ELSE " + otherwise.sql + " END")
}

// extreme passes over NULLs, which Flink's GREATEST and LEAST do not.
func extreme(beats string) rule {
	return func(c call) value {
		args := unify(c.args...)
		var wins []value
		for i, arg := range args[:len(args)-1] {
			sql := arg.sql + " IS NOT NULL"
			for _, later := range args[i+1:] {
				sql += fill(" AND ($1 IS NULL OR $2)", later, compare(arg, beats, later))
			}
			wins = append(wins, booleanType.of(sql))
		}
		return firstTrue(wins, args)
	}
}
