package sqlparse

import (
	"slices"
	"strings"

	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

var fileFunctions = []string{"read_csv", "read_json", "read_parquet", "read_arrow"}

// FileCall is read_csv('path', option => value, ...) or one of its kin. The columns
// depend on the arguments, so those are constants.
type FileCall struct {
	Function, Path string
	Options        []Option
}

// fileCall parses the arguments of a function that reads a file, and returns nil for any other.
func (p *parser) fileCall(name ObjectName) *FileCall {
	if name.Schema != "" || !slices.Contains(fileFunctions, name.Name) {
		return nil
	}
	if p.expect("("); p.tok.kind != tokenString {
		p.unexpectedWanting("the path of a file, as a string constant")
	}
	call := &FileCall{Function: name.Name, Path: p.stringLiteral()}
	for p.accept(",") {
		option := Option{Place: p.tok.place, Name: strings.ToLower(p.label())}
		p.acceptAny("=>", ":=", "=") // Without one, an option reads as it does in COPY and in hints.
		option.Value = p.optionValue()
		call.Options = append(call.Options, option)
	}
	p.expect(")")
	refuseRepeats(call.Options, sqlerr.SyntaxError)
	return call
}
