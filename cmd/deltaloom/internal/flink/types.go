package flink

import (
	"fmt"

	"github.com/deltaloom/deltaloom/internal/data/vector"
)

// maxPrecision is the most digits that a DECIMAL has.
const maxPrecision = 38

// dataType is how Flink holds the values of a kind.
type dataType struct {
	kind vector.Kind
	// precision and scale are those of a DECIMAL.
	precision, scale int
	// padded is set if a DECIMAL can end in zeros that Deltaloom would not print.
	padded bool
	// collated declares a string that does not compare by its bytes. Flink has no such type, so it is held as an enum is.
	collated string
}

var typeNames = map[vector.Kind]string{
	vector.Bool: "BOOLEAN", vector.Int2: "SMALLINT", vector.Int4: "INT", vector.Int8: "BIGINT",
	vector.Float4: "FLOAT", vector.Float8: "DOUBLE", vector.Bytea: "BYTES",
	vector.Date: "DATE", vector.Timestamp: "TIMESTAMP(6)", vector.TimestampTZ: "TIMESTAMP_LTZ(6)",
}

func (d dataType) String() string {
	if d.kind == vector.Numeric {
		return fmt.Sprintf("DECIMAL(%d, %d)", d.precision, d.scale)
	}
	if name, ok := typeNames[d.kind]; ok {
		return name
	}
	return "STRING"
}

// typeOf returns the type of a column. An unconstrained numeric gets numericScale.
func typeOf(t vector.Type, numericScale int) dataType {
	if t.Kind.IsString() && t.IsCollated() {
		return dataType{kind: vector.Enum, collated: t.Declaration()}
	}
	switch {
	case t.Kind != vector.Numeric:
		return dataType{kind: t.Kind}
	case t.Precision == 0:
		return decimalType(maxPrecision, numericScale, true)
	}
	return decimalType(int(t.Precision)-int(t.Scale), int(t.Scale), false)
}

// decimalType has as many of the whole digits as fit beside the scale.
func decimalType(whole, scale int, padded bool) dataType {
	scale = min(max(scale, 0), maxPrecision)
	return dataType{kind: vector.Numeric, precision: min(max(max(whole, 0)+scale, 1), maxPrecision), scale: scale, padded: padded}
}

func (d dataType) wholeDigits() int { return d.precision - d.scale }

// isOpaque reports whether values travel as their text, which Flink cannot compare or compute with.
func (d dataType) isOpaque() bool {
	_, isNative := typeNames[d.kind]
	return !isNative && d.kind != vector.Numeric && !d.kind.IsPlainBytes()
}

// commonType holds all of values, which are of one kind, or all integers, floats or strings.
func commonType(values ...value) dataType {
	var common dataType
	for _, v := range values {
		switch {
		case v.isNull && len(values) > 1:
		case common.kind == vector.Numeric:
			common = decimalType(max(common.wholeDigits(), v.wholeDigits()), max(common.scale, v.scale),
				common.padded || v.padded || common.scale != v.scale)
		case v.kind > common.kind:
			common = v.dataType
		}
	}
	if common.kind == vector.Unknown {
		return values[0].dataType
	}
	return common
}

// value is an expression in Flink SQL that needs no parentheses around it.
type value struct {
	sql string
	dataType
	// isNull is set for the constant NULL.
	isNull bool
}

func (d dataType) of(sql string) value { return value{sql: sql, dataType: d} }

// cast applies Flink's CAST, whose meaning is not always Deltaloom's.
func (d dataType) cast(sql string) value { return d.of("CAST(" + sql + " AS " + d.String() + ")") }

// parse reads text, with NULL in place of an error.
func (d dataType) parse(text string) value {
	wide := d
	if d.kind == vector.Numeric {
		// Flink's parser for up to 18 digits rejects some numbers that fit.
		wide.precision = maxPrecision
	}
	return wide.of("TRY_" + wide.cast(text).sql).as(d)
}

func (d dataType) null() value { return value{sql: d.cast("NULL").sql, dataType: d, isNull: true} }

// as is cast unless v has the type already.
func (v value) as(d dataType) value {
	switch {
	case v.isNull:
		return d.null()
	case v.String() == d.String():
		return d.of(v.sql)
	}
	return d.cast(v.sql)
}

// asKey makes values that are equal identical, since Flink groups and joins by their bits.
func (v value) asKey() value {
	if !v.kind.IsFloat() {
		return v
	}
	return v.of(fill("CASE WHEN $1 = 0 THEN $2 ELSE $1 END", v, v.cast("0")))
}

// unify gives values their common type.
func unify(values ...value) []value {
	common := commonType(values...)
	return each(values, func(v value) value { return v.as(common) })
}

var (
	booleanType   = dataType{kind: vector.Bool}
	intType       = dataType{kind: vector.Int4}
	bigintType    = dataType{kind: vector.Int8}
	doubleType    = dataType{kind: vector.Float8}
	textType      = dataType{kind: vector.Text}
	bytesType     = dataType{kind: vector.Bytea}
	dateType      = dataType{kind: vector.Date}
	timestampType = dataType{kind: vector.Timestamp}
)
