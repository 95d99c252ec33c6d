// Package browser tests the relay with real headless Chromium as the player.
package browser
