package files

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/sqlparse"
)

// readCSV spells what read_csv gives as "columns: rows".
func readCSV(t *testing.T, content string, options ...string) (string, error) {
	t.Helper()
	columns, rows, err := readTable(t, "read_csv", write(t, content), options...)
	return spellTable(columns, rows), err
}

func TestShapesThatNeedNoOption(t *testing.T) {
	const items = "item text, n bigint: a|1 b|2"
	for content, want := range map[string]string{
		// Quotes.
		"item,n\n24\" tv,1\n27\" tv,2\n":          `item text, n bigint: 24" tv|1 27" tv|2`,
		"item;n\n2\" x 4\";1\n\"a;\nb\";2\n":      "item text, n bigint: 2\" x 4\"|1 a;\nb|2",
		"size\",n\r5'11\",1\r":                    `size" text, n bigint: 5'11"|1`,
		"item, n\n\"a, b\", 1\nThe \"Ox\", \"2\"": `item text, n bigint: a, b|1 The "Ox"|2`,
		// Delimiters at the end.
		"item,n\na,1,\nb,2,\n":      items,
		"item,n,\na,1\nb,2\n":       items,
		"item;n\na;1;;\nb;2;;\n":    items,
		"x;y\n1,5;2,5;\n3,5;4,5;":   "x numeric, y numeric: 1.5|2.5 3.5|4.5",
		"name,city\nann,Rome,\n":    "name text, city text: ann|Rome",
		"item,n,note\na,1,,\nb,2,,": "item text, n bigint, note text: a|1|∅ b|2|∅",
		// Lines above the header.
		"# kinds: text,int\nitem,n\na,1\nb,2\n":                 items,
		"# a\n# b, c, d\n\nitem,n\na,1\nb,2\n":                  items,
		strings.Repeat("# x,y\n", 150) + "item,n\na,1\nb,2\n":   items,
		"Stock, March, all shops\n\nitem,n\na,1\nb,2\n":         items,
		"# made by hand\nn\n1\n":                                "n bigint: 1",
		"Sales, March\nitem,kind,n\na,x,1\nb,y,2\n":             "item text, kind text, n bigint: a|x|1 b|y|2",
		"Account;12\nFrom;May\nTo;June\n\na;b;n\nx;y;1\nz;w;2":  "a text, b text, n bigint: x|y|1 z|w|2",
		"Account,12,\nFrom,May,\n,,\nitem,kind,n\na,x,1\nb,y,2": "item text, kind text, n bigint: a|x|1 b|y|2",
		// Headers that resemble something else.
		"#,item\n1,a\n":                       "# bigint, item text: 1|a",
		"# x,y\n1,2\n3,4\n":                   "#_x bigint, y bigint: 1|2 3|4",
		"#name,city\nann,Rome\n":              "#name text, city text: ann|Rome",
		"order,n\n#1001,1\n#1002,2\n":         "order text, n bigint: #1001|1 #1002|2",
		",n\na,1\nb,2\n":                      "column1 text, n bigint: a|1 b|2",
		"land,2023,2024\nfr,1,2\n":            "land text, 2023 bigint, 2024 bigint: fr|1|2",
		"0,1\n5,6\n":                          "0 bigint, 1 bigint: 5|6",
		"item,2024-01-31\na,1\n":              "item text, 2024-01-31 bigint: a|1",
		"name;price, EUR\ntea;2,5\nmilk;1,25": "name text, price,_eur numeric: tea|2.5 milk|1.25",
		"ids\n1|2\n3|4\n":                     "ids text: 1|2 3|4",
		"note\na; b\nc; d\nplain\n":           "note text: a; b c; d plain",
		// Rows that resemble totals, units and notes.
		"customer,n\nShell,10\nBP,20\nTotal,55\n":                        "customer text, n bigint: Shell|10 BP|20 Total|55",
		"customer,n\nShell,10\nBP,20\nTotal,30\nEni,40\n":                "customer text, n bigint: Shell|10 BP|20 Total|30 Eni|40",
		"customer,n\nTotal,10\nBP,10\n":                                  "customer text, n bigint: Total|10 BP|10",
		"customer,id,n\nShell,1,10\nBP,2,30\nTotal,3,20\n":               "customer text, id bigint, n bigint: Shell|1|10 BP|2|30 Total|3|20",
		"id,customer,n\n1,Shell,10\n2,BP,20\n3,Total,30\n":               "id bigint, customer text, n bigint: 1|Shell|10 2|BP|20 3|Total|30",
		"customer,city,n\nShell,Bonn,10\nBP,Hull,20\nTotal,,55\n":        "customer text, city text, n bigint: Shell|Bonn|10 BP|Hull|20 Total|∅|55",
		"item,n\na,10\nb,20\n,30\n":                                      "item text, n bigint: a|10 b|20 ∅|30",
		"name,score\nann,absent\nbob,5\ncy,7\n":                          "name text, score text: ann|absent bob|5 cy|7",
		"name,x,y\nann,n/a,-\nbob,5,6\ncy,7,8\n":                         "name text, x text, y text: ann|n/a|- bob|5|6 cy|7|8",
		"shirt,size\ntee,L\npolo,38\ntop,40\n":                           "shirt text, size text: tee|L polo|38 top|40",
		"name,n\nann,1\nbob,2\nCount,3\n":                                "name text, n bigint: ann|1 bob|2 Count|3",
		"name,n\nann,1\nbob,2\nzoe,\n":                                   "name text, n bigint: ann|1 bob|2 zoe|∅",
		"c,d,n\nBP,2024-01-01,10\nEni,2024-01-02,5\nTotal,2024-01-03,15": "c text, d date, n bigint: BP|2024-01-01|10 Eni|2024-01-02|5 Total|2024-01-03|15",
		"sku,n,note\n100,1,a\n200,2,b\nABC-1,4,\nShipping,1,\n":          "sku text, n bigint, note text: 100|1|a 200|2|b ABC-1|4|∅ Shipping|1|∅",
		"land,2023,2024\nfr,..,..\nde,1,2\n":                             "land text, 2023 text, 2024 text: fr|..|.. de|1|2",
		"item,n\na,0\nb,0\nTotal,0\n":                                    "item text, n bigint: a|0 b|0 Total|0",
		// Numbers.
		"a,n\nx,\"-3,15\"\ny,\"650,00\"\n":             "a text, n numeric: x|-3.15 y|650.00",
		"a,n\nx,\"12,5\"\ny,7\n":                       "a text, n numeric: x|12.5 y|7",
		"a,n\nx,\"1.204,5\"\n":                         "a text, n numeric: x|1204.5",
		"a,n\nx,\"1,2\"\ny,\"101,102,103\"\n":          "a text, n text: x|1,2 y|101,102,103",
		"a,n\nx,\"1,234,567\"\ny,\"2,000\"\n":          "a text, n bigint: x|1234567 y|2000",
		"n\n\"$4,000.25\"\n-$5\n($1.50)\n$-2\n $ - \n": "n numeric: 4000.25 -5 -1.50 -2 0",
		"n\n\"$1,200\"\n$950\n":                        "n bigint: 1200 950",
		"a;n\nx;1.204,50 €\ny;-3,00 €\nz;2,00-\n":      "a text, n numeric: x|1204.50 y|-3.00 z|-2.00",
		"a;n\nx;+650,00\ny;-3,15\n":                    "a text, n numeric: x|650.00 y|-3.15",
		"n\n$5\n€6\n":                                  "n text: $5 €6",
		"n\n(35)\n12\n7-\n":                            "n bigint: -35 12 -7",
		"n\n(212)\n(415)\n":                            "n text: (212) (415)",
	} {
		got, err := readCSV(t, content)
		if assert.NoError(t, err, content) {
			assert.Equal(t, want, got, content)
		}
	}
}

