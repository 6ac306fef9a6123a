# Values for Dagster's own Helm chart, as a release named `dagster`. See docs/operations.md.
global:
  postgresqlSecretName: corpus-postgres
  dagsterHome: /opt/dagster/dagster_home

telemetry:
  enabled: false

# The UI has no login. Reach it with `kubectl port-forward`.
ingress:
  enabled: false

generatePostgresqlPasswordSecret: false
postgresql:
  # The server in postgres.yaml, or your own.
  enabled: false
  postgresqlHost: corpus-postgres
  postgresqlUsername: dagster
  postgresqlDatabase: dagster
  # SQLAlchemy's default driver is psycopg 3, which dagster-postgres does not install.
  postgresqlScheme: postgresql+psycopg2
  service:
    port: 5432

dagsterWebserver:
  # Built from docker/Dockerfile. Every pod uses it, so that all have one version of Dagster.
  image: &image
    repository: registry.example.com/corpus-assets
    tag: 0.1.0
    pullPolicy: IfNotPresent
  # Only root may listen on the chart's default, 80.
  service:
    type: ClusterIP
    port: 3000
  readinessProbe:
    httpGet: {path: /server_info, port: 3000}
  podSecurityContext: &pod-security
    runAsNonRoot: true
    runAsUser: 10001
    runAsGroup: 10001
    fsGroup: 10001
    seccompProfile: {type: RuntimeDefault}
  securityContext: &container-security
    allowPrivilegeEscalation: false
    capabilities: {drop: [ALL]}
  resources: &small
    requests: {cpu: 250m, memory: 1Gi}
    limits: {memory: 2Gi}

dagsterDaemon:
  image: *image
  podSecurityContext: *pod-security
  securityContext: *container-security
  resources: *small
  runMonitoring:
    enabled: true
    # A new node has to pull the image first.
    startTimeoutSeconds: 900
    pollIntervalSeconds: 60
    # The chart's default, 0, would leave the `gpu` slot with a killed run for good.
    freeSlotsAfterRunEndSeconds: 10

concurrency:
  enabled: true
  runs:
    maxConcurrentRuns: 4
  pools:
    # One LLM judge at a time in the `gpu` pool.
    granularity: op
    defaultLimit: 1

dagster-user-deployments:
  enabled: true
  deployments:
    - name: corpus
      image: *image
      codeServerArgs: [--module-name, corpus_assets.definitions]
      port: 3030
      # Each run's pod gets the variables, secrets, volumes and resources below.
      includeConfigInLaunchedRuns:
        enabled: true
      env:
        - {name: CORPUS_RECIPES, value: /recipes/nightly.yaml}
      envSecrets:
        - name: corpus-s3
        - name: corpus-vllm
      volumes:
        - {name: recipes, configMap: {name: corpus-recipes}}
        - {name: cache, emptyDir: {}}
        - {name: scratch, emptyDir: {}}
      volumeMounts:
        - {name: recipes, mountPath: /recipes, readOnly: true}
        - {name: cache, mountPath: /cache}
        - {name: scratch, mountPath: /scratch}
      podSecurityContext: *pod-security
      securityContext: *container-security
      resources:
        requests: {cpu: "4", memory: 8Gi, ephemeral-storage: 20Gi}
        limits: {memory: 16Gi}

# A Job for each run.
runLauncher:
  type: K8sRunLauncher
  config:
    k8sRunLauncher:
      imagePullPolicy: IfNotPresent
      runK8sConfig:
        podSpecConfig:
          securityContext: *pod-security
        containerConfig:
          securityContext: *container-security
        jobSpecConfig:
          ttlSecondsAfterFinished: 86400
