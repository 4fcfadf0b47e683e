// Package interop pins the Go client, and what its own tests import, for own_tests.sh.
package interop

import (
	_ "github.com/colinmarc/hdfs/v2"
	_ "github.com/stretchr/testify/require"
)
