package gen

// In a template, <i> stands for an expression of kind i, and <I> for a constant
// of that kind. <x> and <X> use the kind that the template was chosen for.
//
// No template may fail, overflow on small operands, or yield a negative zero.

var anyKindTemplates = []string{
	"CASE WHEN <b> THEN <x> ELSE <x> END",
	"CASE WHEN <b> THEN <x> WHEN <b> THEN <x> END",
	"CASE <i> WHEN 1 THEN <x> WHEN 2 THEN <X> ELSE <x> END",
	"coalesce(<x>, <x>)", "coalesce(<x>, <X>)", "nullif(<x>, <x>)", "greatest(<x>, <x>)", "least(<x>, <x>)",
}

var comparisonTemplates = []string{
	"<x> = <x>", "<x> = <X>", "<x> <> <x>", "<x> <> <X>", "<x> < <x>", "<x> <= <X>", "<x> > <X>", "<x> >= <x>",
	"<X> < <x>", "<x> >= <X>", "<x> IS NULL", "<x> IS NOT NULL", "<x> IS NOT NULL",
	"<x> IS DISTINCT FROM <x>", "<x> IS NOT DISTINCT FROM <x>", "<x> BETWEEN <X> AND <x>", "<x> NOT BETWEEN <X> AND <X>",
	"<x> IN (<X>, <X>, <X>)", "<x> NOT IN (<X>, <x>)",
}

var coreTemplates = map[kind][]string{
	integer: {
		"<i> + <i>", "<i> - <i>", "<i> + 1", "- <i>", "<i> * 2", "(<i> % 7) * (<i> % 5)", "<i> / 2", "<i> % 2", "<i> % 3",
		"<i> / nullif(<i>, 0)", "abs(<i>)", "mod(<i>, 4)", "<i>::bigint", "(<n> % 100)::int", "<b>::int", "(<w> % 5)",
		"length(<s>)", "position('b' IN <s>)", "octet_length(<y>)", "(<d> - <d>) % 10", "extract(month FROM <d>)::int",
	},
	numeric: {
		"<n> + <n>", "<n> - <i>", "<n> * 1.5", "round(<n> % 10 * (<n> % 10), 3)", "- <n>", "abs(<n>)", "<i>::numeric",
		"round(<n>::numeric / 3, 2)", "round(<i> / nullif(<n>::numeric, 0), 2)", "round(<n>, 1)", "trunc(<n>, 1)",
		"floor(<n>::numeric)", "ceil(<n>::numeric)", "sign(<n>::numeric)", "<n>::numeric(20,1)", "coalesce(<n>, <i>)",
		"extract(day FROM <m>)", "extract(hour FROM <z>)", "extract(dow FROM <d>)", "extract(minute FROM <p>)",
	},
	float: {"<f> + <f>", "<f> - <f>", "<f> * 2", "<f> / 2", "<f> + <i>", "abs(<f>)", "floor(<f>)", "<i>::float8", "<f>::float8"},
	text: {
		"left(<s> || <s>, 40)", "<s> || <i>", "upper(<s>)", "lower(<s>)", "initcap(<s> || ' ñ')", "substring(<s> FROM 1 FOR 1)", "substr(<s>, 2)",
		"trim(<s>)", "replace(<s>, 'a', 'b')", "concat(<s>, <i>)", "right(<s>, 2)", "split_part(<s>, ' ', 1)", "lpad(<s>, 3, '*')",
		"<i>::text", "<d>::text", "<b>::text", "<s>::varchar(2)", "to_char(<m>, 'YYYY-MM')", "to_char(<z>, 'DD HH24:MI')",
		"(<i>::numeric / 7)::text", "(round(<n>, 1) * round(<n>, 2) - 1)::text", "md5((round(<h>, 40) / 3)::text)", "to_char(<n> + 0.0, 'FM990.0MI')",
	},
	boolean: {
		"<b> AND <b>", "<b> OR <b>", "<b> OR <b>", "NOT <b>", "<b> IS TRUE", "<b> IS NOT FALSE",
		"<s> LIKE 'a%'", "<s> NOT LIKE '%b'", "<s> ILIKE '_'", "<s> ILIKE 'É%'",
		"<i> < <n>", "<i> = <n>", "<f> >= <i>", "<w> > <i>", "<h> >= <w>", "<d> <= <m>", "<m> < <z>",
	},
	date:        {"<d> + (<i> % 40)::int", "<d> - 1", "<m>::date", "<z>::date"},
	timestamp:   {"<m> + <p>", "<m> - interval '1 month'", "<d> + <p>", "<d>::timestamp", "date_trunc('day', <m>)", "date_trunc('month', <m>)"},
	timestamptz: {"<z> - <p>", "<z> + interval '1 day'", "<m>::timestamptz", "date_trunc('hour', <z>)", "date_trunc('week', <z>)"},
	interval:    {"<p> + <p>", "- <p>", "<p> * 2", "(<i> % 9) * interval '30 minutes'"},
	bytea:       {"<y> || <Y>"},
	wide:        {"<w> / 2", "<i>::bigint"},
	huge: {
		"<h> + <h>", "<h> - <n>", "- <h>", "<w>::numeric * <w> * 10", "round(<h> % 1e50 * (<h> % 1e20), 60)", "<h> % 1e37",
		"round(<h>, 50) / 7", "sqrt(abs(round(<h>, 45)))", "round(<h>, -30)", "<h>::numeric(200,20)", "<h>::text::numeric",
	},
	opaque: {"<n>::numeric / 7", "<m> - <m>", "<f> / 3", "<w>::numeric * 10", "sqrt(abs(<f>))", "extract(epoch FROM <z>)", "<n>::float8"},
}

