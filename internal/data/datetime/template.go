package datetime

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

// Template is a compiled format of to_char, to_date and to_timestamp.
type Template []piece

// piece is a field, or text that stands for itself.
type piece struct {
	*field
	// text is the field as it was written, or the literal text.
	text     string
	isQuoted bool
	// unpadded is set by the prefix FM, and ordinal is the suffix TH or th.
	unpadded bool
	ordinal  string
}

// parts are a moment's fields, or an interval's, in which case Days is not set.
type parts struct {
	Moment
	isInterval       bool
	year, month, day int64
}

// field is one pattern. It has a number, padded with zeros, or a word, padded with spaces.
type field struct {
	name   string
	width  int
	number func(p parts) int64
	word   func(p parts) string
	// calendar fields are those that an interval does not have. Nor has it those that count days,
	// although PostgreSQL computes them as if it were a date.
	calendar, countsDays bool
}

func (p parts) shownYear() int64 {
	if p.isInterval || p.year > 0 {
		return p.year
	}
	return 1 - p.year
}

func (p parts) isoYear() int64 { return int64(magnitude(dateField(ISOYear, p.Days))) }

func (p parts) dayOfYear() int64 {
	if p.isInterval {
		return (12*p.year+p.month)*daysPerMonth + p.day
	}
	return dateField(DayOfYear, p.Days)
}

func (p parts) hourOf12() int64 { return cmp.Or(p.Clock/Hour%12, 12) }

func (p parts) offsetMinutes() int64 { return int64(magnitude(p.Offset) / 60 % 60) }

func (p parts) century() int64 {
	if p.isInterval {
		return p.year / 100
	}
	return dateField(Centuries, p.Days)
}

func either(second bool, words ...string) string {
	if second {
		return words[1]
	}
	return words[0]
}

// romanMonthsBackward has no numeral before a longer one that starts with it.
var romanMonthsBackward = strings.Fields("XII XI X IX VIII VII VI V IV III II I")

// romanMonth counts the months of a negative interval from the end of the year.
func (p parts) romanMonth() string {
	switch {
	case p.month < 0:
		return romanMonthsBackward[-p.month-1]
	case p.month == 0 && p.year < 0:
		return "I"
	}
	return romanMonthsBackward[(12-p.month)%12]
}

