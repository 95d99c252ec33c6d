// Package shipping tests what is shipped beside the binary, with the programs that read it: the image, the unit, the alerts and the Grafana dashboard.
package shipping
