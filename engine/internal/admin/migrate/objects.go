package migrate

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/deltaloom/deltaloom/engine/internal/catalog"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/sqlparse"
)

// declareComment is a step only if the comment is not there yet.
func (m *migration) declareComment(node *sqlparse.Comment) error {
	before, object := m.Snapshot, node.Name.String()
	if node.Part.Name != "" {
		object += "." + node.Part.Name
	}
	if err := m.do("comment on", object, node); err != nil {
		return err
	}
	isSame := bytes.Equal(before.Root.Catalog, m.Root.Catalog)
	for id := range m.Root.Differences(before.Root) {
		isSame = isSame && bytes.Equal(before.Root.Object(id).Definition, m.Root.Object(id).Definition)
	}
	if isSame {
		m.Snapshot, m.steps = before, m.steps[:len(m.steps)-1]
	}
	return nil
}

// alterSequence gives a sequence the declared options. It goes on from where it is.
func (m *migration) alterSequence(old *catalog.Entry, node *sqlparse.CreateSequence) error {
	wanted, err := m.describe(node, node.Name)
	if err != nil {
		return err
	}
	if storesAlike(old.Columns, wanted.Columns) && storesAlike(old.Owner, wanted.Owner) {
		return nil
	} else if !m.isWriter {
		return ErrNeedsLock
	}
	s := wanted.Columns[0].Sequence
	options := sqlparse.SequenceOptions{
		Type: cmp.Or(node.Type, &sqlparse.TypeName{Name: "int8"}), OwnedBy: cmp.Or(node.OwnedBy, &sqlparse.ColumnName{}),
		Start: &s.Start, Increment: &s.Increment, Min: &s.Bounds.Min, Max: &s.Bounds.Max, Cycle: &s.Bounds.Cycle,
	}
	action := sqlparse.AlterAction{Kind: sqlparse.SetSequence, Identity: &sqlparse.Identity{SequenceOptions: options}}
	return m.alter("alter sequence", old.DisplayName(), old, action)
}

func errRepartition(entry *catalog.Entry) error {
	return sqlerr.WithHint(sqlerr.Unsupported("changing how %s is partitioned", entry), "run ATTACH or DETACH PARTITION with Exec first")
}

func samePartitionKey(old, wanted *catalog.Entry) bool {
	a, b := old.PartitionKey, wanted.PartitionKey
	return a == b || a != nil && b != nil && a.List == b.List && slices.Equal(old.NamesOfSlots(a.Slots), wanted.NamesOfSlots(b.Slots))
}

// keepPartition checks that a table is the partition that a statement declares.
func (m *migration) keepPartition(old *catalog.Entry, node *sqlparse.CreateTable) error {
	parent := m.existing(node.PartitionOf.Table)
	if parent == nil || old.Partition == nil {
		return errRepartition(old)
	}
	wanted, err := m.DescribeBounds(parent, node.PartitionOf)
	if err == nil && !storesAlike(old.Partition, wanted) {
		return errRepartition(old)
	}
	return err
}

// keepCopy checks that a table which is declared with LIKE has the columns that this would give it.
func keepCopy(old, wanted *catalog.Entry) error {
	if slices.EqualFunc(old.Columns, wanted.Columns, func(a, b catalog.Column) bool {
		return a.Name == b.Name && a.Type == b.Type && a.NotNull == b.NotNull && a.DefaultSource.Text == b.DefaultSource.Text
	}) && len(old.Checks) == len(wanted.Checks) && len(old.ForeignKeys) == len(wanted.ForeignKeys) {
		return nil
	}
	return sqlerr.WithHint(sqlerr.Unsupported("changing %s, which is declared with LIKE,", old), "write out its columns")
}
