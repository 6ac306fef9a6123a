# Dagster's history, for a cluster without a database of its own. No corpus is kept here.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: corpus-postgres
spec:
  serviceName: corpus-postgres
  selector:
    matchLabels: {app: corpus-postgres}
  template:
    metadata:
      labels: {app: corpus-postgres}
    spec:
      automountServiceAccountToken: false
      securityContext:
        # The image's `postgres` user.
        runAsNonRoot: true
        runAsUser: 999
        runAsGroup: 999
        fsGroup: 999
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: postgres
          image: postgres:18.6-bookworm
          env:
            - {name: POSTGRES_USER, value: dagster}
            - {name: POSTGRES_DB, value: dagster}
            - name: POSTGRES_PASSWORD
              valueFrom:
                secretKeyRef: {name: corpus-postgres, key: postgresql-password}
          ports:
            - {name: postgres, containerPort: 5432}
          resources:
            requests: {cpu: 250m, memory: 512Mi}
            limits: {memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          readinessProbe:
            exec:
              command: [pg_isready, --host, 127.0.0.1, --username, dagster]
          volumeMounts:
            - {name: data, mountPath: /var/lib/postgresql}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 20Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: corpus-postgres
spec:
  type: ClusterIP
  selector: {app: corpus-postgres}
  ports:
    - {name: postgres, port: 5432, targetPort: postgres}
