package session

import (
	"fmt"

	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/sqlparse"
)

// skipForeignKeys lets a MySQL dump load. It has turned their checks off, and is told that they will stay so.
func (x *execution) skipForeignKeys(node *sqlparse.CreateTable) error {
	if node.ForeignKeys != nil && !x.settings.SkipForeignKeys {
		err := sqlerr.WithHint(sqlerr.Unsupported("FOREIGN KEY"), "after SET foreign_key_checks = 0 the table is created without it")
		return sqlerr.At(err, node.Pos())
	}
	for _, key := range node.ForeignKeys {
		x.out.Warnings = append(x.out.Warnings, fmt.Sprintf("table %q was created without its foreign key %s, which will not be checked or cascade", node.Name.Name, key))
	}
	return nil
}
