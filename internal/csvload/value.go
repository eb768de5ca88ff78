package csvload

import (
	"regexp"
	"strings"
	"unsafe"

	"github.com/deltaloom/deltaloom/internal/expr/textform"
	"github.com/deltaloom/deltaloom/internal/fit"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/internal/vector"
)

// yearLastDate matches a date whose first two numbers could be day and month in either order.
var yearLastDate = regexp.MustCompile(`^\s*(\d\d?)[/.-](\d\d?)[/.-](\d\d.*)$`)

func (l *loader) appendField(out *vector.Vector, column int, f field) error {
	// Nothing keeps the string, which the next record overwrites.
	text := unsafe.String(unsafe.SliceData(f.text), len(f.text))
	if text == l.null && !l.forceNotNull[column] && !f.literal || text == l.null && l.forceNull[column] && f.literal {
		out.AppendNull()
		return nil
	}
	var err error
	switch kind := out.Type.Kind; {
	case kind.IsInteger():
		if value, ok := plainInteger(text); ok {
			return fit.Int(out, value)
		}
	case isTime(kind):
		text, err = l.monthFirst(text)
	case l.decimalComma && hasFraction(kind):
		text, err = withDecimalPoint(text)
	}
	if err != nil {
		return err
	}
	return textform.Parse(out, text, l.zone)
}

// plainInteger reads the usual spelling of an integer without the general parser's overhead.
func plainInteger(text string) (value int64, ok bool) {
	const safeDigits = 18
	digits, negative := strings.CutPrefix(text, "-")
	if digits == "" || len(digits) > safeDigits {
		return 0, false
	}
	for i := range len(digits) {
		digit := digits[i] - '0'
		if digit > 9 {
			return 0, false
		}
		value = value*10 + int64(digit)
	}
	if negative {
		value = -value
	}
	return value, true
}

func isTime(kind vector.Kind) bool {
	return kind == vector.Date || kind == vector.Timestamp || kind == vector.TimestampTZ
}

func hasFraction(kind vector.Kind) bool { return kind.IsFloat() || kind == vector.Numeric }

// monthFirst respells a date that ends with its year in the order that SQL reads.
func (l *loader) monthFirst(text string) (string, error) {
	if len(text) > 4 && text[4] == '-' && text[2] != '-' && text[1] != '-' {
		return text, nil // The usual ISO form needs no closer look.
	}
	parts := yearLastDate.FindStringSubmatch(text)
	switch {
	case parts == nil, l.dateOrder == "mdy":
		return text, nil
	case l.dateOrder == "dmy":
		return parts[2] + "/" + parts[1] + "/" + parts[3], nil
	}
	err := sqlerr.New(sqlerr.InvalidDatetimeFormat, "the order of day and month in dates such as %q is not known", text)
	return "", sqlerr.WithHint(err, "add the option DATE_ORDER 'MDY' or DATE_ORDER 'DMY'")
}

func withDecimalPoint(text string) (string, error) {
	if strings.Contains(text, ".") {
		err := sqlerr.New(sqlerr.InvalidTextRepresentation, "the number %q has a point, but DECIMAL_SEPARATOR is ','", text)
		return "", sqlerr.WithHint(err, "save numbers without thousands separators")
	}
	return strings.Replace(text, ",", ".", 1), nil
}
