// Package admin tests the admin listener and its dashboard, on a real relay with real ENet players.
package admin
