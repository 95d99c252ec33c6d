# What pod.yaml and fleet.yaml share.
apiVersion: v1
kind: ConfigMap
metadata:
  name: snaprelay
data:
  relay.yaml: |
    version: 1
    game:
      name: none # forwards everything; name your game to have its snapshots shaped
    upstream:
      address: 127.0.0.1:7777
    listen:
      - address: 0.0.0.0:7778
    admin:
      address: 0.0.0.0:9090 # the kubelet probes the Pod's address, not its loopback
---
# Closes the game's own port to other Pods, even if the game listens on every interface.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: snaprelay
spec:
  podSelector:
    matchLabels: {sidecar: snaprelay}
  policyTypes: [Ingress]
  ingress:
    - ports:
        - {port: 7778, protocol: UDP}
    - from:
        - namespaceSelector: {}
      ports:
        - {port: 9090, protocol: TCP}
