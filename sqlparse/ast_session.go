package sqlparse

// Prepare is PREPARE of a *Query, *Insert, *Update, *Delete or *Merge.
type Prepare struct {
	Place
	Name      string
	Types     []TypeName
	Statement Statement
}

// Execute is EXECUTE.
type Execute struct {
	Place
	Name string
	Args []Expr
}

// Deallocate is DEALLOCATE, with no Name for ALL.
type Deallocate struct {
	Place
	Name string
}

// Declare is DECLARE ... CURSOR.
type Declare struct {
	Place
	Name  string
	Hold  bool // WITH HOLD
	Query *Query
}

// Fetch is FETCH or MOVE, forward by Count rows, which is the largest int64 for ALL.
type Fetch struct {
	Place
	Name  string
	Count int64
	Move  bool
}

// Close is CLOSE, with no Name for ALL.
type Close struct {
	Place
	Name string
}

func (*Prepare) statement()    {}
func (*Execute) statement()    {}
func (*Deallocate) statement() {}
func (*Declare) statement()    {}
func (*Fetch) statement()      {}
func (*Close) statement()      {}
