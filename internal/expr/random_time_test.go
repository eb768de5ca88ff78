package expr_test

import (
	"fmt"
	"strings"
	"testing"
)

func (d dice) dateText() string {
	year, month, day := d.word("2024 2024 1999 2012 24 99 05 0099 124 12024 0"), d.word("1 02 02 12 13"), d.word("1 08 08 29 31 32")
	if d.oneIn(3) {
		month = d.word("Jan feb March SEPT Dec")
	}
	orders := [][]string{{year, month, day}, {year, month, day}, {month, day, year}, {day, month, year}}
	if d.oneIn(8) {
		return d.pick(year+d.pick(".", "-", " ", "")+d.word("008 366 400"), "J"+d.word("2451187 2451187.5"), year+month, d.word("epoch 20240229 240229"))
	}
	return strings.Join(orders[d.IntN(len(orders))], d.pick("-", "-", "-", "/", "/", ".", " ", " ", ", ", ""))
}

func (d dice) clockText() string {
	clock := d.word("10:20 10:20:30 3:4:5 23:59:60 24:00 00:30:00.5 12:00:00.1234567 20:30.5 102030 1020 102030.5 10 25:00 10:60 10: allballs")
	return clock + d.pick("", "", "", "", " PM", "am")
}

func (d dice) zoneText() string {
	return d.pick("", " ") + d.word("Z +02 -05 -0530 +5:30 +01:02:03 +16 UTC pst MSK CEST NPT europe/paris Japan UTC+3 EST5EDT Mars/Base xyz")
}

func TestRandomTimestamps(t *testing.T) {
	compareGenerated(t, func(d dice) string {
		parts := []string{d.dateText()}
		if !d.oneIn(4) {
			parts = append(parts, d.clockText())
		}
		if d.oneIn(2) {
			parts[len(parts)-1] += d.zoneText()
		}
		if d.oneIn(4) {
			parts = append(parts, d.word("BC AD Monday Tue at DST (UTC) ; 7"))
		}
		if d.oneIn(6) {
			d.Shuffle(len(parts), func(i, j int) { parts[i], parts[j] = parts[j], parts[i] })
		}
		text := strings.Join(parts, d.pick(" ", " ", " ", " ", " ", "T", ", ", "  ", "_"))
		if d.oneIn(8) {
			return quote(d.pick(text, d.pick("", "T")+d.clockText()+d.several(1, d.zoneText))) + "::time"
		}
		return quote(text) + "::" + d.word("timestamptz timestamptz timestamp date")
	})
}

func TestRandomIntervals(t *testing.T) {
	compareGenerated(t, func(d dice) string {
		number := func() string { return d.word("1 2 10 90 -3 +4 1.5 -0.25 .5 2. 0") }
		text := d.several(4, func() string {
			return d.pick(
				number()+d.pick(" ", "")+d.word("years mons week days d h hr min m secs ms us decade c mil"),
				number()+" "+d.word("year month day hour minute second"),
				d.word("1-2 -1-2 1-12 ago @ 5 day"),
			) + d.pick(" ", " ", " ", " ", ", ", "", "; ")
		})
		// PostgreSQL loses the hours in a fraction of a day that comes after a clock.
		text += d.pick("", d.word("1:02 -1:02:03 +100:00:00.5 2:03.5 1:60")) + d.pick("", "", " ago", " 2 days", " 3 s")
		if d.oneIn(4) {
			designated := func(letters string) string { return d.several(3, func() string { return number() + d.word(letters) }) }
			text = "P" + d.pick(designated("Y M W D"), designated("Y M W D"), d.word("0001-02-03 1-2 00010203 5")) +
				d.pick("", "T"+designated("H M S"), "T"+d.word("04:05:06 4:5 040506 4:5:6.5 7"))
		}
		return quote(text) + "::interval"
	})
}

const templateFields = `YYYY YYYY YYYY YY YYY Y Y,YYY MM MM MM Mon MONTH RM DD DD DD DDD D Dy Day HH24 HH24 HH12 HH MI MI SS SSSS MS US FF2 FF6
	AM p.m. BC CC Q W WW J IYYY IY IW ID IDDD TZH TZM`

func (d dice) template() string {
	return d.pick("", "", "", "", "", "FX", " ") + d.several(5, func() string {
		return d.pick("", "", "", "", "", "", "", "FM", "TM") + d.word(templateFields) + d.pick("", "", "", "", "", "", "", "", "th", "TH", "SP") +
			d.pick("", "", "-", "-", " ", " ", "/", ":", ", ", "  ", `"T"`, `" at "`, "é", "0")
	})
}

func (d dice) instant() string {
	return "timestamptz " + quote(d.word("2024-02-29 1999-12-31 2021-01-03 2000-07-04 0044-03-15")+" "+
		d.word("00:00 12:05:09.25 23:59:59.999999")+d.pick("", "", "", "", " BC"))
}

func TestRandomTemplatesOfOutput(t *testing.T) {
	compareGenerated(t, func(d dice) string {
		span := "interval " + quote(d.pick("1 year 2 mons 3 days 04:05:06.789", "-14 mons -3 days -25:00:01.5", "2 years", "-1 year", "100 hours"))
		return fmt.Sprintf("to_char(%s, %s)", d.pick(d.instant(), d.instant(), span), quote(d.template()))
	})
}

func TestRandomTemplatesOfInput(t *testing.T) {
	compareGenerated(t, func(d dice) string {
		template := d.template()
		text := []rune(strings.Trim(ourAnswer(fmt.Sprintf("to_char(%s, %s)", d.instant(), quote(template))), "'"))
		for len(text) > 0 && d.oneIn(2) {
			at := d.IntN(len(text))
			text = []rune(string(text[:at]) + d.pick("", "", " ", "  ", "-", "+", "1", "0", "x", "\t") + string(text[at+d.IntN(2):]))
		}
		return fmt.Sprintf("%s(%s, %s)", d.word("to_date to_timestamp to_timestamp"), quote(string(text)), quote(template))
	})
}
