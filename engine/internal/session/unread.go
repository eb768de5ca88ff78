package session

// MayHaveMore reports whether the rows have been neither read to the end nor closed.
func (o *Output) MayHaveMore() bool { return len(o.batches) != 0 || o.stream != nil }
