// Package speed measures what the relay costs, as a process of its own on Linux: `make bench`.
//
// Each benchmark is one run of a fixed length. TRACES names a folder with more
// recordings than the project carries, and RELAY a binary to measure in place of a fresh build.
package speed
