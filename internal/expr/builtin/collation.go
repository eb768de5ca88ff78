package builtin

import "github.com/deltaloom/deltaloom/internal/data/collation"

func init() {
	ownFunctions = append(ownFunctions, func(c catalog) {
		// Unlike a cast to text, as_written keeps the padding.
		c.kernel("as_written(bpchar) text", Total, relabel)
		c.total("octet_length(bpchar) int4", func(r *row) error { return r.putInt(len(r.text(0))) })
		c.total("collation_fold(text) text", func(r *row) error {
			return r.putAppended(r.collation(0).AppendFolded(r.out.Data, r.text(0)))
		})
		c.total("collation_fold_pattern(text) text", func(r *row) error {
			return r.putAppended(r.collation(0).AppendFoldedPattern(r.out.Data, r.text(0)))
		})
	})
}

func (r *row) collation(k int) collation.ID { return r.Args[k].Type.Collation() }
