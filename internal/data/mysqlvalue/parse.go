package mysqlvalue

import (
	"strconv"
	"strings"
	"time"

	"github.com/deltaloom/deltaloom/internal/data/datetime"
)

const whiteSpace = " \t\n\v\f\r"

// input is the part of a text that is yet to be read.
type input string

func isDigit(c byte) bool { return c >= '0' && c <= '9' }

func (in *input) skipSpace() { *in = input(strings.TrimLeft(string(*in), whiteSpace)) }

// accept reads one of some characters.
func (in *input) accept(characters string) bool {
	found := *in != "" && strings.IndexByte(characters, (*in)[0]) >= 0
	if found {
		*in = (*in)[1:]
	}
	return found
}

// acceptBeforeDigit is accept if a digit follows.
func (in *input) acceptBeforeDigit(characters string) bool {
	return len(*in) > 1 && isDigit((*in)[1]) && in.accept(characters)
}

// digits reads up to most of them.
func (in *input) digits(most int) string {
	length := 0
	for length < min(most, len(*in)) && isDigit((*in)[length]) {
		length++
	}
	read := string((*in)[:length])
	*in = (*in)[length:]
	return read
}

func (in *input) allDigits() string { return in.digits(len(*in)) }

// valueOf is 0 for no digits, and is held to a bound that no field reaches and no sum overflows with.
func valueOf(digits string) int64 {
	value, _ := strconv.ParseInt(digits, 10, 64)
	return min(value, 1<<40)
}

// fraction reads the part of a second after a point, if there is one.
func (in *input) fraction() int64 {
	if !in.accept(".") {
		return 0
	}
	return valueOf((in.allDigits() + "000000")[:SecondDigits])
}

func (in *input) verdict() Verdict {
	if in.skipSpace(); *in != "" {
		return Truncated
	}
	return Exact
}

// Number returns the number that text starts with, or "0".
func Number(text string) (string, Verdict) {
	in := input(text)
	in.skipSpace()
	start := string(in)
	in.accept("+-")
	digits := in.allDigits()
	if in.accept(".") {
		digits += in.allDigits()
	}
	if digits == "" {
		return "0", Truncated
	}
	exponent := in
	if exponent.accept("eE") {
		if exponent.accept("+-"); exponent.allDigits() != "" {
			in = exponent
		}
	}
	number := start[:len(start)-len(in)]
	return number, in.verdict()
}

// Datetime is what a text says of a moment.
type Datetime struct {
	// Micros counts from 1970.
	Micros  int64
	HasTime bool
	Verdict Verdict
}

// fields are a year, month, day, hour, minute and second.
type fields [6]int64

// ParseDatetime reads year, month and day, and any fields of the time, between any punctuation or with none.
func ParseDatetime(text string) Datetime {
	in := input(text)
	in.skipSpace()
	parts, isCompact := in.compactFields()
	if !isCompact {
		parts = in.separatedFields()
	}
	const dateFields = 3
	var f fields
	for i, digits := range parts {
		f[i] = valueOf(digits)
	}
	if len(parts) < dateFields {
		return Datetime{Verdict: Invalid}
	}
	if len(parts[0]) == 2 && f != (fields{}) {
		f[0] = FullYear(f[0])
	}
	micros, verdict := f.micros()
	if len(parts) == len(f) {
		micros += in.fraction()
	}
	return Datetime{micros, len(parts) > dateFields, max(verdict, in.verdict())}
}

// FullYear takes a year of two digits to be between 1970 and 2069.
func FullYear(year int64) int64 { return 1970 + (year+30)%100 }

