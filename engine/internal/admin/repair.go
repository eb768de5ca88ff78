package admin

import (
	"cmp"
	"context"

	"github.com/deltaloom/deltaloom/engine/internal/ddl"
	"github.com/deltaloom/deltaloom/engine/internal/statement"
)

// Repair rebuilds what Check finds damaged, in one transaction. Only if it is forced does it give up the only copy of something.
func Repair(ctx context.Context, d *statement.Database, forced bool) error {
	findings, err := Check(ctx, d)
	var damage []ddl.Damage
	for _, finding := range findings {
		if finding.Part != "" {
			damage = append(damage, finding.Damage)
		}
	}
	if len(damage) == 0 {
		return err
	}
	var refusal error
	err = edit(ctx, d, func(editor *ddl.Editor) (err error) {
		refusal, err = editor.Repair(damage, forced)
		return err
	})
	return cmp.Or(err, refusal)
}
