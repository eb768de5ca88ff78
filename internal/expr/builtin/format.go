package builtin

import (
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/deltaloom/deltaloom/internal/data/datetime"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/sqlparse"
)

func (c catalog) addFormatting() {
	// Only a template that asks an interval for a calendar field fails.
	c.total("to_char(timestamp, text) text", timeToChar)
	c.total("to_char(timestamptz, text) text", timeToChar)
	c.fallible("to_char(interval, text) text", timeToChar)
	c.addNumberTemplates(numberToChar, toNumber)
	c.fallible("to_date(text, text) date", fromTemplate)
	c.fallible("to_timestamp(text, text) timestamptz", fromTemplate)

	c.define("restore_value(text, anyelement) anyelement", CalledOnNull, restoreValue)
	c.define("format(text, any...?) text", CalledOnNull, format)
	c.total("quote_ident(text) text", func(r *row) error { return r.putText(sqlparse.QuoteIdent(r.text(0))) })
	c.total("quote_literal(text) text", func(r *row) error { return r.putText(quoteLiteral(r.text(0))) })
	c.define("quote_nullable(text) text", Total|CalledOnNull, func(r *row) error { return r.tryText(r.formatted(0, "L")) })
}

func (r *row) timeTemplate() datetime.Template {
	template, _ := prepared(r, r.text(1), func(format string) (datetime.Template, error) {
		return datetime.CompileTemplate(format, r.Predates(SecondRevision)), nil
	})
	return template
}

func timeToChar(r *row) error {
	switch {
	case r.text(1) == "", r.isInfinite(0):
		return r.putNull()
	case r.Args[0].Type.Kind == vector.Interval:
		return r.tryAppended(r.timeTemplate().AppendInterval(r.out.Data, r.interval(0)))
	}
	return r.putAppended(r.timeTemplate().Append(r.out.Data, r.moment(0)))
}

func fromTemplate(r *row) error {
	parse := datetime.Template.Parse
	if r.Predates(SecondRevision) {
		parse = datetime.Template.ParseAsFirstRevision
	}
	m, err := parse(r.timeTemplate(), r.text(0))
	if err != nil {
		return err
	}
	if r.Type.Kind == vector.Date {
		return r.tryWord(datetime.CheckDate(m.Days))
	}
	local, err := datetime.At(m.Days, m.Clock-m.Offset*datetime.Second)
	if err != nil || m.Zoned {
		return r.tryWord(local, err)
	}
	return r.tryWord(datetime.FromLocal(local, r.Zone))
}

func quoteLiteral(text string) string {
	quoted := "'" + strings.ReplaceAll(text, "'", "''") + "'"
	if strings.Contains(text, `\`) {
		return "E" + strings.ReplaceAll(quoted, `\`, `\\`)
	}
	return quoted
}

// formatted returns argument k as format's %s, %I or %L writes it.
func (r *row) formatted(k int, verb string) (string, error) {
	switch text := string(r.appendOutput(nil, k)); {
	case verb == "s":
		return text, nil
	case verb == "L" && r.isNull(k):
		return "NULL", nil
	case verb == "L":
		return quoteLiteral(text), nil
	case r.isNull(k):
		return "", sqlerr.New(sqlerr.NullValueNotAllowed, "null values cannot be formatted as an SQL identifier")
	default:
		return sqlparse.QuoteIdent(text), nil
	}
}

// specifier is what follows a % in format: position, flags, width and verb.
var specifier = regexp.MustCompile(`^(?:(\d{1,9})\$)?(-*)(\d{0,9}|\*)([sIL])`)

func format(r *row) error {
	if r.isNull(0) {
		return r.putNull()
	}
	data, next := r.out.Data, 1
	for rest := r.text(0); !r.tooLarge(data); {
		plain, after, found := strings.Cut(rest, "%")
		if data = append(data, plain...); !found {
			break
		}
		if rest, found = strings.CutPrefix(after, "%"); found {
			data = append(data, '%')
			continue
		}
		match := specifier.FindStringSubmatch(after)
		if match == nil {
			return invalidParameter("unrecognized format() specifier %.8q", "%"+after)
		}
		width, _ := strconv.Atoi(match[3]) // an absent width is 0
		if match[3] == "*" && r.has(next) {
			width, _ = strconv.Atoi(string(r.appendOutput(nil, next)))
			next++
		}
		if match[1] != "" {
			next, _ = strconv.Atoi(match[1])
		}
		if next == 0 || !r.has(next) {
			return invalidParameter("too few arguments for format()")
		}
		text, err := r.formatted(next, match[4])
		if err != nil {
			return err
		}
		if magnitude(int64(width)) > maxValueSize {
			return errValueTooLarge
		}
		padding := strings.Repeat(" ", max(0, max(width, -width)-utf8.RuneCountInString(text)))
		if match[2] == "" && width > 0 {
			text, padding = padding, text
		}
		data, next, rest = append(append(data, text...), padding...), next+1, after[len(match[0]):]
	}
	return r.putAppended(data)
}
