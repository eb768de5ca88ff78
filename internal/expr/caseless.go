package expr

import (
	"slices"

	"github.com/deltaloom/deltaloom/internal/data/vector"
)

// ignoringCase gives each operator that matches a pattern the one that citext has in its place.
var ignoringCase = map[string]string{
	"~~": "~~*", "~~*": "~~*", "!~~": "!~~*", "!~~*": "!~~*", "~": "~*", "~*": "~*", "!~": "!~*", "!~*": "!~*",
}

// flagsAt gives the position of the flags in each function for which citext ignores case.
var flagsAt = map[string]int{
	"regexp_match": 2, "regexp_matches": 2, "regexp_split_to_array": 2, "regexp_split_to_table": 2, "regexp_replace": 3,
}

// asWritten returns a char, a citext or an array of either as text that tells all its spellings apart.
func asWritten(e *Expr) *Expr {
	if e.Type.Kind != vector.Char {
		return &Expr{Op: OpCast, Type: textType, Args: []*Expr{e}}
	}
	return &Expr{Op: OpCall, Type: textType, Name: "as_written", Args: []*Expr{e}}
}

// overText restates a search in a char, whose padding counts, or in a citext, whose case does not, as one in text.
// It returns any other call as it is.
func overText(name string, args []*Expr) (string, []*Expr) {
	if len(args) < 2 || args[0].Type.Kind != vector.Char && args[0].Type.Kind != vector.Citext {
		return name, args
	}
	isCaseless := args[0].Type.Kind == vector.Citext
	restated := slices.Concat([]*Expr{asWritten(args[0])}, args[1:])
	if operator, found := ignoringCase[name]; found && isCaseless {
		return operator, restated
	} else if found {
		return name, restated
	}
	_, hasFlags := flagsAt[name]
	searches := hasFlags || slices.Contains([]string{"strpos", "replace", "split_part", "translate"}, name)
	if sought := args[1].Type.Kind; !isCaseless || !searches || sought != vector.Citext && sought != vector.Unknown {
		return name, args
	}
	sought, err := Cast(args[1], textType, Implicit)
	if err != nil {
		return name, args
	}
	restated[1] = sought
	return caselessCall(name, restated)
}

// caselessCall is overText for the functions of citext. Its first two arguments are text already.
func caselessCall(name string, args []*Expr) (string, []*Expr) {
	call := func(result vector.Type, name string, args ...*Expr) *Expr {
		return &Expr{Op: OpCall, Type: result, Name: name, Args: args}
	}
	last, err := Cast(args[len(args)-1], textType, Implicit)
	endsInText := err == nil
	switch at, hasFlags := flagsAt[name]; {
	case hasFlags && len(args) == at:
		return name, append(args, Text("i"))
	case hasFlags && len(args) == at+1 && endsInText: // A later flag c wins.
		return name, append(args[:at], call(textType, "||", Text("i"), last))
	case name == "strpos" && len(args) == 2:
		return name, []*Expr{call(textType, "lower", args[0]), call(textType, "lower", args[1])}
	case name == "replace" && len(args) == 3:
		return "regexp_replace", append(args, Text("giq"))
	case name == "split_part" && len(args) == 3:
		return "subscript", []*Expr{call(textType.Array(), "regexp_split_to_array", args[0], args[1], Text("iq")), args[2]}
	case name == "translate" && len(args) == 3 && endsInText:
		lowerDone := call(textType, name, args[0], call(textType, "lower", args[1]), last)
		return name, []*Expr{lowerDone, call(textType, "upper", args[1]), last}
	}
	return name, args
}
