//go:build !unix

package blob

import "github.com/cockroachdb/pebble/v2/vfs"

// SystemFS is the operating system's files. On Windows nobody else can open the file that Pebble has locked.
var SystemFS = vfs.Default
