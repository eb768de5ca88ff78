package files

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/sqlparse"
)

const (
	textFormat    = "text"
	csvFormat     = "csv"
	jsonFormat    = "json"
	binaryFormat  = "binary"
	arrowFormat   = "arrow"
	parquetFormat = "parquet"
)

// formatOfPath returns the default format. As in PostgreSQL, a name that ends in .csv does not choose one.
func formatOfPath(path string) string {
	switch filepath.Ext(strings.TrimSuffix(strings.ToLower(path), ".gz")) {
	case ".json", ".jsonl", ".ndjson":
		return jsonFormat
	case ".arrow", ".arrows", ".feather":
		return arrowFormat
	case ".parquet":
		return parquetFormat
	}
	return textFormat
}

// use is a set of the statements that take options.
type use uint8

const (
	copyFrom use = 1 << iota
	copyTo
	function

	reading = copyFrom | function
	copying = copyFrom | copyTo
)

var useNames = map[use]string{copyFrom: "COPY FROM", copyTo: "COPY TO", function: "a function that reads a file"}

// options are checked, and have their defaults.
type options struct {
	syntax
	format string
	// delimiterGiven is false if the file may show that it has another.
	delimiterGiven      bool
	header, matchHeader bool
	// skip counts lines. headerRows and footer count records that are not blank.
	skip, headerRows, footer int
	nullPadding, allRows     bool
	// encoding is a key of encodings.
	encoding string
	// given is what the options say of dates and numbers.
	given                               spelling
	forceNull, forceNotNull, forceQuote *sqlparse.Option
	skipBlankRows, escapeFormulas       bool
	compression                         string
	rejectsPath                         string
	// rejectLimit is 0 for none.
	rejectLimit           int
	allText, keepNames    bool
	unionByName, filename bool
	// names are those of the options that the statement has.
	names []string
}

func (o *options) isGiven(name string) bool { return slices.Contains(o.names, name) }

func (o *options) isColumnar() bool { return o.format == arrowFormat || o.format == parquetFormat }

type optionRule struct {
	uses use
	// formats is nil if it suits them all.
	formats []string
	set     func(*options, sqlparse.Option) *sqlerr.Error
}

var (
	onlyCSV          = []string{csvFormat}
	delimitedFormats = []string{csvFormat, textFormat}
	textualFormats   = []string{csvFormat, textFormat, jsonFormat}
)

var optionRules = map[string]optionRule{
	"format":            {copying, nil, (*options).setFormat},
	"header":            {reading | copyTo, delimitedFormats, (*options).setHeader},
	"delimiter":         {reading | copyTo, delimitedFormats, character(func(o *options) *byte { o.delimiterGiven = true; return &o.delimiter })},
	"quote":             {reading | copyTo, onlyCSV, character(func(o *options) *byte { return &o.quote })},
	"escape":            {reading | copyTo, onlyCSV, character(func(o *options) *byte { return &o.escape })},
	"null":              {reading | copyTo, delimitedFormats, text(func(o *options) *string { return &o.null })},
	"encoding":          {reading | copyTo, textualFormats, (*options).setEncoding},
	"date_order":        {reading, nil, (*options).setDateOrder},
	"decimal_separator": {reading | copyTo, delimitedFormats, (*options).setDecimalSeparator},
	"force_null":        {copyFrom, onlyCSV, columnList(func(o *options) **sqlparse.Option { return &o.forceNull })},
	"force_not_null":    {copyFrom, onlyCSV, columnList(func(o *options) **sqlparse.Option { return &o.forceNotNull })},
	"force_quote":       {copyTo, onlyCSV, columnList(func(o *options) **sqlparse.Option { return &o.forceQuote })},
	"skip_blank_rows":   {reading, onlyCSV, boolean(func(o *options) *bool { return &o.skipBlankRows })},
	"escape_formulas":   {reading | copyTo, delimitedFormats, boolean(func(o *options) *bool { return &o.escapeFormulas })},
	"compression":       {copyTo, nil, (*options).setCompression},
	"rejects":           {reading, nil, (*options).setRejects},
	"reject_limit":      {reading, nil, integer(1, func(o *options) *int { return &o.rejectLimit })},
	"skip":              {reading, delimitedFormats, integer(0, func(o *options) *int { return &o.skip })},
	"header_rows":       {reading, delimitedFormats, integer(1, func(o *options) *int { return &o.headerRows })},
	"footer":            {reading, delimitedFormats, integer(0, func(o *options) *int { return &o.footer })},
	"null_padding":      {reading, delimitedFormats, boolean(func(o *options) *bool { return &o.nullPadding })},
	"comment":           {reading, onlyCSV, character(func(o *options) *byte { return &o.comment })},
	"all_rows":          {reading, onlyCSV, boolean(func(o *options) *bool { return &o.allRows })},
	"union_by_name":     {function, nil, boolean(func(o *options) *bool { return &o.unionByName })},
	"filename":          {function, nil, boolean(func(o *options) *bool { return &o.filename })},
	"all_text":          {function, textualFormats, boolean(func(o *options) *bool { return &o.allText })},
	"keep_names":        {function, nil, boolean(func(o *options) *bool { return &o.keepNames })},
}

