package builtin

import (
	"github.com/deltaloom/deltaloom/internal/data/sqltype"
	"github.com/deltaloom/deltaloom/internal/expr/numformat"
)

func (c catalog) addNumberTemplates(toChar, toNumber rowFunc) {
	for _, t := range []string{"int4", "int8", "numeric", "float4", "float8"} {
		c.fallible(forType(t, "to_char(T, text) text"), toChar)
	}
	c.fallible("to_number(text, text) numeric", toNumber)
}

func numberToChar(r *row) error {
	template, err := prepared(r, r.text(1), numformat.Compile)
	switch kind := r.Args[0].Type.Kind; {
	case err != nil:
		return err
	case kind.IsInteger():
		return r.tryAppended(template.AppendInteger(r.out.Data, r.word(0), max(32, sqltype.Bits(kind))))
	case kind.IsFloat():
		return r.tryAppended(template.AppendFloat(r.out.Data, r.float(0), sqltype.Bits(kind)))
	}
	return r.tryAppended(template.AppendDecimal(r.out.Data, r.decimal(0)))
}

func toNumber(r *row) error {
	template, err := prepared(r, r.text(1), numformat.Compile)
	if err != nil || r.text(1) == "" {
		return r.nullOr(err)
	}
	return r.tryDecimal(template.Read(r.text(0)))
}
