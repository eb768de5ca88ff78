//go:build pin

package mysql

// Vitess and Pebble require an old genproto that also contains packages which
// have since moved to their own modules, so importing those is ambiguous. This
// import is never built: it only makes `go mod tidy` keep a current genproto.
import _ "google.golang.org/genproto/googleapis/type/date"