func parseOptions(purpose use, format string, given []sqlparse.Option) (options, error) {
	o := options{header: purpose == function, headerRows: 1, encoding: "utf8"}
	o.useFormat(format)
	// The format comes first because it decides the other defaults.
	for _, isFormat := range []bool{true, false} {
		for _, option := range given {
			if (option.Name == "format") != isFormat {
				continue
			}
			if err := o.set(purpose, option); err != nil {
				return o, sqlerr.At(err, option.Pos())
			}
			o.names = append(o.names, option.Name)
		}
	}
	o.escape = cmp.Or(o.escape, o.quote)
	if !o.isGiven("header") && o.isGiven("header_rows") {
		o.header = true
	}
	if !o.isGiven("escape_formulas") {
		o.escapeFormulas = o.encoding == forSpreadsheets
	}
	if !o.isGiven("skip_blank_rows") {
		o.skipBlankRows = o.csv && o.header && !o.matchHeader
	}
	if err := o.checkTogether(purpose); err != nil {
		return o, err
	}
	return o, nil
}

func (o *options) set(purpose use, option sqlparse.Option) *sqlerr.Error {
	name := strings.ToUpper(option.Name)
	switch rule, known := optionRules[option.Name]; {
	case option.Name == "freeze":
		return sqlerr.Unsupported("option FREEZE of COPY")
	case !known:
		return sqlerr.Suggest(sqlerr.New(sqlerr.SyntaxError, "option %q is not recognized", option.Name), option.Name, slices.Sorted(maps.Keys(optionRules)))
	case rule.uses&purpose == 0:
		return sqlerr.New(sqlerr.FeatureNotSupported, "option %s is not available in %s", name, useNames[purpose])
	case rule.formats != nil && !slices.Contains(rule.formats, o.format):
		return sqlerr.New(sqlerr.FeatureNotSupported, "option %s is available only with FORMAT %s", name, strings.Join(rule.formats, " or "))
	case option.List != nil && !strings.HasPrefix(option.Name, "force_"):
		return sqlerr.New(sqlerr.SyntaxError, "option %s takes one value, not a list", name)
	default:
		return rule.set(o, option)
	}
}

func invalidOption(option sqlparse.Option, requirement string) *sqlerr.Error {
	return sqlerr.New(sqlerr.InvalidParameterValue, "option %s must be %s", strings.ToUpper(option.Name), requirement)
}

func (o *options) useFormat(format string) {
	o.format, o.syntax = format, syntax{delimiter: '\t', null: `\N`, quote: '"'}
	if format == csvFormat {
		o.csv, o.delimiter, o.null = true, ',', ""
	}
}

func (o *options) setFormat(option sqlparse.Option) *sqlerr.Error {
	switch format := strings.ToLower(option.Value); format {
	case textFormat, csvFormat, jsonFormat, binaryFormat, arrowFormat, parquetFormat:
		o.useFormat(format)
	case "jsonl", "ndjson":
		o.useFormat(jsonFormat)
	case "tsv":
		o.useFormat(csvFormat)
		o.delimiter, o.delimiterGiven = '\t', true
	default:
		return invalidOption(option, "text, csv, tsv, json, binary, arrow or parquet")
	}
	return nil
}

func (o *options) setHeader(option sqlparse.Option) *sqlerr.Error {
	if o.matchHeader = strings.EqualFold(option.Value, "match"); o.matchHeader {
		option.Value = "true"
	}
	return boolean(func(o *options) *bool { return &o.header })(o, option)
}

func (o *options) setEncoding(option sqlparse.Option) *sqlerr.Error {
	o.encoding = strings.NewReplacer("-", "", "_", "", "windows", "win", "cp", "win").Replace(strings.ToLower(option.Value))
	if _, known := encodings[o.encoding]; !known {
		return sqlerr.WithHint(sqlerr.Unsupported("encoding %q", option.Value), "use one of %s", encodingNames())
	}
	return nil
}

func (o *options) setDateOrder(option sqlparse.Option) *sqlerr.Error {
	if o.given.order = map[string]readings{"mdy": monthFirst, "dmy": dayFirst}[strings.ToLower(option.Value)]; o.given.order == 0 {
		return invalidOption(option, "'MDY' or 'DMY'")
	}
	o.given.shortYears = true
	return nil
}

func (o *options) setDecimalSeparator(option sqlparse.Option) *sqlerr.Error {
	if option.Value != "." && option.Value != "," {
		return invalidOption(option, "'.' or ','")
	}
	o.given.mark = option.Value[0]
	return nil
}