// Each file is refused with a line and an option, and then loads with that option.
func TestARefusalNamesTheOptionThatLoadsTheFile(t *testing.T) {
	const items, dated = "item text, n bigint: a|10 b|20", "day date, n bigint: 2024-01-01|10 2024-01-02|20"
	for _, c := range []struct {
		content string
		line    int
		option  string
		want    string
	}{
		{"item,n\na,10\nb,20\nTotal,30\n", 4, "FOOTER 1", items},
		{"item,n\na,10\nb,20\n\nTOTAL:,30\nAverage,15\nSaved today\n", 5, "FOOTER 3", items},
		{"item;n\na;10\nb;20\nSumme;30\n;\n", 4, "FOOTER 1", items},
		{"item,n\na,10\nb,20\nTotal,30\n", 4, "ALL_ROWS true", items + " Total|30"},
		{"item,n\nTotal,30\na,10\nb,20\n", 2, "HEADER_ROWS 2", items},
		{"item,n\n,30,Grand total\na,10\nb,20\n", 2, "HEADER_ROWS 2", items},
		{"item,n\na,10\nb,20\nc,5\n,35\n", 5, "FOOTER 1", items + " c|5"},
		{"item,n,mean\na,10,1.5\nb,20,2.5\nTotal,30,2.2\n", 4, "FOOTER 1", "item text, n bigint, mean numeric: a|10|1.5 b|20|2.5"},
		{"item;n\na;10,01 €\nb;20,01 €\nTotal;30,01 €\n", 4, "FOOTER 1", "item text, n numeric: a|10.01 b|20.01"},
		{"day,n\n2024-01-01,10\n2024-01-02,20\nTotal,99\n", 4, "FOOTER 1", dated},
		{"day,n\n2024-01-01,10\n2024-01-02,20\nEnd of report,\n", 4, "FOOTER 1", dated},
		{"item,n\na,10\nb,20\n,\nSource: census,\n", 5, "FOOTER 1", items},
		{"item,n\na,10\nb,20\n\n\"For your records, only\"\n\nSaved at 9\n", 5, "FOOTER 2", items},
		{"item,n\n,kg\na,10\nb,20\n", 2, "HEADER_ROWS 2", items},
		{"item,n\n,-\na,10\nb,20\n", 2, "HEADER_ROWS 2", items},
		{"item,n\nname,[m/s]\na,10\nb,20\n", 2, "HEADER_ROWS 2", items},
		{"day,n\nTag,Anzahl\n2024-01-01,10\n2024-01-02,20\n", 2, "HEADER_ROWS 2", dated},
		{"Details,,Values\nitem,kind,n\na,x,1\nb,y,2\n", 2, "SKIP 1", "item text, kind text, n bigint: a|x|1 b|y|2"},
		{"Details,Values\nitem,amount\na,10\nb,20\n", 2, "SKIP 1", "item text, amount bigint: a|10 b|20"},
		{"item,n\na,10\nb,20\nAll items,30\n", 4, "FOOTER 1", items},
		{"item,n\na,10\nb,20\nTotal,=SUM(B2:B3)\n", 4, "FOOTER 1", items},
		{"item,n\na,10\nTotal,10\n", 3, "FOOTER 1", "item text, n bigint: a|10"},
		{"item,n\na,-0.1\nb,0.1\nTotal,0.0\n", 4, "FOOTER 1", "item text, n numeric: a|-0.1 b|0.1"},
		{"item,n\n----,--\na,10\nb,20\n", 2, "HEADER_ROWS 2", items},
		{"day,n\nWhen?,How many?\n{q:when},{q:many}\n2024-01-01,10\n2024-01-02,20\n", 2, "HEADER_ROWS 3", dated},
		{"Exported,2024-01-01\nitem,n\na,10\nb,20\n", 2, "SKIP 1", items},
		{"// kinds: text,int\nitem,n\na,10\nb,20\n", 2, "SKIP 1", items},
		{"Account,Main\nFrom,May\n\nitem,n\na,10\nb,20\n", 4, "SKIP 3", items},
		{"Stock, March\nitem,kind,note\na,x,p\nb,y,q\n", 2, "SKIP 1", "item text, kind text, note text: a|x|p b|y|q"},
		{"# people, by city\nname,city\nann,Rome\n", 1, "COMMENT '#'", "name text, city text: ann|Rome"},
		{"# name,city\nann,Rome\n", 1, "SKIP 0", "#_name text, city text: ann|Rome"},
		{"item,n\na,10\n# \"checked\nb,20\n", 3, "COMMENT '#'", items},
		{"day,n\n2024-01-01,10\n# so, far\n2024-01-02,20\n", 3, "COMMENT '#'", dated},
		{"item,n\na,10\nb,20\nc\nd,1\n", 4, "NULL_PADDING true", items + " c|∅ d|1"},
		{"item,n,note\na,10\nb,20\n", 2, "NULL_PADDING true", "item text, n bigint, note text: a|10|∅ b|20|∅"},
		{"item,n\na,10,\nb,20\n", 2, "NULL_PADDING true", items},
		{"a,10\nb,20\n", 1, "HEADER false", "column1 text, column2 bigint: a|10 b|20"},
		{"tags\na|b\nc|d\n", 2, "DELIMITER ','", "tags text: a|b c|d"},
		{"a,b\n\"1,200\",x\n", 2, "DECIMAL_SEPARATOR '.'", "a bigint, b text: 1200|x"},
		{"item,n\n\"a\\\"b\",1\n", 2, `ESCAPE '\'`, `item text, n bigint: a"b|1`},
		{"item,n\n\xe8aj,1\n", 2, "ENCODING 'WIN1250'", "item text, n bigint: čaj|1"},
		{"\xe8\xe1stka,n\na,1\n", 1, "ENCODING 'WIN1250'", "částka text, n bigint: a|1"},
		{"n\x00\n\x001\x00\n\x00", 1, "ENCODING 'UTF16LE'", "n bigint: 1"},
	} {
		_, err := readCSV(t, c.content)
		assert.ErrorContains(t, err, fmt.Sprintf("line %d", c.line), c.content)
		assert.ErrorContains(t, err, c.option, c.content)
		name, value, _ := strings.Cut(c.option, " ")
		got, err := readCSV(t, c.content, strings.ToLower(name)+"="+strings.Trim(value, "'"))
		if assert.NoError(t, err, c.content) {
			assert.Equal(t, c.want, got, c.content)
		}
	}
}

