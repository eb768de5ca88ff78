package flink

import (
	"fmt"

	"github.com/deltaloom/deltaloom/internal/data/vector"
)

var integerDigits = map[vector.Kind]int{vector.Int2: 5, vector.Int4: 10, vector.Int8: 19}

// trimmed is text without the white space that may surround a number.
var trimmed = "BTRIM($1, " + quoteText(" \t\n\v\f\r") + ")"

var castRules = map[string]rule{
	"int::int; int::float; float::float": converted("$1"),
	"boolean::int":                       template("CASE WHEN $1 THEN 1 WHEN NOT $1 THEN 0 END"),
	"int::boolean":                       template("($1 <> 0)"),
	// Flink's own casts to an integer drop the fraction.
	"numeric::int":   converted("ROUND($1, 0)"),
	"float::int":     func(c call) value { return c.resultType().cast(fill(roundHalfEven, c.args[0].as(doubleType))) },
	"numeric::float": converted(nearestFloat),
	"int::numeric": func(c call) value {
		return c.constrain(c.args[0].as(decimalType(integerDigits[c.args[0].kind], 0, false)))
	},
	"numeric::numeric": func(c call) value { return c.constrain(c.args[0]) },
	"float::numeric": func(c call) value {
		// A float has 15 significant digits as a numeric, and a real 6.
		format := map[vector.Kind]string{vector.Float4: "%.5e", vector.Float8: "%.14e"}[c.args[0].kind]
		return c.parseDecimal(fill("CASE WHEN $1 IS NOT NULL THEN PRINTF('"+format+"', $1) END", c.args[0].as(doubleType)))
	},
	"text::numeric": func(c call) value { return c.parseDecimal(fill(trimmed, c.args...)) },
	"text::int":     func(c call) value { return c.resultType().parse(fill(trimmed, c.args...)) },

	"text::text; uuid::text": toText("$1"),
	"int::text; date::text":  toText("CAST($1 AS STRING)"),
	"boolean::text":          toText("LOWER(CAST($1 AS STRING))"),
	"timestamp::text":        toText(timestampText),
	"timestamptz::text":      inUTC(toText("(" + timestampText + " || '+00')")),
	"numeric::text": func(c call) value {
		if c.args[0].padded {
			return c.refuse("when its scale varies (round it first)")
		}
		return toText("CAST($1 AS STRING)")(c)
	},

	"date::timestamp; timestamp::timestamp; timestamptz::timestamptz":   toTimestamp,
	"date::timestamptz; timestamp::timestamptz; timestamptz::timestamp": inUTC(toTimestamp),
	"timestamp::date; timestamptz::date":                                inUTC(func(c call) value { return dateOf(c.args[0]) }),
}

// nearestFloat, under a cast, rounds a DECIMAL only once. Without the exponent, Flink would skip the text.
const nearestFloat = "CAST($1 AS STRING) || 'E0'"

// timestampText drops the zeros with which Flink fills the fraction.
const timestampText = `REGEXP_REPLACE(CAST($1 AS STRING), '\.?0*\z', '')`

// constrain rounds a DECIMAL to the cast's type, if that has a scale.
func (c call) constrain(v value) value {
	if c.e.Type.Precision == 0 {
		return v
	}
	return rescale("ROUND", v, int(c.e.Type.Scale), c.resultType())
}

func (c call) parseDecimal(text string) value {
	if c.e.Type.Precision == 0 || c.e.Type.Scale < 0 {
		return c.refuse("(cast to a numeric with a scale, such as numeric(18,4))")
	}
	return c.resultType().parse(text)
}

func toText(sql string) rule {
	return func(c call) value {
		text := fill(sql, c.args...)
		if length := c.e.Type.Precision; length != 0 {
			text = fmt.Sprintf("SUBSTRING(%s, 1, %d)", text, length)
		}
		return c.resultType().of(text)
	}
}

func toTimestamp(c call) value {
	// Type.Precision is one more than the digits of the fraction.
	if digits := c.e.Type.Precision - 1; digits >= 0 && digits < 6 && c.args[0].kind != vector.Date {
		return c.refuse("")
	}
	return c.args[0].as(c.resultType())
}
