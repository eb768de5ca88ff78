package mysqlrules

import (
	"math"
	"slices"
	"strings"

	"github.com/deltaloom/deltaloom/internal/expr"
)

type arguments = []*expr.Expr

// function is one of MySQL's, with the fewest and most arguments that it takes.
type function struct {
	fewest, most int
	build        func(r Rules, args arguments) *expr.Expr
}

const unlimited = math.MaxInt

func unary(build func(r Rules, e *expr.Expr) *expr.Expr) function {
	return function{1, 1, func(r Rules, args arguments) *expr.Expr { return build(r, args[0]) }}
}

func dyadic(build func(r Rules, a, b *expr.Expr) *expr.Expr) function {
	return function{2, 2, func(r Rules, args arguments) *expr.Expr { return build(r, args[0], args[1]) }}
}

// plain is a function of the engine, after its arguments are converted. Each letter of params stands for one:
// a string, bytes, a count, a float or JSON. Those after a question mark may be left out.
func plain(name, params string) function {
	required, optional, _ := strings.Cut(params, "?")
	params = required + optional
	return function{len(required), len(params), func(r Rules, args arguments) *expr.Expr {
		var unconverted arguments
		for i, arg := range args {
			if params[i] == 's' {
				unconverted = append(unconverted, arg)
			}
		}
		converted, restore := stringArguments(unconverted...)
		args = slices.Clone(args)
		for i, arg := range args {
			switch params[i] {
			case 's':
				args[i], converted = converted[0], converted[1:]
			case 'b':
				args[i] = bytes(arg)
			case 'n':
				args[i] = r.count(arg)
			case 'f':
				args[i] = r.float(arg)
			case 'j':
				args[i] = json(arg)
			}
		}
		result := call(name, args...)
		if result.Type.Kind.IsString() {
			return restore(result)
		}
		return result
	}}
}

// Call resolves a function, or an operator by its symbol. A name that MySQL does not have is PostgreSQL's.
func (r Rules) Call(name string, args []*expr.Expr) (_ *expr.Expr, err error) {
	defer catch(&err)
	if _, isComparison := comparisons[name]; isComparison && len(args) == 2 {
		return r.compare(name, args[0], args[1]), nil
	}
	f, found := functions[name]
	switch {
	case !found:
		return Foreign(must(expr.Call(name, args, r.Functions)), args), nil
	case f.build == nil:
		refuse("the function %s", strings.ToUpper(name))
	case len(args) < f.fewest || len(args) > f.most:
		refuse("the function %s with %d arguments", strings.ToUpper(name), len(args))
	}
	return f.build(r, args), nil
}

// Foreign gives MySQL's collation to the result of a function that is not MySQL's.
func Foreign(result *expr.Expr, args []*expr.Expr) *expr.Expr {
	if !result.Type.Kind.IsString() {
		return result
	}
	return collated(result, collationOf(args))
}

// functions has those of MySQL by name. One that is empty is refused, as PostgreSQL means another thing by its name.
var functions = map[string]function{}

// synonyms gives the name under which a function is defined.
var synonyms = map[string]string{
	"character_length": "char_length", "octet_length": "length", "lcase": "lower", "ucase": "upper", "mid": "substring",
	"substr": "substring", "pow": "power", "ceiling": "ceil", "ifnull": "coalesce", "nvl": "coalesce", "mod": "%",
	"position": "locate", "sha": "sha1", "curdate": "current_date", "current_timestamp": "now", "localtime": "now",
	"localtimestamp": "now", "sysdate": "now", "current_time": "curtime", "dayofmonth": "day",
}

func init() {
	for _, name := range strings.Fields("last_insert_id decode encode to_char regexp_substr") {
		functions[name] = function{}
	}
	addOperators()
	addMathematics()
	addStrings()
	addDates()
	for synonym, name := range synonyms {
		functions[synonym] = functions[name]
	}
}

func addOperators() {
	for _, operator := range []string{"+", "-", "*", "%"} {
		functions[operator] = function{1, 2, func(r Rules, args arguments) *expr.Expr {
			if len(args) == 1 {
				return r.signed(operator, args[0])
			}
			return r.arithmetic(operator, args[0], args[1])
		}}
	}
	for operator, name := range bitOperators {
		functions[operator] = dyadic(func(r Rules, a, b *expr.Expr) *expr.Expr { return unsigned(call(name, r.integer(a), r.integer(b))) })
	}
	functions["/"], functions["div"] = dyadic(Rules.divide), dyadic(Rules.divideWhole)
	functions["~~"], functions["!~~"] = plain("~~", "ss"), plain("!~~", "ss")
	functions["like_escape"] = plain("like_escape", "ss")
	functions["bit_not"] = unary(func(r Rules, e *expr.Expr) *expr.Expr { return unsigned(call("~", r.integer(e))) })
	functions["unsigned"] = unary(func(r Rules, e *expr.Expr) *expr.Expr { return unsigned(r.integer(e)) })
	functions["hexadecimal"] = unary(func(_ Rules, digits *expr.Expr) *expr.Expr {
		constant := *expr.Fold(call("mysql_unhex", digits), nil)
		if constant.Op == expr.OpConst {
			constant.Name = hexadecimal
		}
		return &constant
	})
	functions["as_stored"] = dyadic(func(r Rules, value, column *expr.Expr) *expr.Expr { return must(r.Assign(value, column.Type)) })
	functions["coalesce"] = function{1, unlimited, Rules.coalesce}
	functions["nullif"] = dyadic(Rules.nullIf)
	functions["isnull"] = unary(func(_ Rules, e *expr.Expr) *expr.Expr { return cast(expr.IsNull(e), int4Type) })
	for _, name := range []string{"greatest", "least"} {
		functions[name] = function{2, unlimited, func(r Rules, args arguments) *expr.Expr { return r.extreme("mysql_"+name, args) }}
	}
}

// use calls another of MySQL's functions.
func (r Rules) use(name string, args ...*expr.Expr) *expr.Expr { return functions[name].build(r, args) }
