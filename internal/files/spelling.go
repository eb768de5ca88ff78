package files

import (
	"cmp"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/deltaloom/deltaloom/internal/data/decimal"
	"github.com/deltaloom/deltaloom/internal/data/sqltype"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

// spelling is how a file writes dates and numbers. The zero value knows neither.
type spelling struct {
	// order is monthFirst or dayFirst.
	order readings
	// findOrder, if set, stands in for order. Most files have no date that needs it, and are spared the search.
	findOrder func() readings
	// shortYears says that the year is known to come last, even if it has two digits.
	shortYears bool
	// mark begins a fraction.
	mark byte
	// doubtful is set if, with mark unknown, 1.234 may well be a thousand and more.
	doubtful bool
	// currency, if set, returns the one sign that a column's amounts may have.
	currency func() string
}

func isTime(kind vector.Kind) bool {
	return kind == vector.Date || kind == vector.Timestamp || kind == vector.TimestampTZ
}

func hasFraction(kind vector.Kind) bool { return kind.IsFloat() || kind == vector.Numeric }

// appendValue appends the value that text spells, or on failure nothing.
func (s *spelling) appendValue(out *vector.Vector, text string, zone *time.Location) (err error) {
	switch kind := out.Type.Kind; {
	case sqltype.IsNumber(kind):
		return s.appendNumber(out, text)
	case isTime(kind):
		if text, err = s.monthFirst(text); err != nil {
			return err
		}
	}
	return sqltype.Parse(out, text, zone)
}

func (s *spelling) appendNumber(out *vector.Vector, text string) error {
	kind := out.Type.Kind
	if value, ok := plainDecimal(text, cmp.Or(s.mark, '.')); ok && (value.Scale != 3 || !s.doubtful && !kind.IsInteger()) {
		switch {
		case kind.IsInteger() && value.Scale == 0:
			return sqltype.FromInt(out, value.Small)
		// A decimal has no negative zero, and would be rounded twice on its way to a real.
		case kind == vector.Numeric, kind == vector.Float8 && value.Small != 0:
			return sqltype.FromDecimal(out, value)
		}
	}
	if s.currency != nil {
		a := readAmount(text)
		if a.currency != "" && a.currency != s.currency() {
			err := sqlerr.New(sqlerr.InvalidTextRepresentation, "the amount %q is not in the currency of the column's first rows", text)
			return sqlerr.WithHint(err, "amounts in several currencies do not add up: load them as text")
		}
		if a.currency != "" || a.isAccounting {
			text = a.number
		}
	}
	withPoint, isPoint := respell(text, '.')
	withComma, isComma := respell(text, ',')
	switch {
	case isPoint && s.mark == '.', isPoint && s.mark == 0 && (!isComma || withPoint == withComma):
		text = withPoint
	case isComma && s.mark == ',':
		text = withComma
	case isComma && s.mark == 0 && (strings.Contains(text, ",") || s.doubtful || kind.IsInteger()):
		err := sqlerr.New(sqlerr.InvalidTextRepresentation, "the file does not show whether a point or a comma marks decimals in numbers such as %q", text)
		return sqlerr.WithHint(err, "add the option DECIMAL_SEPARATOR '.' or DECIMAL_SEPARATOR ','")
	case s.mark != 0 && (isPoint || isComma):
		err := sqlerr.New(sqlerr.InvalidTextRepresentation, "the number %q does not fit the file's decimal separator %q", text, s.mark)
		return sqlerr.WithHint(err, "write all numbers alike, or change the option DECIMAL_SEPARATOR")
	}
	if kind.IsInteger() && strings.ContainsAny(text, ".eE") {
		return appendWhole(out, text)
	}
	return sqltype.Parse(out, text, nil)
}

// appendWhole reads an integer that is written as 12.0, as data frames do in a column with a missing value, or as 1.2E+01.
func appendWhole(out *vector.Vector, text string) error {
	// From here on a spreadsheet turns to exponents unasked, and drops the last digits of a long key.
	const shortenedFrom = 1e11
	if whole, fraction, _ := strings.Cut(text, "."); whole != "" && !strings.ContainsAny(text, "eE") && strings.Trim(fraction, "0") == "" {
		return sqltype.Parse(out, whole, nil)
	}
	value, err := strconv.ParseFloat(text, 64)
	switch {
	case err != nil || value != math.Trunc(value) || !strings.ContainsAny(text, "eE") || strings.ContainsAny(text, "xX_"):
		return sqltype.Parse(out, text, nil)
	case math.Abs(value) >= shortenedFrom:
		err := sqlerr.New(sqlerr.InvalidTextRepresentation, "the integer %q may have lost its last digits", text)
		return sqlerr.WithHint(err, "save it without an exponent")
	}
	return sqltype.FromInt(out, int64(value))
}

// plainDecimal reads the usual spelling of a number without the general parser's overhead.
func plainDecimal(text string, mark byte) (value decimal.Decimal, ok bool) {
	const safeDigits = 18
	digits, negative := strings.CutPrefix(text, "-")
	if digits == "" || len(digits) > safeDigits {
		return value, false
	}
	for i := range len(digits) {
		if digit := digits[i] - '0'; digit <= 9 {
			value.Small = value.Small*10 + int64(digit)
		} else if digits[i] == mark && value.Scale == 0 && i+1 < len(digits) {
			value.Scale = len(digits) - i - 1
		} else {
			return value, false
		}
	}
	if negative {
		value.Small = -value.Small
	}
	return value, true
}

// numberPatterns capture the sign, the whole part and the rest of a number with each decimal mark.
var numberPatterns = map[byte]*regexp.Regexp{'.': numberPattern(`\.`, `,`), ',': numberPattern(`,`, `\.`)}

func numberPattern(mark, other string) *regexp.Regexp {
	grouped := `[1-9]\d{0,2}(?:` + other + `\d{3})+|[1-9]\d{0,2}(?:[ '’\x{a0}\x{202f}]\d{3})+`
	return regexp.MustCompile(`^([-+−]?)(\d*|` + grouped + `)((?:` + mark + `\d*)?(?:[eE][-+]?\d+)?)$`)
}

// respell writes as SQL does a number that has that decimal mark, and perhaps its thousands in groups.
func respell(text string, mark byte) (string, bool) {
	text = strings.TrimSpace(text)
	if _, ok := plainDecimal(text, mark); ok {
		return strings.Replace(text, ",", ".", 1), true
	}
	parts := numberPatterns[mark].FindStringSubmatch(text)
	if parts == nil || parts[2] == "" && (len(parts[3]) < 2 || parts[3][0] != mark || !isDigit(parts[3][1])) {
		return "", false
	}
	if strings.ContainsAny(parts[3], "eE") && leadingDigits(parts[2]) < len(parts[2]) { // Nobody groups a mantissa.
		return "", false
	}
	whole := strings.Map(func(r rune) rune {
		if r < '0' || r > '9' {
			return -1
		}
		return r
	}, parts[2])
	return strings.Replace(parts[1], "−", "-", 1) + whole + strings.Replace(parts[3], ",", ".", 1), true
}

func isDigit(c byte) bool { return c-'0' <= 9 }

// yearLast is a date whose first two numbers could be day and month in either order.
type yearLast struct{ first, second, rest string }

func cutYearLast(text string) (date yearLast, ok bool) {
	if len(text) > 4 && text[4] == '-' && isDigit(text[1]) && isDigit(text[2]) {
		return date, false // The usual ISO form needs no closer look.
	}
	date.rest = strings.TrimSpace(text)
	for _, part := range []*string{&date.first, &date.second} {
		n := leadingDigits(date.rest)
		if n == 0 || n > 2 || n == len(date.rest) || strings.IndexByte("/.- ", date.rest[n]) < 0 {
			return date, false
		}
		*part, date.rest = date.rest[:n], strings.TrimLeft(date.rest[n+1:], " ")
	}
	return date, leadingDigits(date.rest) >= 2
}

func leadingDigits(text string) (n int) {
	for n < len(text) && isDigit(text[n]) {
		n++
	}
	return n
}

func (d yearLast) hasShortYear() bool { return leadingDigits(d.rest) == 2 }

func (d yearLast) readsAlike() bool {
	return strings.TrimLeft(d.first, "0") == strings.TrimLeft(d.second, "0")
}

// in respells the date in the order that SQL reads.
func (d yearLast) in(order readings) string {
	if order == dayFirst {
		return d.second + "/" + d.first + "/" + d.rest
	}
	return d.first + "/" + d.second + "/" + d.rest
}

func (s *spelling) monthFirst(text string) (string, error) {
	date, ok := cutYearLast(text)
	if !ok {
		return text, nil
	}
	order := s.order
	if s.findOrder != nil {
		order = s.findOrder()
	}
	if date.hasShortYear() && !s.shortYears || order == 0 && !date.readsAlike() {
		return "", errDateOrder(text)
	}
	return date.in(order), nil
}

func errDateOrder(text string) error {
	err := sqlerr.New(sqlerr.InvalidDatetimeFormat, "the file does not show the order of day and month in dates such as %q", text)
	return sqlerr.WithHint(err, "add the option DATE_ORDER 'MDY' or DATE_ORDER 'DMY'")
}
