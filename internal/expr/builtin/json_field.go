package builtin

import (
	"github.com/deltaloom/deltaloom/internal/data/jsonb"
	"github.com/deltaloom/deltaloom/internal/data/vector"
)

// fieldText is the kernel of ->>. For the usual constant key, each result is a part of its document, and nothing is copied.
func fieldText(careful rowFunc) Kernel {
	return func(c *Call) (*vector.Vector, error) {
		documents, keys := c.Args[0], c.Args[1]
		if keys.Len() != 1 || keys.IsNull(0) || c.hasLarge {
			return eachRow(c, true, careful)
		}
		key, out := keys.Text(0), vector.New(c.Type, c.Len)
		out.Data = documents.Data
		for i, word := range documents.Words {
			document := jsonb.Value(documents.Text(i))
			if documents.IsNull(i) {
				document = jsonb.Null
			}
			from, to, isPlain := document.FindField(key)
			switch value := document[from:to]; {
			case isPlain:
				out.Words[i] = vector.Ref(int(word>>32)+from+1, len(value)-2)
			case value == "" || value == jsonb.Null:
				out.SetNull(i)
			case value[0] == '"':
				return eachRow(c, true, careful)
			default:
				out.Words[i] = vector.Ref(int(word>>32)+from, len(value))
			}
		}
		return out, nil
	}
}
