apiVersion: apps/v1
kind: Deployment
metadata:
  name: agent
spec:
  replicas: 3
  selector:
    matchLabels:
      app.kubernetes.io/component: agent
  template:
    metadata:
      labels:
        app.kubernetes.io/component: agent
    spec:
      # Tasks run in this pod, and could use whatever it holds.
      automountServiceAccountToken: false
      enableServiceLinks: false
      # SIGTERM drains the agent. Make this longer than your longest task.
      terminationGracePeriodSeconds: 300
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: agent
          image: pumphouse
          args: [agent]
          env:
            - name: PUMPHOUSE_TICKET
              value: /tickets/agent.ticket
            - name: PUMPHOUSE_WAIT
              value: 5m
            # With no CPU limit the default would be the node's cores.
            - name: PUMPHOUSE_SLOTS
              valueFrom:
                resourceFieldRef: {resource: requests.cpu}
          # This probe passes while the agent is connected to a coordinator. It is no liveness probe:
          # tasks are meant to outlast a coordinator's outage.
          readinessProbe:
            exec:
              command: [pumphouse, health]
            periodSeconds: 20
            timeoutSeconds: 15
          resources:
            requests: {cpu: "2", memory: 2Gi}
            limits: {memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: ticket, mountPath: /tickets, readOnly: true}
            - {name: data, mountPath: /var/lib/pumphouse}
            - {name: tmp, mountPath: /tmp}
      volumes:
        # The pods wait until publish-tickets has created this Secret.
        - name: ticket
          secret: {secretName: pumphouse-agent-ticket, defaultMode: 0440}
        - {name: data, emptyDir: {}}
        - {name: tmp, emptyDir: {}}
