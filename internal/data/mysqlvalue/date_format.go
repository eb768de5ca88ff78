package mysqlvalue

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/deltaloom/deltaloom/internal/data/datetime"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

// The bits of the mode of WEEK.
const (
	mondayFirst = 1 << iota
	// WeeksOfOwnYear counts the days before week 1 to the year before, and not as week 0.
	WeeksOfOwnYear
	otherFirstWeek
)

// Week returns the year and the number of a day's week.
func Week(day time.Time, mode int) (year, week int) {
	// Week 1 is the first with four days in the year, or else the first that starts in it.
	hasFourDays := mode&mondayFirst != 0 != (mode&otherFirstWeek != 0)
	deciding := -(int(day.Weekday()) + 7 - mode&mondayFirst) % 7
	if hasFourDays {
		deciding += 3
	}
	if mode&WeeksOfOwnYear != 0 {
		day, deciding = day.AddDate(0, 0, deciding), 0
	}
	return day.Year(), (day.YearDay() + deciding + 6) / 7
}

// layouts has the specifiers of DATE_FORMAT that package time can write.
var layouts = map[byte]string{
	'a': "Mon", 'b': "Jan", 'c': "1", 'd': "02", 'e': "2", 'H': "15", 'h': "03", 'I': "03", 'i': "04", 'j': "002",
	'l': "3", 'M': "January", 'm': "01", 'p': "PM", 'r': "03:04:05 PM", 'S': "05", 's': "05", 'T': "15:04:05",
	'W': "Monday", 'Y': "2006", 'y': "06",
}

var weekModes = map[byte]int{'U': 0, 'u': 1, 'V': 2, 'v': 3, 'X': 2, 'x': 3}

// AppendFormatted is DATE_FORMAT.
func AppendFormatted(dst []byte, micros int64, format string) []byte {
	moment := time.UnixMicro(micros).UTC()
	for {
		plain, rest, found := strings.Cut(format, "%")
		if !found || rest == "" {
			return append(dst, format...)
		}
		dst, format = appendSpecified(append(dst, plain...), moment, rest[0]), rest[1:]
	}
}

var dateSpecifier = regexp.MustCompile(`%[abcDdejMmUuVvWwXxYy]`)

// FormatsDate reports whether a format asks for a part of a date.
func FormatsDate(format string) bool {
	return dateSpecifier.MatchString(strings.ReplaceAll(format, "%%", ""))
}

// AppendFormattedTime is TIME_FORMAT, whose hours do not end at 23.
func AppendFormattedTime(dst []byte, micros int64, format string) []byte {
	if micros < 0 {
		dst, micros = append(dst, '-'), -micros
	}
	if hours := strconv.FormatInt(micros/datetime.Hour, 10); micros >= datetime.Day {
		format = strings.NewReplacer("%%", "%%", "%H", hours, "%k", hours, "%T", hours+":%i:%s").Replace(format)
	}
	return AppendFormatted(dst, micros, format)
}

func appendSpecified(dst []byte, moment time.Time, specifier byte) []byte {
	switch specifier {
	case 'D':
		suffix, day := "th", moment.Day()
		if last := day % 10; day/10 != 1 && last >= 1 && last <= 3 {
			suffix = []string{"st", "nd", "rd"}[last-1]
		}
		return fmt.Appendf(dst, "%d%s", day, suffix)
	case 'f':
		return fmt.Appendf(dst, "%06d", moment.Nanosecond()/1000)
	case 'k':
		return strconv.AppendInt(dst, int64(moment.Hour()), 10)
	case 'w':
		return strconv.AppendInt(dst, int64(moment.Weekday()), 10)
	case 'U', 'u', 'V', 'v':
		_, week := Week(moment, weekModes[specifier])
		return fmt.Appendf(dst, "%02d", week)
	case 'X', 'x':
		year, _ := Week(moment, weekModes[specifier])
		return fmt.Appendf(dst, "%04d", year)
	}
	if layout, found := layouts[specifier]; found {
		return moment.AppendFormat(dst, layout)
	}
	return append(dst, specifier)
}

