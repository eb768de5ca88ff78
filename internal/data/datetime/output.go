package datetime

import (
	"bytes"
	"strconv"
	"time"
)

// appendPadded appends a number that is not negative, with zeros before it up to width.
func appendPadded(dst []byte, value uint64, width int) []byte {
	if width == 2 && value < 100 {
		return append(dst, '0'+byte(value/10), '0'+byte(value%10))
	}
	var buffer [20]byte
	digits := strconv.AppendUint(buffer[:0], value, 10)
	for range width - len(digits) {
		dst = append(dst, '0')
	}
	return append(dst, digits...)
}

func magnitude(value int64) uint64 {
	if value < 0 {
		return -uint64(value)
	}
	return uint64(value)
}

func appendDay(dst []byte, days int64) []byte {
	year, month, day := civil(days)
	dst = append(appendPadded(dst, magnitude(signedYear(year)), 4), '-')
	dst = append(appendPadded(dst, uint64(month), 2), '-')
	return appendPadded(dst, uint64(day), 2)
}

func appendEra(dst []byte, days int64) []byte {
	const firstDayAD = -719162
	if days < firstDayAD {
		return append(dst, " BC"...)
	}
	return dst
}

func appendClock(dst []byte, micros uint64) []byte {
	seconds, fraction := micros/uint64(Second), micros%uint64(Second)
	dst = append(appendPadded(dst, seconds/3600, 2), ':')
	dst = append(appendPadded(dst, seconds/60%60, 2), ':')
	dst = appendPadded(dst, seconds%60, 2)
	if fraction == 0 {
		return dst
	}
	return bytes.TrimRight(appendPadded(append(dst, '.'), fraction, 6), "0")
}

func appendSign(dst []byte, value int64) []byte {
	if value < 0 {
		return append(dst, '-')
	}
	return append(dst, '+')
}

func appendOffset(dst []byte, seconds int64) []byte {
	size := magnitude(seconds)
	dst = appendPadded(appendSign(dst, seconds), size/3600, 2)
	if size%3600 != 0 {
		dst = appendPadded(append(dst, ':'), size/60%60, 2)
	}
	if size%60 != 0 {
		dst = appendPadded(append(dst, ':'), size%60, 2)
	}
	return dst
}

func appendLocal(dst []byte, local int64, separator byte) []byte {
	return appendClock(append(appendDay(dst, DateOf(local)), separator), uint64(floorMod(local, Day)))
}

// AppendDate appends a date in ISO style.
func AppendDate(dst []byte, days int64) []byte {
	if IsInfiniteDate(days) {
		return appendInfinity(dst, days)
	}
	return appendEra(appendDay(dst, days), days)
}

// AppendTimestamp appends a timestamp in ISO style.
func AppendTimestamp(dst []byte, local int64) []byte {
	if IsInfinite(local) {
		return appendInfinity(dst, local)
	}
	return appendEra(appendLocal(dst, local, ' '), DateOf(local))
}

// AppendInstant appends the local time in zone, and its offset.
func AppendInstant(dst []byte, instant int64, zone *time.Location) []byte {
	if IsInfinite(instant) {
		return appendInfinity(dst, instant)
	}
	offset := offsetAt(instant, zone)
	dst = appendOffset(appendLocal(dst, instant+offset, ' '), offset/Second)
	return appendEra(dst, DateOf(instant+offset))
}

// AppendJSON appends a timestamp as JSON holds it, with its offset if it is zoned.
func AppendJSON(dst []byte, m Moment) []byte {
	dst = appendClock(append(appendDay(dst, m.Days), 'T'), uint64(m.Clock))
	if m.Zoned {
		if dst = appendOffset(dst, m.Offset); m.Offset%3600 == 0 {
			dst = append(dst, ":00"...)
		}
	}
	return appendEra(dst, m.Days)
}

// AppendInterval appends an interval in PostgreSQL's default style.
func AppendInterval(dst []byte, span Interval) []byte {
	start, afterNegative := len(dst), false
	separate := func(value int64) {
		if len(dst) > start {
			dst = append(dst, ' ')
		}
		if value < 0 || afterNegative {
			dst = appendSign(dst, value)
		}
		afterNegative = value < 0
	}
	units := [...]string{" year", " mon", " day"}
	for i, count := range [...]int32{span.Months / 12, span.Months % 12, span.Days} {
		if count == 0 {
			continue
		}
		separate(int64(count))
		if dst = append(appendPadded(dst, magnitude(int64(count)), 1), units[i]...); count != 1 {
			dst = append(dst, 's')
		}
	}
	if span.Micros != 0 || len(dst) == start {
		separate(span.Micros)
		dst = appendClock(dst, magnitude(span.Micros))
	}
	return dst
}
