# The LLM judge: one server, with its model loaded once, for every run.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: corpus-vllm
spec:
  replicas: 1
  # A rolling update would wait for a second GPU.
  strategy: {type: Recreate}
  progressDeadlineSeconds: 3600
  selector:
    matchLabels: {app: corpus-vllm}
  template:
    metadata:
      labels: {app: corpus-vllm}
    spec:
      automountServiceAccountToken: false
      # A Service named `vllm` would set VLLM_PORT, which vLLM reads as a setting of its own.
      enableServiceLinks: false
      tolerations:
        - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
      containers:
        - name: vllm
          image: vllm/vllm-openai:v0.36.0
          command: [vllm, serve]
          args: [Qwen/Qwen3-4B-Instruct-2507, --port, "8000", --max-model-len, "8192",
                 --gpu-memory-utilization, "0.9"]
          env:
            - {name: VLLM_NO_USAGE_STATS, value: "1"}
            - {name: HF_HUB_DISABLE_TELEMETRY, value: "1"}
          envFrom:
            - secretRef: {name: corpus-vllm}
          ports:
            - {name: http, containerPort: 8000}
          resources:
            requests: {cpu: "4", memory: 16Gi, nvidia.com/gpu: 1}
            limits: {memory: 32Gi, nvidia.com/gpu: 1}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          # Up to 30 minutes, since the first start downloads the model.
          startupProbe:
            httpGet: {path: /health, port: http}
            periodSeconds: 10
            failureThreshold: 180
          readinessProbe:
            httpGet: {path: /health, port: http}
            timeoutSeconds: 10
          livenessProbe:
            httpGet: {path: /health, port: http}
            periodSeconds: 30
            timeoutSeconds: 10
          volumeMounts:
            - {name: models, mountPath: /root/.cache}
            - {name: shm, mountPath: /dev/shm}
      volumes:
        - {name: models, persistentVolumeClaim: {claimName: corpus-vllm}}
        - {name: shm, emptyDir: {medium: Memory, sizeLimit: 2Gi}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: corpus-vllm
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 30Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: corpus-vllm
spec:
  type: ClusterIP
  selector: {app: corpus-vllm}
  ports:
    - {name: http, port: 8000, targetPort: http}