func TestOddRowsInTheMiddleAreSetAside(t *testing.T) {
	for content, cause := range map[string]string{
		"item,n\na,10\nb,20\nitem,n\nc,5\n":      "line 4: the row repeats the header",
		"item,n\na,10\nb,20\nSubtotal,30\nc,5\n": "line 4: the row looks like a subtotal",
		"item,n\na,10\nb,20\nx,1,2\nc,5\n":       "line 4: extra data",
	} {
		_, err := readCSV(t, content)
		assert.ErrorContains(t, err, cause)
		assert.ErrorContains(t, err, "REJECTS")
		rejects := t.TempDir() + "/bad.csv"
		got, err := readCSV(t, content, "rejects="+rejects)
		require.NoError(t, err)
		assert.Equal(t, "item text, n bigint: a|10 b|20 c|5", got)
		_, rows, err := readTable(t, "read_csv", rejects)
		require.NoError(t, err)
		require.Len(t, rows, 1)
		assert.Equal(t, strings.Split(content, "\n")[3], rows[0][4])
	}
}

func TestAWarningSaysWhyAColumnIsText(t *testing.T) {
	var warnings []string
	env := Env{Context: t.Context(), Warn: func(message string) { warnings = append(warnings, message) }}
	path := write(t, "a,b,zip,list\n1,1,007,\"1,2\"\nNA,2,100,3\n3,#DIV/0!,200,4\n")
	_, err := Describe(env, &sqlparse.FileCall{Function: "read_csv", Path: path})
	require.NoError(t, err)
	require.Len(t, warnings, 3)
	assert.Contains(t, warnings[0], `"NA" on line 3; if that marks a missing value, add the option NULL 'NA'`)
	assert.Contains(t, warnings[1], `column "b" is text because of "#DIV/0!" on line 4`)
	assert.Contains(t, warnings[2], `column "list" is text, as its commas may part a list`)
}

