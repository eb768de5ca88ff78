package sqlerr

// Instance returns an error with a message of its own, which has the SQLSTATE of a sentinel and matches it in errors.Is.
func Instance(sentinel error, format string, args ...any) *Error {
	e := New(CodeOf(sentinel), format, args...)
	e.cause = sentinel
	return e
}
