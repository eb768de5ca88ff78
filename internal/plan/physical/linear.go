package physical

// These keep no state, and their bound nodes say all there is to know.
type (
	Values    struct{}
	Clock     struct{}
	Filter    struct{}
	Project   struct{}
	Unnest    struct{}
	UnionAll  struct{}
	Replicate struct{}
)

func (Values) describe(p *printer, n *Node)    { p.line(n, "values") }
func (Clock) describe(p *printer, n *Node)     { p.line(n, "clock") }
func (Filter) describe(p *printer, n *Node)    { p.line(n, "filter") }
func (Project) describe(p *printer, n *Node)   { p.line(n, "project") }
func (Unnest) describe(p *printer, n *Node)    { p.line(n, "unnest") }
func (UnionAll) describe(p *printer, n *Node)  { p.line(n, "union all") }
func (Replicate) describe(p *printer, n *Node) { p.line(n, "replicate") }
