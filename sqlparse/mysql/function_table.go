package mysql

var synonyms = map[string]string{
	"adddate": "date_add", "subdate": "date_sub", "character_length": "char_length", "octet_length": "length",
	"curdate": "current_date", "current_timestamp": "now", "localtime": "now", "localtimestamp": "now",
	"sysdate": "now", "dayofmonth": "day", "lcase": "lower", "ucase": "upper", "mid": "substring",
	"substr": "substring", "pow": "power", "ceiling": "ceil", "ifnull": "coalesce",
	"json_object": "jsonb_build_object", "json_array": "jsonb_build_array",
}

// templates lower a function by its number of arguments. A name with no
// template is refused, as PostgreSQL has a function of that name and another meaning.
var templates = map[string]map[int]string{
	"isnull": {1: "(#0 IS NULL)::int4"},
	"if":     {},

	// Numbers. Outside its domain a function gives NULL.
	"mod":      {2: "(#0 % nullif(#1, 0))"},
	"rand":     {0: "random()"},
	"round":    {1: "round(#0 * 1.0)", 2: "round(#0::numeric, #1::int4)"},
	"ceil":     {1: "ceil(#0 * 1.0)"},
	"floor":    {1: "floor(#0 * 1.0)"},
	"truncate": {2: "trunc(#0::numeric, #1::int4)"},
	"sqrt":     {1: "(CASE WHEN #0 >= 0 THEN sqrt(#0::float8) END)"},
	"power":    {2: "power(#0::float8, #1::float8)"},
	"exp":      {1: "exp(#0::float8)"},
	"ln":       {1: "(CASE WHEN #0 > 0 THEN ln(#0::float8) END)"},
	"log2":     {1: "(CASE WHEN #0 > 0 THEN ln(#0::float8) / ln(2::float8) END)"},
	"log10":    {1: "(CASE WHEN #0 > 0 THEN log(#0::float8) END)"},
	"log": {
		1: "(CASE WHEN #0 > 0 THEN ln(#0::float8) END)",
		2: "(CASE WHEN #0 > 0 AND #0 <> 1 AND #1 > 0 THEN ln(#1::float8) / ln(#0::float8) END)",
	},

	// Strings.
	"length":      {1: "octet_length(#0)"},
	"char_length": {1: "char_length(#0::text)"},
	"lower":       {1: "lower(#0::text)"},
	"upper":       {1: "upper(#0::text)"},
	"left":        {2: "left(#0::text, (CASE WHEN #1 < 0 THEN 0 ELSE #1 END)::int4)"},
	"right":       {2: "right(#0::text, (CASE WHEN #1 < 0 THEN 0 ELSE #1 END)::int4)"},
	"lpad":        {3: "(CASE WHEN #1 >= 0 THEN lpad(#0::text, #1::int4, #2::text) END)"},
	"rpad":        {3: "(CASE WHEN #1 >= 0 THEN rpad(#0::text, #1::int4, #2::text) END)"},
	"repeat":      {2: "repeat(#0::text, #1::int4)"},
	"space":       {1: "repeat(' ', #0::int4)"},
	"replace":     {3: "replace(#0::text, #1::text, #2::text)"},
	"instr":       {2: "strpos(#0::text, #1::text)"},
	"locate":      {2: "strpos(#1::text, #0::text)"},
	"strcmp":      {2: "((#0::text > #1::text)::int4 - (#0::text < #1::text)::int4)"},
	"find_in_set": {2: "(CASE WHEN #0 IS NOT NULL AND #1 IS NOT NULL" +
		" THEN coalesce(array_position(string_to_array(#1::text, ','), #0::text), 0) END)"},
	"substring": {2: substringFrom, 3: "left(" + substringFrom + ", (CASE WHEN #2 < 0 THEN 0 ELSE #2 END)::int4)"},
	"substring_index": {3: "array_to_string(CASE WHEN #1 = '' THEN string_to_array(left(#0::text, 0), #1)" +
		" WHEN #2 >= 0 THEN (string_to_array(#0::text, #1))[1:#2::int4]" +
		" WHEN #2 < 0 THEN (string_to_array(#0::text, #1))[(cardinality(string_to_array(#0::text, #1)) + #2 + 1)::int4:] END, #1)"},
	"regexp_like":    {2: "(#0::text ~ #1)::int4"},
	"regexp_replace": {3: "regexp_replace(#0::text, #1, #2, 'g')"},
	"uuid":           {0: "gen_random_uuid()::text"},
	"last_insert_id": {},
	"ascii":          {},
	"concat":         {},
	"decode":         {},
	"encode":         {},
	"format":         {},
	"greatest":       {},
	"least":          {},
	"regexp_instr":   {},
	"regexp_substr":  {},
	"to_char":        {},

	// Dates and times.
	"now":            {0: "date_trunc('second', localtimestamp)", 1: "localtimestamp"},
	"utc_timestamp":  {0: "date_trunc('second', now() AT TIME ZONE 'UTC')", 1: "(now() AT TIME ZONE 'UTC')"},
	"current_date":   {0: "current_date"},
	"utc_date":       {0: "(now() AT TIME ZONE 'UTC')::date"},
	"date":           {1: "#0::timestamp::date"},
	"timestamp":      {1: "#0::timestamp"},
	"year":           {1: "extract(year FROM #0::timestamp)::int4"},
	"quarter":        {1: "extract(quarter FROM #0::timestamp)::int4"},
	"month":          {1: "extract(month FROM #0::timestamp)::int4"},
	"year_month":     {1: "to_char(#0::timestamp, 'YYYYMM')::int4"},
	"day":            {1: "extract(day FROM #0::timestamp)::int4"},
	"hour":           {1: "extract(hour FROM #0::timestamp)::int4"},
	"minute":         {1: "extract(minute FROM #0::timestamp)::int4"},
	"second":         {1: "floor(extract(second FROM #0::timestamp))::int4"},
	"microsecond":    {1: "(extract(microseconds FROM #0::timestamp)::int4 % 1000000)"},
	"dayofweek":      {1: "(extract(dow FROM #0::timestamp)::int4 + 1)"},
	"weekday":        {1: "(extract(isodow FROM #0::timestamp)::int4 - 1)"},
	"dayofyear":      {1: "extract(doy FROM #0::timestamp)::int4"},
	"weekofyear":     {1: "extract(week FROM #0::timestamp)::int4"},
	"week":           {1: "((extract(doy FROM #0::timestamp)::int4 + 6 - extract(dow FROM #0::timestamp)::int4) / 7)"},
	"dayname":        {1: "to_char(#0::timestamp, 'FMDay')"},
	"monthname":      {1: "to_char(#0::timestamp, 'FMMonth')"},
	"last_day":       {1: "(date_trunc('month', #0::timestamp) + interval '1 month -1 day')::date"},
	"datediff":       {2: "(#0::timestamp::date - #1::timestamp::date)"},
	"to_days":        {1: "(#0::timestamp::date - date '0001-01-01' + 366)"},
	"from_unixtime":  {1: "to_timestamp(#0::float8)::timestamp"},
	"unix_timestamp": {0: "floor(extract(epoch FROM now()))::int8", 1: "floor(extract(epoch FROM #0::timestamptz))::int8"},
	"current_time":   {},
	"date_add":       {},
	"date_format":    {},
	"date_sub":       {},
}

// substringFrom counts a negative position from the end, and gives nothing for 0.
const substringFrom = "(CASE WHEN #1 > 0 THEN substr(#0::text, #1::int4)" +
	" WHEN #1 = 0 OR -#1 > char_length(#0::text) THEN left(#0::text, 0) ELSE right(#0::text, -#1::int4) END)"
