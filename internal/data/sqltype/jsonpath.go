package sqltype

import (
	"github.com/deltaloom/deltaloom/internal/data/jsonpath"
	"github.com/deltaloom/deltaloom/internal/data/vector"
)

// A path is stored as the text that PostgreSQL prints for it, and sent as jsonb is.
func init() {
	define(Definition{
		Kind: vector.JSONPath, Name: "jsonpath", LacksExtremes: true, LacksEquality: true,
		Text:    TextForm{Append: appendStored, Parse: parsing(normalPath, (*vector.Vector).AppendText)},
		Binary:  versionedText,
		Catalog: CatalogRow{OID: 4072, ArrayOID: 4073, Category: 'U', Align: 'i', Storage: 'x'},
	})
}

func normalPath(text string) (string, error) {
	if err := CheckEncoding(text); err != nil {
		return "", err
	}
	path, err := jsonpath.Parse(text)
	if err != nil {
		return "", err
	}
	return path.String(), nil
}
