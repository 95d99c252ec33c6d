// Package kubernetes tests the manifests in deploy/kubernetes against Kubernetes' own types, and the relay.
// It is a module of its own, which keeps those types out of the relay's.
package kubernetes
