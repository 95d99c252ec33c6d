# Many game hosts, each behind its own relay. It needs Agones, config.yaml, and the Secret named below.
apiVersion: agones.dev/v1
kind: Fleet
metadata:
  name: game
spec:
  replicas: 2
  template:
    spec:
      # The game is the game server: it calls the SDK's Ready, Health and Shutdown.
      container: game
      # Agones picks a port on the node and maps it to the relay's. It is declared on
      # the game because the kubelet maps no hostPort of a sidecar, and a Pod has one network.
      ports:
        - {name: players, portPolicy: Dynamic, container: game, containerPort: 7778, protocol: UDP}
      template:
        metadata:
          labels: {sidecar: snaprelay}
        spec:
          # No preStop: a Fleet leaves an allocated server alone until its match ends. This is
          # 15 s for the game to exit, and then limits.drain_timeout plus limits.close_timeout.
          terminationGracePeriodSeconds: 40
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
                # Agones hides its API token from the game alone.
                - {name: no-token, mountPath: /var/run/secrets/kubernetes.io/serviceaccount, readOnly: true}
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
          volumes:
            - name: config
              configMap: {name: snaprelay}
            - name: no-token
              emptyDir: {}