var fullTemplates = map[kind][]string{
	integer: {"cardinality(<a>)", "(<a>)[1]", "try_cast(concat(<s>, <i> % 9) AS int)", "try_cast(<w> + 0 AS smallint) % 100"},
	numeric: {"try_cast(<n> + 0 AS numeric(2,1))", "extract(second FROM <t>)"},
	date:    {"try_cast(concat('2024-02-', abs(<i> % 9) + 25) AS date)"},
	text: {
		"<j> ->> 'a'", "jsonb_typeof(<j>)", "<j> #>> '{a,b}'", "<u>::text", "<e>::text", "<t>::text", "array_to_string(<a>, '-')",
		"regexp_replace(<s>, '[ab]+', 'x')", "substring(<s> FROM '[ab]+')", `regexp_replace(<s>, '\m(\w+?)(\w*)\M', '\2\1', 'g')`,
		`substring(<s> SIMILAR '%!"[[:upper:]]+!"%' ESCAPE '!')`, "lower(<s> || 'İΣ')",
	},
	boolean:     {"<j> @> <J>", "<i> = ANY (<a>::int[])", "<s> ~ '^a.*b'", "<s> ~* '^[à-ü](?!b)'", "(<i>, <s>) < (<i>, <s>)", "(<i>, <i>) = (<i>, <I>)"},
	timestamp:   {"<d> + <t>", "<z> AT TIME ZONE 'America/New_York'", "date_bin('6 hours', <m>, timestamp '1960-01-01')"},
	timestamptz: {"<m> AT TIME ZONE 'Asia/Kolkata'", "<m> AT TIME ZONE 'MSK'", "<m> AT TIME ZONE 'America/New_York'"},
	timeOfDay:   {"<t> + <p>", "<t> - <p>", "<m>::time", "<z>::time", "<p>::time", "<t>::time(0)", "make_time(abs(<i> % 24)::int, 30, 0)"},
	interval:    {"<t> - <t>", "<t>::interval"},
	jsonb:       {"<j> -> 'a'", "jsonb_build_object('a', <i>)", "to_jsonb(<s>)", "jsonb_build_array(<i>, <s>)"},
	enum:        {"<e>::text::mood", "enum_last(<e>)", "(ARRAY[<e>, <e>])[2]"},
	array:       {"ARRAY[(<i> % 9)::int, 1]", "array_append(<a>, 2)"},
}

// clockTemplates read the time, mostly as the edge of a sliding window.
var clockTemplates = map[kind][]string{
	boolean: {
		"<z> > now() - interval '1 day'", "<z> <= now()", "<m> BETWEEN now() - interval '40 days' AND now()",
		"<d> >= current_date - 2", "<d> = current_date", "<z> + <p> < now()", "<i> <= current_date - date '2023-12-30'",
	},
	integer:     {"(current_date - <d>) % 10"},
	date:        {"least(<d>, current_date)"},
	timestamptz: {"greatest(<z>, now())"},
}

// An aggregateForm is a call and the kind of its result. In the call, ? stands
// for DISTINCT or nothing. FILTER or OVER goes between the call and its suffix.
type aggregateForm struct {
	result               kind
	prefix, call, suffix string
}

var coreAggregates = []aggregateForm{
	{result: integer, call: "count(*)"},
	{result: integer, call: "count(*)"},
	{result: integer, call: "count(?<x>)"},
	{result: integer, call: "count(?<x>)"},
	{result: integer, call: "sum(?<i>)", suffix: "::bigint"},
	{result: numeric, call: "sum(?<i>)"},
	{result: numeric, call: "sum(?<n>)"},
	{result: numeric, prefix: "round(", call: "avg(?<i>)", suffix: ", 3)"},
	{result: numeric, prefix: "round(", call: "avg(?<n>)", suffix: ", 3)"},
	{result: float, call: "sum(?<f>)"},
	{result: interval, call: "sum(?<p>)"},
	{result: opaque, call: "avg(?<i>)"},
	{result: opaque, call: "avg(?<n>)"},
	{result: opaque, call: "avg(?<f>)"},
	{result: opaque, call: "sum(?<w>)"},
	{result: huge, call: "sum(?<h>)"},
	{result: huge, call: "avg(?round(<h>, 45))"},
	// Text shows the scale, which rounding first has made independent of how equal values were spelled.
	{result: text, call: "sum(round(<n>, (<i> % 4)::int))", suffix: "::text"},
	{result: text, call: "avg(?<i>)", suffix: "::text"},
}

var fullAggregates = []aggregateForm{
	{result: boolean, call: "bool_and(<b>)"},
	{result: boolean, call: "bool_or(<b>)"},
	{result: text, call: "variance(?<i> * 100)", suffix: "::text"},
	{result: text, call: "stddev(<i> * 100)", suffix: "::text"},
	{result: text, call: "stddev_pop(round(<n>, (<i> % 3)::int))", suffix: "::text"},
	{result: huge, call: "stddev_pop(round(<h>, 45))"},
	{result: numeric, prefix: "round(", call: "var_samp(?<i> % 50)", suffix: ", 3)"},
	{result: numeric, prefix: "round(", call: "var_pop(<n> % 50)", suffix: ", 3)"},
	{result: numeric, prefix: "round(", call: "stddev_samp(<n> % 50)", suffix: ", 3)"},
	{result: numeric, prefix: "round(", call: "stddev_pop(<i> % 50)", suffix: ", 3)"},
}
