//go:build gns

package main

import _ "snaprelay/adapters/gns/system" // makes this binary relay-gns