// Whatever the lines are, a file gives a row for each of them, says what it left out, or fails with a SQLSTATE.
func TestNoLineIsLostUnseen(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	cells := []string{"", "", "1", "20", "2.5", "a", "name", "Total", "# c", "kg", "2024-01-31", "$5", "(", `5"`, `"x;y"`, "Average"}
	path := write(t, "")
	for range 1500 {
		var content strings.Builder
		lines, width, delimiter := 0, 1+random.IntN(3), []string{",", ";"}[random.IntN(2)]
		for range random.IntN(7) {
			fields := make([]string, max(width+random.IntN(9)/8-random.IntN(9)/8, 1))
			for i := range fields {
				fields[i] = cells[random.IntN(len(cells))]
			}
			if strings.Join(fields, "") != "" {
				lines++
			}
			content.WriteString(strings.Join(fields, delimiter) + "\n")
		}
		require.NoError(t, os.WriteFile(path, []byte(content.String()), 0o600))
		rows, warned := 0, false
		env := Env{Context: t.Context(), Warn: func(message string) { warned = warned || strings.Contains(message, "above the header") }}
		table, err := Describe(env, &sqlparse.FileCall{Function: "read_csv", Path: path})
		if err == nil {
			err = table.Scan(firstColumns(len(table.Columns)), func(b *vector.Batch) error { rows += b.Len; return nil })
		}
		if err != nil {
			require.NotEmpty(t, sqlerr.CodeOf(err), content.String())
		} else {
			require.True(t, warned || rows >= lines-1, content.String())
		}
	}
}

