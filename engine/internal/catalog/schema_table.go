package catalog

import (
	"github.com/deltaloom/deltaloom/engine/internal/record"
	"github.com/deltaloom/deltaloom/sqlparse"
)

func foreignKeySchema(r *record.Fields, k *ForeignKey) {
	action := func(a *sqlparse.Action) record.Value {
		return record.OneOf(a, record.Text, "RESTRICT", "CASCADE", "SET NULL", "SET DEFAULT")
	}
	r.Of("foreign key")
	r.Required("Name", record.Text(&k.Name))
	r.Required("Slots", positions(&k.Slots))
	r.Required("Schema", record.Text(&k.Schema))
	r.Required("Table", record.Text(&k.Table))
	r.Required("Columns", record.List(&k.Columns, record.Text))
	r.Optional("OnDelete", action(&k.OnDelete))
	r.Optional("OnUpdate", action(&k.OnUpdate))
	r.Optional("SetSlots", positions(&k.SetSlots))
	r.Optional("MatchFull", record.Bool(&k.MatchFull))
	r.Optional("Deferrable", record.Bool(&k.Deferrable))
	r.Optional("Deferred", record.Bool(&k.Deferred))
	r.Optional("NotValid", record.Bool(&k.NotValid))
	r.Optional("Comment", record.Text(&k.Comment))
}

func formulaSchema(r *record.Fields, f *Formula) {
	r.Of("formula")
	r.Required("Expr", expression(&f.Expr))
	r.Required("Source", record.In(sourceSchema)(&f.Source))
	r.Required("Slots", record.Map(&f.Slots, record.Int))
}

func indexPartSchema(r *record.Fields, p *IndexPart) {
	r.Of("index part")
	r.Optional("Slot", record.Int(&p.Slot))
	r.Optional("Formula", record.To(formulaSchema)(&p.Formula))
	r.Optional("Options", record.Text(&p.Options))
}

func boundsSchema(r *record.Fields, b *Bounds) {
	r.Of("sequence bounds")
	r.Required("Min", record.Int(&b.Min))
	r.Required("Max", record.Int(&b.Max))
	r.Optional("Cycle", record.Bool(&b.Cycle))
}

func columnIDSchema(r *record.Fields, id *ColumnID) {
	r.Of("column id")
	r.Required("Entry", record.Int(&id.Entry))
	r.Required("Slot", record.Int(&id.Slot))
}

func partitionKeySchema(r *record.Fields, k *PartitionKey) {
	r.Of("partition key")
	r.Optional("List", record.Bool(&k.List))
	r.Required("Slots", positions(&k.Slots))
}

func partitionSchema(r *record.Fields, p *Partition) {
	r.Of("partition")
	r.Required("Parent", record.Int(&p.Parent))
	r.Optional("In", expressionList(&p.In))
	r.Optional("From", record.To(partitionLimitSchema)(&p.From))
	r.Optional("To", record.To(partitionLimitSchema)(&p.To))
}

func partitionLimitSchema(r *record.Fields, l *Limit) {
	r.Of("partition limit")
	r.Optional("Values", expressionList(&l.Values))
	r.Optional("Max", record.Bool(&l.Max))
}
