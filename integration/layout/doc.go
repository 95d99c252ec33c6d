// Package layout tests a game written in C, which the relay knows only from conf/layout-cgame.yaml.
package layout
