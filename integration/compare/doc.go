// Package compare tests the page of relay demo --web in a real Chromium.
package compare
