# One game host behind the relay. It needs Kubernetes 1.30, config.yaml, and the Secret named below.
apiVersion: v1
kind: Pod
metadata:
  name: game
  labels: {sidecar: snaprelay}
spec:
  # The game's preStop, and then 15 s for the game to exit.
  terminationGracePeriodSeconds: 40
  automountServiceAccountToken: false
  initContainers:
    - name: relay
      image: snaprelay:local
      restartPolicy: Always # a sidecar: it starts before the game and is stopped after it
      env:
        - {name: RELAY_CONFIG, value: /etc/snaprelay/relay.yaml}
        - name: RELAY_ADMIN_TOKEN
          valueFrom:
            secretKeyRef: {name: snaprelay, key: admin-token}
      ports:
        - {name: admin, containerPort: 9090, protocol: TCP}
      volumeMounts:
        - {name: config, mountPath: /etc/snaprelay, readOnly: true} # a subPath would never be updated
      startupProbe: # the game starts once this passes
        httpGet: {path: /live, port: 9090}
        periodSeconds: 1
        failureThreshold: 30
      livenessProbe:
        httpGet: {path: /live, port: 9090}
        periodSeconds: 5
        timeoutSeconds: 3
      readinessProbe:
        httpGet: {path: /ready, port: 9090}
        periodSeconds: 2
      # A sidecar gets SIGTERM only after the game has gone, too late to drain. Its preStop runs at once.
      lifecycle:
        preStop:
          exec: {command: [relay, drain, "1"]}
      resources: # no CPU limit: throttling would stall every player
        requests: {cpu: 250m, memory: 128Mi}
        limits: {memory: 512Mi}
      securityContext:
        runAsNonRoot: true
        readOnlyRootFilesystem: true
        allowPrivilegeEscalation: false
        capabilities: {drop: [ALL]}
        seccompProfile: {type: RuntimeDefault}
  containers:
    - name: game
      image: your-game:1.0 # listens on UDP port 7777
      # This is the relay's port. The kubelet maps no hostPort of a sidecar, and a Pod has one network.
      ports:
        - {name: players, containerPort: 7778, hostPort: 7778, protocol: UDP}
      # The game runs on for limits.drain_timeout plus limits.close_timeout.
      lifecycle:
        preStop:
          sleep: {seconds: 25}
  volumes:
    - name: config
      configMap: {name: snaprelay}
