// Package presets tests the schedulers through the whole relay, on virtual time, by what a client receives.
package presets
