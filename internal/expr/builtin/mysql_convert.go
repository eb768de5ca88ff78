package builtin

import (
	"cmp"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/deltaloom/deltaloom/internal/data/collation"
	"github.com/deltaloom/deltaloom/internal/data/datetime"
	"github.com/deltaloom/deltaloom/internal/data/decimal"
	"github.com/deltaloom/deltaloom/internal/data/keys"
	"github.com/deltaloom/deltaloom/internal/data/mysqlvalue"
	"github.com/deltaloom/deltaloom/internal/data/sqltype"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

// The functions whose names start with mysql_ are what package mysqlrules makes MySQL's operators and functions of.

func init() { ownFunctions = append(ownFunctions, catalog.addMySQLConversions) }

func (c catalog) addMySQLConversions() {
	c.total("mysql_text(any) text", func(r *row) error {
		if r.Args[0].Type.Kind == vector.Bytea {
			return r.putAppended(r.appendOutput(r.out.Data, 0))
		}
		v, i := r.arg(0)
		return r.putAppended(mysqlvalue.AppendText(r.out.Data, v, i, r.Zone))
	})
	c.fallible("mysql_strict(text, text) text", requireExact)
	c.total("mysql_double(text) float8", func(r *row) error {
		number, _ := mysqlvalue.Number(r.text(0))
		value, _ := strconv.ParseFloat(number, 64)
		return r.putFloat(min(max(value, -math.MaxFloat64), math.MaxFloat64))
	})
	c.fallible("mysql_decimal(text) numeric", func(r *row) error {
		number, _ := mysqlvalue.Number(r.text(0))
		value, err := decimal.Parse(number)
		if err != nil {
			return err
		}
		return r.tryDecimal(decimal.Fit(value))
	})
	c.fallible("mysql_integer(text) int8", func(r *row) error {
		number, _ := mysqlvalue.Number(r.text(0))
		value, err := strconv.ParseInt(number[:strings.IndexAny(number+".", ".eE")], 10, 64)
		return r.tryInteger(value, err == nil || value == 0)
	})
	c.total("mysql_datetime(text) timestamp", func(r *row) error { return r.putDatetime(r.text(0)) })
	c.total("mysql_date_digits(numeric) text", func(r *row) error { return r.putText(mysqlvalue.DatetimeDigits(r.decimal(0).String())) })
	c.fallible("mysql_compared_datetime(text) timestamp", comparedDatetime)
	c.total("mysql_has_time(text) bool", func(r *row) error { return r.putBool(mysqlvalue.ParseDatetime(r.text(0)).HasTime) })
	c.total("mysql_time(text) interval", func(r *row) error {
		micros, verdict := mysqlvalue.ParseTime(r.text(0))
		if verdict == mysqlvalue.Invalid {
			return r.putNull()
		}
		return r.putTime(micros)
	})
	c.total("mysql_year(int8) int8", func(r *row) error {
		if year := r.word(0); year >= 1 && year <= 99 {
			return r.putWord(mysqlvalue.FullYear(year))
		}
		return r.putWord(r.word(0))
	})
	c.total("mysql_label_number(anyenum) int8", func(r *row) error {
		if user := r.Args[0].Type.User; !user.IsInline {
			at, _ := sqltype.LabelAt(user.Labels, r.word(0))
			return r.putInt(at + 1)
		}
		return r.putWord(r.word(0))
	})
	c.define("mysql_label(anyenum, int8) anyelement", CalledOnNull, numberedLabel)
	c.define("mysql_key(any...) bytea", Total, func(r *row) error {
		data := r.out.Data
		for k := range r.Args {
			v, i := r.arg(k)
			data = keys.Append(data, v, i)
		}
		return r.putAppended(data)
	})
	c.addMySQLBytes()
}

func (c catalog) addMySQLBytes() {
	c.fallible("mysql_bytes(text) bytea", func(r *row) error {
		if !r.collation(0).IsLatin1() {
			return r.putText(r.text(0))
		}
		data, ok := collation.AppendLatin1(r.out.Data, r.text(0))
		if !ok {
			return sqlerr.New(sqlerr.InvalidEncoding, "%.60q has a character that latin1 lacks", r.text(0))
		}
		return r.putAppended(data)
	})
	c.fallible("mysql_fill_bytes(bytea, int4) bytea", func(r *row) error {
		const longest = 255
		if r.int(1) > longest {
			return sqlerr.Unsupported("BINARY of more than %d bytes", longest)
		}
		return r.putText(r.text(0) + strings.Repeat("\x00", max(r.int(1)-len(r.text(0)), 0)))
	})
	// A function of text serves for binary data if each byte is made a character. Zero has to move, as no text has it.
	const zero = 0x100
	c.total("mysql_bytes_as_characters(bytea) text", func(r *row) error {
		data := r.out.Data
		for _, b := range r.bytes(0) {
			data = utf8.AppendRune(data, cmp.Or(rune(b), zero))
		}
		return r.putAppended(data)
	})
	c.total("mysql_characters_as_bytes(text) bytea", func(r *row) error {
		data := r.out.Data
		for _, c := range r.text(0) {
			data = append(data, byte(c))
		}
		return r.putAppended(data)
	})
}

// requireExact passes a text on if all of it spells what the second argument names. That is the rule in a write.
func requireExact(r *row) error {
	text, code := r.text(0), sqlerr.InvalidDatetimeFormat
	var verdict mysqlvalue.Verdict
	switch r.text(1) {
	case "datetime":
		verdict = mysqlvalue.ParseDatetime(text).Verdict
	case "time":
		_, verdict = mysqlvalue.ParseTime(text)
	default:
		_, verdict = mysqlvalue.Number(text)
		code = sqlerr.InvalidTextRepresentation
	}
	switch verdict {
	case mysqlvalue.Exact:
		return r.putText(text)
	case mysqlvalue.Zero:
		return errZeroDate(text)
	}
	return sqlerr.New(code, "incorrect %s value: %.60q", r.text(1), text)
}

func errZeroDate(text string) error { return sqlerr.Unsupported("the zero date %.60q", text) }

func (r *row) putDatetime(text string) error {
	moment := mysqlvalue.ParseDatetime(text)
	if moment.Verdict > mysqlvalue.Truncated {
		return r.putNull()
	}
	return r.putWord(moment.Micros)
}

// putTime holds a value to the range of TIME.
func (r *row) putTime(micros int64) error {
	return r.tryInterval(datetime.Interval{Micros: min(max(micros, -mysqlvalue.LongestTime), mysqlvalue.LongestTime)}, nil)
}

// comparedDatetime puts the zero date before all others. MySQL and MariaDB disagree on what is no date.
func comparedDatetime(r *row) error {
	text := r.text(0)
	switch moment := mysqlvalue.ParseDatetime(text); {
	case moment.Verdict <= mysqlvalue.Truncated:
		return r.putWord(moment.Micros)
	case strings.Trim(text, "0-:. ") == "":
		return r.putWord(mysqlvalue.FirstDatetime - datetime.Day)
	}
	return sqlerr.Unsupported("comparing a date with %.60q, which is none,", text)
}

// numberedLabel takes only the type from its first argument.
func numberedLabel(r *row) error {
	switch {
	case r.isNull(1):
		return r.putNull()
	case !r.Type.IsInline() || !sqltype.IsInlineValue(r.Type, r.word(1)):
		return sqlerr.New(sqlerr.InvalidTextRepresentation, "invalid input value for %s: %d", r.Type.User.SQLName, r.word(1))
	}
	return r.putWord(r.word(1))
}