// fields has longer names first, so that the first one that matches is the right one.
var fields = func() []field {
	of := func(unit Unit) func(parts) int64 { return func(p parts) int64 { return dateField(unit, p.Days) } }
	all := []field{
		{name: "HH24", width: 2, number: func(p parts) int64 { return p.Clock / Hour }},
		{name: "HH12", width: 2, number: parts.hourOf12},
		{name: "HH", width: 2, number: parts.hourOf12},
		{name: "MI", width: 2, number: func(p parts) int64 { return p.Clock % Hour / Minute }},
		{name: "SS", width: 2, number: func(p parts) int64 { return p.Clock % Minute / Second }},
		{name: "MS", width: 3, number: func(p parts) int64 { return p.Clock % Second / 1000 }},
		{name: "US", width: 6, number: func(p parts) int64 { return p.Clock % Second }},
		{name: "SSSS", number: func(p parts) int64 { return p.Clock / Second }},
		{name: "SSSSS", number: func(p parts) int64 { return p.Clock / Second }},
		{name: "MM", width: 2, number: func(p parts) int64 { return p.month }},
		{name: "DD", width: 2, number: func(p parts) int64 { return p.day }},
		{name: "DDD", width: 3, number: parts.dayOfYear},
		{name: "Q", number: func(p parts) int64 { return (p.month-1)/3 + 1 }},
		{name: "W", number: func(p parts) int64 { return (p.day-1)/7 + 1 }},
		{name: "WW", width: 2, number: func(p parts) int64 { return (p.dayOfYear()-1)/7 + 1 }},
		{name: "CC", width: 2, number: parts.century},
		{name: "YYYY", width: 4, number: parts.shownYear},
		{name: "IYYY", width: 4, number: parts.isoYear, countsDays: true},
		{name: "IW", width: 2, number: of(Weeks), countsDays: true},
		{name: "ID", number: of(ISODayOfWeek), calendar: true},
		{name: "J", number: of(Julian), countsDays: true},
		{name: "D", number: func(p parts) int64 { return weekday(p.Days) + 1 }, calendar: true},
		{name: "IDDD", width: 3, countsDays: true, number: func(p parts) int64 {
			return 7*(dateField(Weeks, p.Days)-1) + dateField(ISODayOfWeek, p.Days)
		}},
		{name: "Y,YYY", word: func(p parts) string {
			return fmt.Sprintf("%d,%03d", p.shownYear()/1000, p.shownYear()%1000)
		}},
		{name: "AM", word: func(p parts) string { return either(p.Clock%Day >= 12*Hour, "AM", "PM") }},
		{name: "A.M.", word: func(p parts) string { return either(p.Clock%Day >= 12*Hour, "A.M.", "P.M.") }},
		{name: "AD", calendar: true, word: func(p parts) string { return either(p.year <= 0, "AD", "BC") }},
		{name: "A.D.", calendar: true, word: func(p parts) string { return either(p.year <= 0, "A.D.", "B.C.") }},
		{name: "MONTH", width: 9, calendar: true, word: func(p parts) string { return monthNames[p.month-1] }},
		{name: "MON", calendar: true, word: func(p parts) string { return monthNames[p.month-1][:3] }},
		{name: "DAY", width: 9, calendar: true, word: func(p parts) string { return dayNames[weekday(p.Days)] }},
		{name: "DY", calendar: true, word: func(p parts) string { return dayNames[weekday(p.Days)][:3] }},
		{name: "RM", width: 4, word: parts.romanMonth},
		{name: "TZ", calendar: true, word: func(p parts) string { return p.ZoneName }},
		{name: "OF", calendar: true, word: func(p parts) string { return string(appendOffset(nil, p.Offset/60*60)) }},
		{name: "TZH", calendar: true, word: func(p parts) string { return string(appendOffset(nil, p.Offset))[:3] }},
		{name: "TZM", calendar: true, word: func(p parts) string { return string(appendPadded(nil, uint64(p.offsetMinutes()), 2)) }},
		{name: "FX", word: func(parts) string { return "" }},
	}
	for alias, name := range map[string]string{"PM": "AM", "P.M.": "A.M.", "BC": "AD", "B.C.": "A.D."} {
		f := all[slices.IndexFunc(all, func(f field) bool { return f.name == name })]
		f.name = alias
		all = append(all, f)
	}
	for digits, unit := 1, int64(10); digits <= 6; digits, unit = digits+1, 10*unit {
		all = append(all, field{name: "FF" + strconv.Itoa(digits), width: digits, number: func(p parts) int64 { return p.Clock % Second / (Second / unit) }})
		if digits <= 3 {
			all = append(all,
				field{name: "YYY"[:digits], width: digits, number: func(p parts) int64 { return p.shownYear() % unit }},
				field{name: "IYY"[:digits], width: digits, countsDays: true, number: func(p parts) int64 { return p.isoYear() % unit }})
		}
	}
	slices.SortStableFunc(all, func(a, b field) int { return len(b.name) - len(a.name) })
	return all
}()

// spelledAs reports whether text begins with name in upper or lower case.
func spelledAs(text, name string) bool {
	return len(text) >= len(name) && strings.EqualFold(text[:len(name)], name) &&
		(strings.HasPrefix(text, name) || strings.HasPrefix(text, strings.ToLower(name)))
}

func (f *field) isName() bool {
	return f.name == "MONTH" || f.name == "MON" || f.name == "DAY" || f.name == "DY"
}

func (f *field) isFraction() bool {
	return f.name == "MS" || f.name == "US" || strings.HasPrefix(f.name, "FF")
}

func fieldAt(text string) *field {
	for i := 0; i < len(fields) && text != ""; i++ {
		f := &fields[i]
		if spelledAs(text, f.name) || f.isName() && text[0] == f.name[0] && strings.HasPrefix(text[1:], strings.ToLower(f.name[1:])) {
			return f
		}
	}
	return nil
}

