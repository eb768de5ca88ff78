package record

// Reference is a pointer to something that is stored elsewhere, and here only as its id.
// Reading gives what DecodeLinked resolves the id to, or else what standIn makes of it.
func Reference[T any](at **T, id uint64, standIn func(id uint64) *T) Value {
	plain := Int(&id)
	return Value{at, *at == nil, plain.write, func(p *pass, stored any) {
		plain.read(p, stored)
		if p.resolve != nil {
			*at, _ = p.resolve(id).(*T)
		}
		if *at == nil {
			*at = standIn(id)
		}
	}}
}

// DecodeLinked is Decode for a value with references. resolve returns nil for an id that it does not know.
func DecodeLinked[T any](schema Schema[T], encoded []byte, value *T, resolve func(id uint64) any) error {
	return decode(&pass{purpose: reading, resolve: resolve}, schema, encoded, value)
}
