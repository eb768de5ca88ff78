package catalog

import "maps"

// SchemaComment returns the comment on a schema, which may be empty.
func (c *Catalog) SchemaComment(schema string) string { return c.header.Comments[schema] }

// TypeComment returns the comment on the user's type with an id, which may be empty.
func (c *Catalog) TypeComment(id uint64) string { return c.header.TypeComments[id] }

// WithSchemaComment returns a snapshot in which a schema has a comment, or none if that is empty.
func (s Snapshot) WithSchemaComment(schema, text string) Snapshot {
	c := s.Catalog.clone()
	c.header.Comments = withComment(c.header.Comments, schema, text)
	return c.storedIn(new(*s.Root))
}

// WithTypeComment is WithSchemaComment for a user's type.
func (s Snapshot) WithTypeComment(id uint64, text string) Snapshot {
	c := s.Catalog.clone()
	c.header.TypeComments = withComment(c.header.TypeComments, id, text)
	return c.storedIn(new(*s.Root))
}

func withComment[K comparable](comments map[K]string, key K, text string) map[K]string {
	changed := map[K]string{}
	maps.Copy(changed, comments)
	changed[key] = text
	if text == "" {
		delete(changed, key)
	}
	return changed
}
