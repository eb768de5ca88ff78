package sqlparse

import "github.com/deltaloom/deltaloom/internal/sqlerr"

func (p *parser) partitionBy() *PartitionBy {
	node := &PartitionBy{Place: p.tok.place}
	if !p.accept("partition", "by") {
		return nil
	}
	p.refuse("PARTITION BY", "hash")
	node.List = p.expectAny("range", "list") == "list"
	for _, element := range parenthesized(p, p.indexElement) {
		if element.Expr != nil {
			fail(element.Column.Place, sqlerr.Unsupported("partitioning by an expression"))
		}
		node.Columns = append(node.Columns, element.Column)
	}
	return node
}

func (p *parser) createPartition(node *CreateTable) *CreateTable {
	node.PartitionOf = &Partition{Table: p.objectName()}
	if p.at("(") {
		p.unsupported("a partition with constraints or defaults of its own")
	}
	p.partitionBounds(node.PartitionOf)
	p.refuse("a partition with", "partition by")
	node.Options = p.storageClauses()
	return node
}

func (p *parser) partitionBounds(partition *Partition) {
	if p.accept("default") {
		return
	}
	p.expect("for", "values")
	if p.at("with") {
		p.unsupported("a hash partition")
	}
	if p.expectAny("in", "from") == "in" {
		partition.In = parenthesized(p, p.expr)
		return
	}
	partition.From = parenthesized(p, p.expr)
	p.expect("to")
	partition.To = parenthesized(p, p.expr)
}
