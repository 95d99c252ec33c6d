// Package windows tests the Windows build of the relay under Wine.
package windows