func (o *options) setCompression(option sqlparse.Option) *sqlerr.Error {
	known := []string{"none", "gzip"}
	if o.format == parquetFormat {
		known = append(known, "snappy", "zstd")
	}
	if o.compression = strings.ToLower(option.Value); !slices.Contains(known, o.compression) {
		return invalidOption(option, "one of "+strings.Join(known, ", "))
	}
	return nil
}

func (o *options) setRejects(option sqlparse.Option) *sqlerr.Error {
	// An option without a value is "true".
	if o.rejectsPath = option.Value; option.Value == "" || option.Value == "true" {
		return invalidOption(option, "the path of a file to write")
	}
	return nil
}

func integer(least int, target func(*options) *int) func(*options, sqlparse.Option) *sqlerr.Error {
	return func(o *options, option sqlparse.Option) *sqlerr.Error {
		value, err := strconv.ParseInt(option.Value, 10, 32)
		if err != nil || int(value) < least {
			return invalidOption(option, "an integer of at least "+strconv.Itoa(least))
		}
		*target(o) = int(value)
		return nil
	}
}

func text(target func(*options) *string) func(*options, sqlparse.Option) *sqlerr.Error {
	return func(o *options, option sqlparse.Option) *sqlerr.Error {
		*target(o) = option.Value
		return nil
	}
}

func boolean(target func(*options) *bool) func(*options, sqlparse.Option) *sqlerr.Error {
	return func(o *options, option sqlparse.Option) *sqlerr.Error {
		value, ok := option.Bool()
		if !ok {
			return sqlerr.New(sqlerr.SyntaxError, "option %s requires a Boolean value", strings.ToUpper(option.Name))
		}
		*target(o) = value
		return nil
	}
}

func character(target func(*options) *byte) func(*options, sqlparse.Option) *sqlerr.Error {
	return func(o *options, option sqlparse.Option) *sqlerr.Error {
		if option.Value == `\t` {
			option.Value = "\t"
		}
		if len(option.Value) != 1 {
			return sqlerr.New(sqlerr.FeatureNotSupported, "option %s must be a single one-byte character", strings.ToUpper(option.Name))
		}
		if *target(o) = option.Value[0]; option.Value == "\n" || option.Value == "\r" {
			return invalidOption(option, "neither newline nor carriage return")
		}
		return nil
	}
}

func columnList(target func(*options) **sqlparse.Option) func(*options, sqlparse.Option) *sqlerr.Error {
	return func(o *options, option sqlparse.Option) *sqlerr.Error {
		if *target(o) = &option; option.List == nil && option.Value != "*" {
			return invalidOption(option, "a list of column names")
		}
		return nil
	}
}

// markColumns says which of the names an option lists. The option may be nil.
func markColumns(option *sqlparse.Option, names []string) ([]bool, error) {
	marks := slices.Repeat([]bool{option != nil && option.List == nil}, len(names))
	if option == nil {
		return marks, nil
	}
	for _, name := range option.List {
		i := slices.Index(names, name)
		if i < 0 {
			err := sqlerr.New(sqlerr.InvalidColumnReference, "%s column %q is not one that COPY uses", strings.ToUpper(option.Name), name)
			return nil, sqlerr.At(sqlerr.Suggest(err, name, names), option.Pos())
		}
		marks[i] = true
	}
	return marks, nil
}

func (o *options) checkTogether(purpose use) *sqlerr.Error {
	switch {
	case o.rejectLimit > 0 && o.rejectsPath == "":
		return sqlerr.New(sqlerr.InvalidParameterValue, "option REJECT_LIMIT needs REJECTS")
	case o.headerRows > 1 && !o.header:
		return sqlerr.New(sqlerr.InvalidParameterValue, "option HEADER_ROWS needs HEADER")
	case o.comment != 0 && (o.comment == o.delimiter || o.comment == o.quote):
		return sqlerr.New(sqlerr.InvalidParameterValue, "COMMENT must differ from DELIMITER and QUOTE")
	case o.matchHeader && purpose != copyFrom:
		return sqlerr.New(sqlerr.FeatureNotSupported, "HEADER match is not available in %s", useNames[purpose])
	case strings.ContainsAny(o.null, "\r\n"):
		return sqlerr.New(sqlerr.InvalidParameterValue, "option NULL cannot hold newline or carriage return")
	case strings.IndexByte(o.null, o.delimiter) >= 0:
		return sqlerr.New(sqlerr.FeatureNotSupported, "DELIMITER must not appear in NULL")
	case o.csv && o.delimiter == o.quote:
		return sqlerr.New(sqlerr.InvalidParameterValue, "DELIMITER and QUOTE must be different")
	case o.csv && strings.IndexByte(o.null, o.quote) >= 0:
		return sqlerr.New(sqlerr.FeatureNotSupported, "QUOTE must not appear in NULL")
	case !o.csv && strings.IndexByte(`\.abcdefghijklmnopqrstuvwxyz0123456789`, o.delimiter) >= 0:
		return sqlerr.New(sqlerr.InvalidParameterValue, "DELIMITER cannot be %q with FORMAT text", o.delimiter)
	}
	return nil
}
