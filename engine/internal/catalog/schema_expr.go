package catalog

import (
	"github.com/deltaloom/deltaloom/engine/internal/record"
	"github.com/deltaloom/deltaloom/internal/data/sqltype"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/expr"
)

func expression(e **expr.Expr) record.Value { return record.To(expressionSchema)(e) }

func expressionList(list *[]*expr.Expr) record.Value { return record.List(list, expression) }

func expressionSchema(r *record.Fields, e *expr.Expr) {
	r.Of("expression")
	r.Required("Op", record.OneOf(&e.Op, record.Text,
		"column", "const", "call", "host_call", "cast", "try_cast", "and", "or", "case", "coalesce", "in",
		"attempt", "failure", "raise"))
	r.Required("Type", sqlType(&e.Type))
	r.Optional("Name", record.Text(&e.Name))
	r.Optional("Index", record.Int(&e.Index))
	r.Optional("Value", record.To(constantSchema)(&e.Value))
	r.Optional("Args", expressionList(&e.Args))
	r.Optional("Volatile", record.Bool(&e.Volatile))
}

// A constant has the words and bytes that a stored column would have.
func constantSchema(r *record.Fields, v *vector.Vector) {
	r.Of("constant")
	r.Required("Type", sqlType(&v.Type))
	r.Required("Words", record.List(&v.Words, record.Int))
	r.Optional("Nulls", record.List(&v.Nulls, record.Bool))
	r.Optional("Data", record.Bytes(&v.Data))
}

func sqlType(t *vector.Type) record.Value { return record.In(typeSchema)(t) }

func typeSchema(r *record.Fields, t *vector.Type) {
	r.Of("type")
	r.Required("Kind", record.OneOf(&t.Kind, record.Int, sqltype.Kinds()...))
	r.Optional("Elem", record.Int(&t.Elem))
	r.Optional("Precision", record.Int(&t.Precision))
	r.Optional("Scale", record.Int(&t.Scale))

	// An inline type is in no catalog, so each use of it has its labels.
	var labels []string
	isSet, reference := false, &t.User
	if t.IsInline() {
		labels, isSet, reference = project(t.User.Labels, func(l vector.Label) string { return l.Text }), t.User.IsSet, new(*vector.UserType)
	}
	r.Optional("User", record.Reference(reference, t.UserID(), droppedType))
	r.Optional("Labels", record.List(&labels, record.Text))
	r.Optional("IsSet", record.Bool(&isSet))
	if len(labels) > 0 && t.User == nil {
		inline, err := sqltype.Inline(labels, isSet)
		r.Check(err)
		t.User = inline.User
	}
}