func TestTheEndOfALongFile(t *testing.T) {
	withChunkSize(t, 2048)
	for rows := 400; rows < 820; rows += 17 {
		content := "name,value\n" + strings.Repeat("ab,7\n", rows)
		withTotal := content + fmt.Sprintf("Total,%d\n\nSaved today\n", 7*rows)
		_, err := load(t, withHeader, withTotal, vector.Int4)
		require.ErrorContains(t, err, fmt.Sprintf("line %d: the row looks like a total, not like data; add the option FOOTER 2", rows+2))
		got, err := load(t, withHeader+", FOOTER 2", withTotal, vector.Int4)
		require.NoError(t, err)
		require.Len(t, got, rows)
		got, err = load(t, withHeader, content+"Total,12\n", vector.Int4)
		require.NoError(t, err)
		require.Len(t, got, rows+1)
	}
	_, err := load(t, asCSV+", FOOTER 600", strings.Repeat("ab,7\n", 1000), vector.Int4)
	assert.ErrorContains(t, err, "FOOTER 600 skips are longer")
}

func TestChunksEndWhereRecordsDo(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 20_000 {
		s := syntax{csv: true, delimiter: ',', quote: '"', escape: `""\`[random.IntN(3)], comment: "\x00\x00#"[random.IntN(3)], lineEnd: '\n'}
		data := make([]byte, random.IntN(24))
		for i := range data {
			data[i] = "\"\"\",,\n\naa \\#"[random.IntN(12)]
		}
		end := s.cut(data)
		records := s.scan(chunk{data: data[:s.cutLines(data)]})
		want := len(records.data)
		for records.at < len(records.data) {
			if errors.Is(records.next(), errOpenQuote) {
				want = records.from
			}
		}
		require.Equal(t, want, end, "%q", data)
	}
}
