# Gives each coordinator a name of its own. Tickets list both, and clients and agents try each until
# one leads, so a takeover waits for no probe and no update of endpoints.
apiVersion: v1
kind: Service
metadata:
  name: coordinator
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector:
    app.kubernetes.io/component: coordinator
  ports:
    - {name: grpc, port: 7400}
    - {name: metrics, port: 7401}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: coordinator
spec:
  serviceName: coordinator
  replicas: 2
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      app.kubernetes.io/component: coordinator
  template:
    metadata:
      labels:
        app.kubernetes.io/component: coordinator
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "7401"
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/component: coordinator
      containers:
        - name: coordinator
          image: pumphouse
          args: [coordinator]
          env:
            - name: NAMESPACE
              valueFrom:
                fieldRef: {fieldPath: metadata.namespace}
            - name: PUMPHOUSE_STORE
              valueFrom:
                secretKeyRef: {name: pumphouse-store, key: url}
            - name: PUMPHOUSE_LISTEN
              value: 0.0.0.0:7400
            # Both, so that even the first ticket has them.
            - name: PUMPHOUSE_ADVERTISE
              value: coordinator-0.coordinator.$(NAMESPACE).svc:7400,coordinator-1.coordinator.$(NAMESPACE).svc:7400
            - name: PUMPHOUSE_METRICS
              value: 0.0.0.0:7401
            - name: PUMPHOUSE_JAVA_OPTS
              value: -Xmx1g
          ports:
            - {name: grpc, containerPort: 7400}
            - {name: metrics, containerPort: 7401}
          startupProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 2
            failureThreshold: 150
          # Not /readyz, which only the leader passes: a rollout would wait for the standby for ever.
          readinessProbe:
            httpGet: {path: /healthz, port: metrics}
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            timeoutSeconds: 5
            failureThreshold: 6
          resources:
            requests: {cpu: 500m, memory: 1536Mi}
            limits: {memory: 1536Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /var/lib/pumphouse}
            - {name: tmp, mountPath: /tmp}
      # All that must last is in PostgreSQL, the certificate and the tickets' secrets included.
      volumes:
        - {name: data, emptyDir: {}}
        - {name: tmp, emptyDir: {}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: coordinator
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/component: coordinator
