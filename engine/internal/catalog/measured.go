package catalog

import "github.com/deltaloom/deltaloom/internal/expr"

// Measured returns a copy of a dynamic table's entry whose program counts the work of one refresh.
func (e *Entry) Measured(functions *expr.Registry) (*Entry, error) {
	plain, err := e.Dynamic.Program()
	if err != nil {
		return nil, err
	}
	program := *plain
	if program.View != nil {
		program.View, err = program.View.Measured(functions)
	} else {
		program.Query, err = program.Query.Measured(functions)
	}
	copied := e.Clone()
	copied.Dynamic = new(*e.Dynamic)
	copied.Dynamic.program = func() (*Program, error) { return &program, nil }
	return copied, err
}
