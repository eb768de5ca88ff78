package datetime

import (
	"strings"
	"time"
)

// These are the abbreviations that PostgreSQL knows by default.

// fixedAbbreviations has those with one offset, by its minutes east of Greenwich.
//
//nolint:misspell // TAHT is Tahiti's.
var fixedAbbreviations = byEachWord(map[int]string{
	-600: "HST TAHT", -570: "MART", -540: "AKST GAMT", -480: "AKDT PST", -420: "MST PDT", -360: "CST GALT MDT",
	-300: "ACT CDT COT EST PET", -240: "AMT AST BOT EDT", -210: "NFT NST", -180: "ADT BRA BRT CLST GFT PMST PYST UYT WGT",
	-150: "NDT", -120: "BRST FNT PMDT UYST WGST", -60: "AZOT EGT FNST", 0: "AZOST EGST GMT UCT UT UTC WET Z ZULU",
	60: "BST CET MET MEZ WAT WETDST", 120: "BDST CEST CETDST EET IST MEST MESZ METDST SAST", 180: "EAT EEST EETDST FET IDT",
	210: "IRT", 240: "MSD MUT RET SCT", 270: "AFT", 300: "MUST MVT PKT TFT TJT UZT", 345: "NPT",
	360: "ALMT BDT BTT KGST PKST UZST XJT YEKST", 390: "MMT", 420: "ALMST CXT ICT WAST",
	480: "AWST BNT BORT CCT HKT MYT PHT WADT", 525: "ACWST", 540: "AWSST JAYT JST KST PWT ULAST WDT", 570: "ACST CAST",
	600: "AEST CHUT DDUT KDT LIGT MPT PGT TRUT YAPT", 630: "ACDT ACSST CADT LHST SADT", 660: "AEDT AESST PONT VUT",
	720: "FJT GILT MHT NZST NZT TVT WAKT WFT", 765: "CHAST", 780: "FJST NZDT TOT", 825: "CHADT",
})

// changingAbbreviations has those whose offset has changed over the years, by the zone that they follow.
var changingAbbreviations = byEachWord(map[string]string{
	"America/Argentina/Buenos_Aires": "ARST ART", "America/Asuncion": "PYT", "America/Caracas": "VET",
	"America/Guyana": "GYT", "America/Santiago": "CLT", "Antarctica/Davis": "DAVT", "Antarctica/Mawson": "MAWT",
	"Asia/Anadyr": "ANAST ANAT", "Asia/Ashgabat": "TMT", "Asia/Baku": "AZST AZT", "Asia/Bishkek": "KGT",
	"Asia/Colombo": "LKT", "Asia/Irkutsk": "IRKST IRKT", "Asia/Kamchatka": "PETST PETT", "Asia/Krasnoyarsk": "KRAST KRAT",
	"Asia/Magadan": "MAGST MAGT", "Asia/Novosibirsk": "NOVST NOVT", "Asia/Omsk": "OMSST OMST", "Asia/Singapore": "SGT",
	"Asia/Tbilisi": "GEST GET", "Asia/Ulaanbaatar": "ULAT", "Asia/Vladivostok": "VLAST VLAT", "Asia/Yakutsk": "YAKST YAKT",
	"Asia/Yekaterinburg": "YEKT", "Asia/Yerevan": "AMST", "Atlantic/Stanley": "FKST FKT", "Australia/Lord_Howe": "LHDT",
	"Europe/Moscow": "MSK", "Europe/Volgograd": "VOLT", "Indian/Chagos": "IOT", "Pacific/Easter": "EASST EAST",
	"Pacific/Fakaofo": "TKT", "Pacific/Kiritimati": "LINT", "Pacific/Kosrae": "KOST", "Pacific/Niue": "NUT",
	"Pacific/Rarotonga": "CKT",
})

// summerAbbreviations are for summer time already, so the word DST cannot follow them.
var summerAbbreviations = byEachWord(map[bool]string{true: `
	ACDT ACSST ADT AEDT AESST AKDT ALMST AWSST AZOST BDST BRST BST CADT CDT CEST CETDST CHADT CLST EDT EEST EETDST EGST FJST
	FNST IDT KDT KGST MDT MEST MESZ METDST MSD MUST NDT NZDT PDT PKST PMDT PYST SADT ULAST UYST UZST WADT WDT WETDST WGST
	YEKST
`})

// firstRevisionAbbreviations had one offset for all years in the first revision of the functions.
var firstRevisionAbbreviations = map[string]int{"MSK": 180, "SGT": 480}

func byEachWord[T comparable](lists map[T]string) map[string]T {
	values := map[string]T{}
	for value, words := range lists {
		for word := range strings.FieldsSeq(words) {
			values[word] = value
		}
	}
	return values
}

// ValueZone is a zone as a timestamp or AT TIME ZONE names it.
type ValueZone struct {
	Location *time.Location
	// abbreviation is set if it was named by one.
	abbreviation string
}

// InValue returns the zone for AT TIME ZONE and timestamps, where abbreviations come first.
func (b *ZoneBook) InValue(name string) (ValueZone, error) {
	upper := strings.ToUpper(name)
	minutes, isFixed := fixedAbbreviations[upper]
	if !isFixed && b.IsFirstRevision() {
		minutes, isFixed = firstRevisionAbbreviations[upper]
	}
	if isFixed && minutes == 0 {
		return ValueZone{abbreviation: upper}, nil
	} else if isFixed {
		return ValueZone{time.FixedZone("", 60*minutes), upper}, nil
	}
	if followed, ok := changingAbbreviations[upper]; ok {
		zone, err := b.named(followed)
		return ValueZone{zone, upper}, err
	}
	zone, err := b.named(name)
	return ValueZone{Location: zone}, err
}

// ToLocal returns what the zone's clocks show at an instant.
func (z ValueZone) ToLocal(instant int64) int64 {
	if z.abbreviation == moscowStandard {
		return instant + z.standardOffset(instant)
	}
	return ToLocal(instant, z.Location)
}

// FromLocal returns the instant at which the zone's clocks show local.
func (z ValueZone) FromLocal(local int64) (int64, error) {
	instant, err := FromLocal(local, z.Location)
	if err == nil && z.abbreviation == moscowStandard {
		return CheckTimestamp(local - z.standardOffset(instant))
	}
	return instant, err
}

// moscowStandard is the one changing abbreviation that the zone database itself uses. So
// it does not follow its zone into summer time, as the others do.
const moscowStandard = "MSK"

// standardOffset returns the offset that the abbreviation last had, or before its first use, the first that it would have.
func (z ValueZone) standardOffset(instant int64) int64 {
	const inFirstUse = -50 * 365 * Day // 1920
	t := time.UnixMicro(max(instant, inFirstUse)).In(z.Location)
	for {
		name, seconds := t.Zone()
		start, _ := t.ZoneBounds()
		if name == z.abbreviation || start.IsZero() {
			return int64(seconds) * Second
		}
		t = start.Add(-time.Second)
	}
}
