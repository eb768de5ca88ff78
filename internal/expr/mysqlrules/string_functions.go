package mysqlrules

import (
	"github.com/deltaloom/deltaloom/internal/data/collation"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/expr"
)

func addStrings() {
	for name, params := range map[string]string{
		"char_length": "s", "reverse": "s", "ltrim": "s", "rtrim": "s", "replace": "sss", "repeat": "sn", "md5": "b", "bit_length": "b",
	} {
		functions[name] = plain(name, params)
	}
	for name, params := range map[string]string{
		"substring": "sn?n", "substring_index": "ssn", "lpad": "sn?s", "rpad": "sn?s", "locate": "ss?n",
		"trim_both": "ss", "trim_leading": "ss", "trim_trailing": "ss", "regexp_instr": "ss", "regexp_replace": "sss",
		"ascii": "b", "crc32": "b", "sha1": "b",
	} {
		functions[name] = plain("mysql_"+name, params)
	}
	for _, name := range []string{"lower", "upper"} {
		functions[name] = unary(func(_ Rules, e *expr.Expr) *expr.Expr {
			if isBinary(e) {
				return e
			}
			return call(name, text(e))
		})
	}
	for _, name := range []string{"left", "right"} {
		functions[name] = dyadic(func(r Rules, e, count *expr.Expr) *expr.Expr {
			return plain(name, "sn").build(r, arguments{e, call("mysql_greatest", r.count(count), small(0))})
		})
	}
	functions["length"] = plain("octet_length", "b")
	functions["unhex"] = unary(func(_ Rules, e *expr.Expr) *expr.Expr { return expr.Fold(call("mysql_unhex", text(e)), nil) })
	functions["find_in_set"] = dyadic(Rules.findInSet)
	functions["hex"] = unary(Rules.hex)
	functions["space"] = unary(func(r Rules, n *expr.Expr) *expr.Expr { return r.use("repeat", expr.Literal(" "), n) })
	functions["instr"] = dyadic(func(r Rules, e, part *expr.Expr) *expr.Expr { return r.use("locate", part, e) })
	functions["regexp_like"] = dyadic(func(r Rules, e, pattern *expr.Expr) *expr.Expr {
		return call("<>", r.use("regexp_instr", e, pattern), small(0))
	})
	functions["concat"], functions["concat_ws"] = function{1, unlimited, concat}, function{2, unlimited, concatWith}
	functions["field"], functions["elt"] = function{2, unlimited, Rules.field}, function{2, unlimited, Rules.element}
	functions["strcmp"] = function{2, 2, Rules.compareStrings}
	functions["uuid"] = function{0, 0, func(Rules, arguments) *expr.Expr { return text(call("gen_random_uuid")) }}
	addJSON()
}

// concat is NULL if any argument is.
func concat(_ Rules, args arguments) *expr.Expr {
	parts, restore := stringArguments(args...)
	joined := parts[0]
	for _, part := range parts[1:] {
		joined = call("||", joined, part)
	}
	return restore(joined)
}

func concatWith(_ Rules, args arguments) *expr.Expr {
	parts, restore := stringArguments(args...)
	return restore(call("concat_ws", parts...))
}

// findInSet gives a constant's place in the definition of a SET, and otherwise its place in the list.
func (r Rules) findInSet(member, list *expr.Expr) *expr.Expr {
	find := plain("mysql_find_in_set", "ss").build
	found := find(r, arguments{member, list})
	if !list.Type.IsInline() || !list.Type.User.IsSet || len(expr.Columns(member)) > 0 {
		return found
	}
	all := expr.Const(vector.FromWords(list.Type, 1<<len(list.Type.User.Labels)-1))
	return call("*", call("mysql_least", found, small(1)), find(r, arguments{r.Repeat(member), all}))
}

func (r Rules) hex(e *expr.Expr) *expr.Expr {
	if classOf(e).isNumber() {
		return collated(call("upper", call("to_hex", r.integer(e))), DefaultCollation)
	}
	return collated(call("upper", call("encode", bytes(e), expr.Text("hex"))), DefaultCollation)
}

func addJSON() {
	functions["json_extract"] = dyadic(func(_ Rules, e, path *expr.Expr) *expr.Expr { return call("mysql_json_extract", json(e), text(path)) })
	functions["json_unquote"] = unary(func(r Rules, e *expr.Expr) *expr.Expr {
		if classOf(e) == document {
			return collated(call("mysql_json_unquote", e), collation.Bin)
		}
		isQuoted := call("~~", collated(text(e), collation.Bytes), expr.Text(`"%"`))
		return collated(choose(isQuoted, call("mysql_json_unquote", json(r.Repeat(e))), text(r.Repeat(e))), collation.Bin)
	})
	for _, container := range []string{"object", "array"} {
		functions["json_"+container] = function{0, unlimited, func(_ Rules, args arguments) *expr.Expr {
			return call("jsonb_build_"+container, each(args, jsonMember)...)
		}}
	}
}
