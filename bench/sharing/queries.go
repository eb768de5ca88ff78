package main

import "fmt"

// mix gives the query of each dynamic table. Its first column is the text key k.
type mix struct {
	name  string
	query func(table int) string
}

var mixes = []mix{
	{"The same query", revenue},
	{"Other groups and filters of the dimensions", report},
	{"Other filters of the facts", band},
}

const joined = " FROM lineitems JOIN products USING (product) JOIN categories USING (category) "

func revenue(int) string {
	return "SELECT category_name AS k, count(*) AS n, sum(amount) AS total" + joined + "GROUP BY 1"
}

// report differs from table to table in all but the column of the facts that it adds up.
func report(table int) string {
	key := []string{"category_name", "brand", "department", "colour"}[table%4]
	totals := []string{"count(*) AS n, sum(amount) AS total", "sum(amount) AS total", "avg(amount) AS mean"}[table%3]
	return fmt.Sprintf("SELECT %s AS k, %s%sWHERE supplier <> %d GROUP BY 1", key, totals, joined, table)
}

// band has no part in common with another table's.
func band(table int) string {
	return fmt.Sprintf("SELECT category_name AS k, count(*) AS n, sum(amount) AS total%sWHERE amount >= %d GROUP BY 1", joined, 100*table)
}