func (in *input) compactFields() (parts []string, found bool) {
	rest := *in
	digits := rest.allDigits()
	if rest.acceptBeforeDigit("T") {
		digits += rest.allDigits()
	}
	after := rest
	if after.fraction(); after.verdict() != Exact {
		return nil, false
	}
	length := 2
	if len(digits) == 4 || len(digits) == 8 || len(digits) >= 14 {
		length = 4
	}
	all := input(digits)
	for ; all != "" && len(parts) < len(fields{}); length = 2 {
		parts = append(parts, all.digits(length))
	}
	*in = all + rest
	return parts, true
}

func (in *input) separatedFields() (parts []string) {
	const punctuation, hour = "!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~", 3
	for {
		digits := in.allDigits()
		if digits == "" {
			return parts
		}
		parts = append(parts, digits)
		switch {
		case len(parts) == len(fields{}):
			return parts
		case len(parts) == hour && in.accept(whiteSpace+"T"):
			in.skipSpace()
		case !in.accept(punctuation):
			return parts
		}
	}
}

func (f fields) micros() (int64, Verdict) {
	year, month, day := f[0], f[1], f[2]
	switch {
	case year > 9999 || month > 12 || day > 31 || f[3] > 23 || f[4] > 59 || f[5] > 59:
		return 0, Invalid
	case month == 0 || day == 0:
		return 0, Zero
	}
	moment := time.Date(int(year), time.Month(month), int(day), int(f[3]), int(f[4]), int(f[5]), 0, time.UTC)
	if moment.Day() != int(day) {
		return 0, Invalid
	}
	return moment.UnixMicro(), Exact
}

// The range of a DATETIME, and the longest TIME.
const (
	FirstDatetime = -62167219200 * datetime.Second
	LastDatetime  = 253402300800*datetime.Second - 1
	LongestTime   = 839*60*datetime.Minute - 1
)

// DatetimeDigits restores the zeros that a number lacks at its start, so that it reads as a date.
func DatetimeDigits(number string) string {
	whole, _, _ := strings.Cut(number, ".")
	for _, length := range []int{6, 8, 12, 14} {
		if len(whole) <= length {
			return strings.Repeat("0", length-len(whole)) + number
		}
	}
	return ""
}

// ParseTime reads [days] hours:minutes[:seconds], digits that end with the seconds, or the time of a datetime.
func ParseTime(text string) (micros int64, verdict Verdict) {
	const shortestDatetime = 12
	if moment := ParseDatetime(text); len(text) >= shortestDatetime && moment.HasTime && moment.Verdict <= Truncated {
		return datetime.ClockOf(moment.Micros), moment.Verdict
	}
	in := input(text)
	in.skipSpace()
	isNegative := in.accept("-")
	digits := in.allDigits()
	if digits == "" && !strings.HasPrefix(string(in), ".") {
		return 0, Invalid
	}
	first := valueOf(digits)
	hours, minutes, seconds := first/10000, first/100%100, first%100
	hasDays := len(in) > 2 && in.acceptBeforeDigit(" ")
	if hasDays {
		first = first*24 + valueOf(in.allDigits())
	}
	if hasDays || len(in) > 1 && in[0] == ':' {
		hours, minutes, seconds = first, in.afterColon(), in.afterColon()
	}
	if minutes > 59 || seconds > 59 {
		return 0, Invalid
	}
	micros = ((min(hours, 1000)*60+minutes)*60+seconds)*datetime.Second + in.fraction()
	if verdict = in.verdict(); micros > LongestTime {
		micros, verdict = LongestTime, Truncated
	}
	if isNegative {
		micros = -micros
	}
	return micros, verdict
}

func (in *input) afterColon() int64 {
	if !in.acceptBeforeDigit(":") {
		return 0
	}
	return valueOf(in.allDigits())
}

// Numbers returns the runs of digits in the value of an interval such as '1:30' HOUR_MINUTE.
func Numbers(text string) (runs []string, isNegative bool) {
	isNegative = strings.HasPrefix(strings.TrimLeft(text, whiteSpace), "-")
	return strings.FieldsFunc(text, func(c rune) bool { return c < '0' || c > '9' }), isNegative
}