// CompileTemplate reads a format. Whatever in it is no pattern stands for itself.
// In the first revision of the functions, TM did what FM does, and SP was no suffix.
func CompileTemplate(format string, isFirstRevision bool) (template Template) {
	for format != "" {
		var p piece
		isTranslated := spelledAs(format, "TM")
		if isTranslated || spelledAs(format, "FM") {
			p.unpadded, format = !isTranslated || isFirstRevision, format[2:]
		}
		if p.field = fieldAt(format); p.field == nil {
			p.isQuoted = strings.HasPrefix(format, `"`)
			if p.text, format = cutLiteral(format); p.text != "" || isFirstRevision {
				template = append(template, p)
			}
			continue
		}
		p.text, format = format[:len(p.name)], format[len(p.name):]
		p.unpadded = p.unpadded || isTranslated && p.isName()
		if spelledAs(format, "TH") {
			p.ordinal, format = format[:2], format[2:]
		} else if !isFirstRevision {
			format = strings.TrimPrefix(format, "SP")
		}
		if isFirstRevision {
			p.keepFirstRevision()
		}
		template = append(template, p)
	}
	return template
}

// cutLiteral returns one character, or the text within double quotes.
func cutLiteral(format string) (literal, rest string) {
	if strings.HasPrefix(format, `\"`) {
		return `"`, format[2:]
	}
	rest, quoted := strings.CutPrefix(format, `"`)
	if !quoted {
		_, size := utf8.DecodeRuneInString(format)
		return format[:size], format[size:]
	}
	var text []byte
	for ; rest != "" && rest[0] != '"'; rest = rest[1:] {
		if rest[0] == '\\' && len(rest) > 1 {
			rest = rest[1:]
		}
		text = append(text, rest[0])
	}
	return string(text), strings.TrimPrefix(rest, `"`)
}

// Append appends a moment in the format.
func (t Template) Append(dst []byte, m Moment) []byte {
	p := parts{Moment: m}
	p.year, p.month, p.day = civil(m.Days)
	return t.append(dst, p)
}

// AppendInterval appends an interval in the format.
func (t Template) AppendInterval(dst []byte, span Interval) ([]byte, error) {
	if at := slices.IndexFunc(t, func(p piece) bool { return p.field != nil && p.calendar }); at >= 0 {
		return nil, sqlerr.New(sqlerr.InvalidDatetimeFormat, "invalid format specification for an interval value: %s", t[at].text)
	}
	if at := slices.IndexFunc(t, func(p piece) bool { return p.field != nil && p.countsDays }); at >= 0 {
		return nil, sqlerr.Unsupported("the pattern %s for an interval", t[at].text)
	}
	return t.append(dst, parts{
		Moment: Moment{Clock: span.Micros}, isInterval: true,
		year: int64(span.Months / 12), month: int64(span.Months % 12), day: int64(span.Days),
	}), nil
}

func (t Template) append(dst []byte, p parts) []byte {
	for _, piece := range t {
		switch {
		case piece.field == nil:
			dst = append(dst, piece.text...)
		case piece.name == "RM" && p.year == 0 && p.month == 0:
		case piece.name == "Y,YYY":
			dst = piece.appendOrdinal(append(dst, piece.word(p)...), p.shownYear())
		case piece.word != nil:
			dst = piece.appendWord(dst, piece.word(p))
		case piece.name != "Q" || p.month != 0:
			dst = piece.appendNumber(dst, piece.number(p))
		}
	}
	return dst
}

func (p piece) appendWord(dst []byte, word string) []byte {
	switch {
	case p.text == p.name:
		word = strings.ToUpper(word)
	case p.text[0] != p.name[0]:
		word = strings.ToLower(word)
	}
	dst = append(dst, word...)
	for n := len(word); n < p.width && !p.unpadded; n++ {
		dst = append(dst, ' ')
	}
	return dst
}

func (p piece) appendNumber(dst []byte, value int64) []byte {
	width := p.width
	if p.unpadded && !p.isFraction() {
		width = 0
	}
	if value < 0 {
		// In these fields PostgreSQL counts the sign toward the width.
		if dst = append(dst, '-'); p.isFraction() || p.name[0] == 'D' || p.name == "WW" {
			width--
		}
	}
	return p.appendOrdinal(appendPadded(dst, magnitude(value), width), value)
}

func (p piece) appendOrdinal(dst []byte, value int64) []byte {
	if p.ordinal == "" {
		return dst
	}
	suffix := "th"
	if last := magnitude(value) % 10; last >= 1 && last <= 3 && magnitude(value)/10%10 != 1 {
		suffix = [...]string{"st", "nd", "rd"}[last-1]
	}
	return append(dst, either(p.ordinal == "TH", suffix, strings.ToUpper(suffix))...)
}