// numberFields gives, for the specifiers that STR_TO_DATE reads as a number, its place among fields.
var numberFields = map[byte]int{
	'Y': 0, 'y': 0, 'm': 1, 'c': 1, 'd': 2, 'e': 2, 'H': 3, 'k': 3, 'h': 3, 'I': 3, 'l': 3, 'i': 4, 'S': 5, 's': 5,
}

var compoundSpecifiers = strings.NewReplacer("%%", "%%", "%T", "%H:%i:%s", "%r", "%I:%i:%s %p")

// ScannedParts says what a format of STR_TO_DATE reads, and refuses one that gives no whole date.
func ScannedParts(format string) (hasTime, hasFraction bool, err error) {
	var specifiers []byte
	for rest := compoundSpecifiers.Replace(format); strings.Contains(strings.TrimSuffix(rest, "%"), "%"); rest = rest[1:] {
		_, rest, _ = strings.Cut(rest, "%")
		if _, isNumber := numberFields[rest[0]]; !isNumber && !strings.Contains("Mbpf", rest[:1]) {
			return false, false, sqlerr.Unsupported("the specifier %%%.1s in STR_TO_DATE", rest)
		}
		specifiers = append(specifiers, rest[0])
	}
	has := func(any string) bool { return strings.ContainsAny(string(specifiers), any) }
	if !has("Yy") || !has("mcMb") || !has("de") {
		return false, false, sqlerr.Unsupported("STR_TO_DATE with a format that lacks the year, month or day")
	}
	return has("HkhIliSsf"), has("f"), nil
}

// scan is a run of STR_TO_DATE.
type scan struct {
	input
	fields
	fraction              int64
	isTwelveHour, isAfter bool
}

// Scan is STR_TO_DATE, for a format that ScannedParts accepts.
func Scan(text, format string) (int64, Verdict) {
	s := scan{input: input(text)}
	for format = compoundSpecifiers.Replace(format); format != ""; format = format[1:] {
		s.skipSpace()
		if s.input == "" {
			break
		}
		ok := true
		switch c := format[0]; {
		case c == '%' && len(format) > 1:
			format = format[1:]
			ok = s.read(format[0])
		case strings.IndexByte(whiteSpace, c) < 0:
			ok = s.accept(format[:1])
		}
		if !ok {
			return 0, Invalid
		}
	}
	if hour := &s.fields[3]; s.isTwelveHour {
		if *hour < 1 || *hour > 12 {
			return 0, Invalid
		}
		if *hour %= 12; s.isAfter {
			*hour += 12
		}
	}
	micros, verdict := s.micros()
	return micros + s.fraction, max(verdict, s.verdict())
}

func (s *scan) read(specifier byte) bool {
	switch specifier {
	case 'M', 'b':
		return s.readMonth(layouts[specifier])
	case 'p':
		s.isAfter = s.accept("Pp")
		return (s.isAfter || s.accept("Aa")) && s.accept("Mm") && s.isTwelveHour
	case 'f':
		digits := s.digits(SecondDigits)
		s.fraction = valueOf((digits + "000000")[:SecondDigits]) % datetime.Second
		return digits != ""
	}
	field, length := numberFields[specifier], 2
	if specifier == 'Y' {
		length = 4
	}
	digits := s.digits(length)
	if s.fields[field] = valueOf(digits); field == 0 && len(digits) <= 2 {
		s.fields[field] = FullYear(s.fields[field])
	}
	s.isTwelveHour = s.isTwelveHour || strings.IndexByte("hIl", specifier) >= 0
	return digits != ""
}

// readMonth takes the start of a name, if that is no other's.
func (s *scan) readMonth(layout string) bool {
	rest := strings.TrimLeftFunc(string(s.input), func(c rune) bool { return c|0x20 >= 'a' && c|0x20 <= 'z' })
	word, matches := strings.ToLower(string(s.input[:len(s.input)-len(rest)])), 0
	for month := time.January; month <= time.December; month++ {
		if strings.HasPrefix(strings.ToLower(time.Date(0, month, 1, 0, 0, 0, 0, time.UTC).Format(layout)), word) {
			s.fields[1] = int64(month)
			matches++
		}
	}
	s.input = input(rest)
	return matches == 1
}
