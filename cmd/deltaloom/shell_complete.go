package main

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/deltaloom/deltaloom/engine"
	"github.com/deltaloom/deltaloom/sqlparse"
)

var keywords = strings.Fields(`ALTER ANALYZE AND AUDIT BEGIN BETWEEN BY CASCADE CASE CHECK CHECKPOINT COLUMN COMMIT CONFLICT COPY CREATE
	CROSS DEFAULT DELETE DELIMITER DESC DISTINCT DROP DYNAMIC ELSE END EXCEPT EXISTS EXPLAIN FILTER FORMAT FROM FULL GROUP HAVING HEADER
	INDEX INNER INSERT INTERSECT INTERVAL INTO JOIN LATERAL LEFT LIKE LIMIT MATERIALIZED MERGE NOT NULL OFFSET ORDER OVER OVERWRITE
	PARTITION PRIMARY QUALIFY RECURSIVE REFRESH RENAME REPLACE RESET RETURNING RIGHT ROLLBACK SAVEPOINT SCHEMA SELECT SET SHOW STDIN
	STDOUT TABLE THEN TRUNCATE UNION UNIQUE UPDATE USING VALUES VERIFY VIEW WHEN WHERE WINDOW WITH`)

var (
	wordAtEnd = regexp.MustCompile(`\\?[\pL\d_.]*$`)
	// pathAtEnd matches the start of a file's name where one is expected.
	pathAtEnd = regexp.MustCompile(`(?i)(?:(?:\bfrom\s+|\bto\s+|\bread_\w+\()'|^\\i\s+)([^']*)$`)
	// wantsRelation matches text that only the name of a relation can follow.
	wantsRelation = regexp.MustCompile(`(?i)(?:\b(?:from|join|into|update|table|view|copy|truncate)|^\\d\w?)\s+$`)
)

// lastWord returns the part of the text that completion replaces.
func lastWord(text string) string {
	if parts := pathAtEnd.FindStringSubmatch(text); parts != nil {
		return parts[1]
	}
	return wordAtEnd.FindString(text)
}

// relationsIn returns each relation's columns, under its name as SQL spells it.
// It asks the database, so as to leave the session's transaction alone.
func (r *runner) relationsIn(ctx context.Context, db *engine.DB) map[string][]string {
	rows, _ := r.systemRows(ctx, db, "columns", "table_schema", "table_name", "column_name") // Keywords still complete.
	relations := map[string][]string{}
	for _, row := range rows {
		name := strings.TrimPrefix(sqlparse.QuoteIdent(row[0])+"."+sqlparse.QuoteIdent(row[1]), "public.")
		relations[name] = append(relations[name], sqlparse.QuoteIdent(row[2]))
	}
	return relations
}

// complete returns what the last word of a line can become. earlier is the statement's lines before it.
func complete(line, earlier string, relations map[string][]string) []string {
	word := lastWord(line)
	var candidates []string
	switch {
	case pathAtEnd.MatchString(line):
		return completePath(word)
	case strings.HasPrefix(word, `\`):
		candidates = slices.Clone(shellCommands)
	case wantsRelation.MatchString(earlier + strings.TrimSuffix(line, word)):
		candidates = strings.Fields("read_csv( read_json( read_parquet( system.dynamic_tables system.refresh_history")
		if word == "" {
			candidates = nil
		}
		for name := range relations {
			candidates = append(candidates, name)
		}
	default:
		candidates = namesAndKeywords(word, earlier+line, relations)
	}
	candidates = slices.DeleteFunc(candidates, func(c string) bool {
		return !strings.HasPrefix(strings.ToLower(strings.TrimPrefix(c, `"`)), strings.ToLower(word))
	})
	slices.Sort(candidates)
	return slices.Compact(candidates)
}

// namesAndKeywords offers the columns of the relations that a statement names, or of all if it names none.
func namesAndKeywords(word, statement string, relations map[string][]string) (candidates []string) {
	qualifier := word[:strings.LastIndexByte(word, '.')+1]
	var named, others []string
	for name, columns := range relations {
		for _, column := range columns {
			if others = append(others, qualifier+column); strings.Contains(strings.ToLower(statement), strings.ToLower(name)) {
				named = append(named, qualifier+column)
			}
		}
	}
	if candidates = named; named == nil {
		candidates = others
	}
	for _, keyword := range keywords {
		if word == strings.ToLower(word) {
			keyword = strings.ToLower(keyword)
		}
		candidates = append(candidates, keyword)
	}
	return candidates
}

func completePath(start string) (paths []string) {
	dir, prefix := filepath.Split(start)
	entries, _ := os.ReadDir(filepath.Clean(dir)) // What cannot be listed is not offered.
	for _, entry := range entries {
		if name := entry.Name(); strings.HasPrefix(name, prefix) && (prefix != "" || name[0] != '.') {
			if entry.IsDir() {
				name += "/"
			}
			paths = append(paths, dir+name)
		}
	}
	return paths
}
