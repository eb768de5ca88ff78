package files

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const digits = "0123456789"

// amount is a number as a statement writes it: -$5.00, 5,00 €, (5.00) or 5.00-.
type amount struct {
	// number has its sign in front, and its separators as they were.
	number   string
	currency string
	// isAccounting is set if brackets or a last minus make it negative.
	isAccounting bool
}

var currencyPattern = regexp.MustCompile(`[A-Z]{0,2}\$|\p{Sc}|zł|Kč|kr\.?`)

// readAmount leaves any other text as it is, in number.
func readAmount(text string) amount {
	from, to := strings.IndexAny(text, digits), strings.LastIndexAny(text, digits)+1
	if from < 0 {
		// A spreadsheet's accounting format writes zero as a dash.
		if sign := currencyPattern.FindString(text); sign != "" && strings.TrimSpace(strings.Replace(text, sign, "", 1)) == "-" {
			return amount{number: "0", currency: sign}
		}
		return amount{number: text}
	}
	if to == len(text) && (from == 0 || text[:from] == "-") {
		return amount{number: text}
	}
	if strings.HasSuffix(text[:from], "$.") {
		from--
	}
	around := strings.Join(strings.Fields(text[:from]+"0"+text[to:]), "")
	a := amount{number: text[from:to], currency: currencyPattern.FindString(around)}
	// Where these signs come first, a comma before three digits parts thousands.
	if slices.Contains([]string{"$", "£", "¥", "₹"}, a.currency) && strings.Contains(text[:from], a.currency) && !strings.Contains(a.number, ".") {
		if ungrouped, ok := respell(a.number, '.'); ok {
			a.number = ungrouped
		}
	}
	switch strings.Replace(around, a.currency, "", 1) {
	case "0", "+0":
	case "-0", "−0":
		a.number = "-" + a.number
	case "(0)", "0-":
		a.number, a.isAccounting = "-"+a.number, true
	default:
		return amount{number: text}
	}
	return a
}

// hasCents reports whether a number ends in a decimal mark and two digits.
func hasCents(number string) bool {
	at := strings.LastIndexAny(number, ".,")
	return at >= 0 && at == len(number)-len(".00")
}

// mayBeList reports whether a number's separators could as well part a list, as in 1,2 or 101,102, or an address's bytes.
func mayBeList(number string) bool {
	if parts := strings.Split(number, "."); len(parts) > 1 {
		return len(parts) == 4 && !slices.ContainsFunc(parts, func(part string) bool { _, err := strconv.ParseUint(part, 10, 8); return err != nil })
	}
	parts := strings.Split(number, ",")
	if hasCents(number) || len(parts[0]) < 3 && len(parts[len(parts)-1]) == 3 {
		return false
	}
	previous := 0
	for _, part := range parts {
		n, err := strconv.Atoi(part)
		if err != nil || part[0] == '0' || n <= previous {
			return false
		}
		previous = n
	}
	return true
}
