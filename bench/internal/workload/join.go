package workload

import "fmt"

const (
	productShift = 7919
	itemRange    = "lineitem_id BETWEEN $1 AND $2"
	productRange = "product_id BETWEEN $1 AND $2"
)

// store is the three tables of the join workloads, by their sizes.
type store struct{ lineitems, products, categories int64 }

// productIDs is one in a hundred more than there are products, so that some lineitems match none.
func (s store) productIDs() int64 { return s.products + s.products/100 }

func (s store) product() formula  { return uniform(s.productIDs(), 3) }
func (s store) category() formula { return uniform(s.categories, 4) }

// workload returns what the join workloads share. The lineitems have one column of the caller's choice.
func (s store) workload(name, title string, extra Column, cases []Case) *Workload {
	return &Workload{
		Name: name, Title: title, Cases: cases, Views: 1,
		Tables: []Table{
			{Name: "lineitems", Rows: s.lineitems, Keyed: true, Columns: []Column{
				{Name: "lineitem_id", formula: identity}, extra, {Name: "product_id", formula: s.product()},
			}},
			{Name: "products", Rows: s.products, Keyed: true, Columns: []Column{
				{Name: "product_id", formula: identity},
				{Name: "product_name", Prefix: "product_", formula: identity},
				{Name: "category_id", formula: s.category()},
			}},
			{Name: "categories", Rows: s.categories, Keyed: true, Columns: []Column{
				{Name: "category_id", formula: identity},
				{Name: "category_name", Prefix: "category_", formula: identity},
			}},
		},
		Statements: map[Kind]string{
			Update:       fmt.Sprintf("UPDATE lineitems SET product_id = (product_id + %d) %% %d WHERE %s", productShift, s.productIDs(), itemRange),
			Delete:       "DELETE FROM lineitems WHERE " + itemRange,
			Recategorize: fmt.Sprintf("UPDATE products SET category_id = (category_id + 1) %% %d WHERE %s", s.categories, productRange),
		},
	}
}

// joined passes on each lineitem with its product and category, or null for both if it has none.
func (s store) joined(facts Table, steps []Step, emit func(id, product, category int64)) {
	product, category := s.product().value, s.category().value
	moves := make([]int64, s.products)
	for _, step := range steps {
		for id := step.First; step.Kind == Recategorize && id <= min(step.Last, s.products-1); id++ {
			moves[id]++
		}
	}
	liveFacts(facts, steps, func(id, updates int64) {
		if p := (product(id) + updates*productShift) % s.productIDs(); p < s.products {
			emit(id, p, (category(p)+moves[p])%s.categories)
		} else {
			emit(id, null, null)
		}
	})
}

// join lists each lineitem with its product and category.
func join(name, title string, s store, cases ...Case) *Workload {
	order := Column{Name: "order_id", formula: uniform(max(1, s.lineitems/10), 5)}
	w := s.workload(name, title, order, cases)
	w.Query = `SELECT l.lineitem_id, l.order_id, p.product_id, p.product_name, c.category_id, c.category_name
		FROM lineitems l
		LEFT JOIN products p ON l.product_id = p.product_id
		LEFT JOIN categories c ON p.category_id = c.category_id`
	w.Output = []Column{
		{Name: "lineitem_id", Distinct: s.lineitems}, {Name: "order_id"},
		{Name: "product_id"}, {Name: "product_name", Prefix: "product_"},
		{Name: "category_id"}, {Name: "category_name", Prefix: "category_"},
	}
	insert, remove := "INSERT INTO result "+w.Query+" WHERE l.", "DELETE FROM result WHERE "
	w.DuckDB = HandWritten{Query: w.Query, After: map[Kind][]string{
		Append:       {insert + itemRange},
		Update:       {remove + itemRange, insert + itemRange},
		Delete:       {remove + itemRange},
		Recategorize: {remove + productRange, insert + productRange},
	}}
	w.SQLite = []string{
		`CREATE TABLE result (lineitem_id integer PRIMARY KEY, order_id integer,
			product_id integer, product_name text, category_id integer, category_name text)`,
		"INSERT INTO result " + w.Query,
		"CREATE TRIGGER maintain AFTER INSERT ON lineitems BEGIN " + insert + "lineitem_id = new.lineitem_id; END",
	}
	w.answer = func(steps []Step, emit func(...int64)) {
		s.joined(w.Facts(), steps, func(id, product, category int64) {
			emit(id, order.value(id), product, product, category, category)
		})
	}
	return w
}

// revenue sums the lineitems' amounts by category.
func revenue(name, title string, s store, views int, cases ...Case) *Workload {
	const query = `SELECT c.category_name, count(*) AS n, %s AS revenue
		FROM lineitems l
		JOIN products p ON l.product_id = p.product_id
		JOIN categories c ON p.category_id = c.category_id
		%s GROUP BY c.category_name`
	amount := Column{Name: "amount", formula: uniform(10_000, 6)}
	w := s.workload(name, title, amount, cases)
	w.Views, w.Query = views, fmt.Sprintf(query, "sum(l.amount)", "")
	w.Output = []Column{{Name: "category_name", Prefix: "category_", Distinct: s.categories}, {Name: "n"}, {Name: "revenue"}}

	const narrowSum = "sum(l.amount)::bigint"
	merge := func(filter, actions string) []string {
		change := fmt.Sprintf(query, narrowSum, "WHERE l."+filter)
		return []string{"MERGE INTO result r USING (" + change + ") d ON r.category_name = d.category_name " + actions}
	}
	const (
		add = `WHEN MATCHED THEN UPDATE SET n = r.n + d.n, revenue = r.revenue + d.revenue
			WHEN NOT MATCHED THEN INSERT VALUES (d.category_name, d.n, d.revenue)`
		retract = `WHEN MATCHED AND r.n = d.n THEN DELETE
			WHEN MATCHED THEN UPDATE SET n = r.n - d.n, revenue = r.revenue - d.revenue`
	)
	w.DuckDB = HandWritten{
		Query:  fmt.Sprintf(query, narrowSum, ""),
		Before: map[Kind][]string{Update: merge(itemRange, retract), Delete: merge(itemRange, retract), Recategorize: merge(productRange, retract)},
		After:  map[Kind][]string{Append: merge(itemRange, add), Update: merge(itemRange, add), Recategorize: merge(productRange, add)},
	}
	w.SQLite = []string{
		"CREATE TABLE result (category_name text PRIMARY KEY, n integer, revenue integer) WITHOUT ROWID",
		"INSERT INTO result " + w.Query,
		`CREATE TRIGGER maintain AFTER INSERT ON lineitems BEGIN
			INSERT INTO result SELECT c.category_name, 1, new.amount
			FROM products p JOIN categories c ON p.category_id = c.category_id WHERE p.product_id = new.product_id
			ON CONFLICT (category_name) DO UPDATE SET n = n + 1, revenue = revenue + new.amount;
		END`,
	}
	w.answer = func(steps []Step, emit func(...int64)) {
		counts, totals := make([]int64, s.categories), make([]int64, s.categories)
		s.joined(w.Facts(), steps, func(id, _, category int64) {
			if category != null {
				counts[category]++
				totals[category] += amount.value(id)
			}
		})
		for category, n := range counts {
			if n > 0 {
				emit(int64(category), n, totals[category])
			}
		}
	}
	return w
}
