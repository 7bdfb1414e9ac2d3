image:
  # Both are required. Build the image from deploy/Dockerfile, and push it to your registry.
  repository: ""
  tag: ""
  pullSecrets: []

# Required. Where users reach Surehook, such as https://hooks.example.com.
publicURL: ""

# A Secret with SUREHOOK_DATABASE_URL, SUREHOOK_REDIS_URL and SUREHOOK_SECRET_KEY. Each of its keys becomes a variable.
existingSecret: surehook

# Any other SUREHOOK_ or OTEL_ variables, as name: value.
env: {}

api:
  replicas: 2
  resources:
    requests: { cpu: 250m, memory: 256Mi }
    limits: { memory: 1Gi }

worker:
  replicas: 2
  resources:
    requests: { cpu: 250m, memory: 512Mi }
    limits: { memory: 2Gi }

service:
  type: ClusterIP
  port: 8071

# Its host and path are those of publicURL.
ingress:
  enabled: false
  className: ""
  annotations: {}
  tlsSecret: ""

monitoring:
  # These two need the Prometheus operator.
  podMonitor: false
  # --set-file monitoring.rules=deploy/prometheus/alerts.yml
  rules: ""
  # The labels by which your Prometheus selects them.
  labels: {}
  # For Grafana's sidecar: --set-file monitoring.dashboard=deploy/grafana/dashboard.json
  dashboard: ""

podAnnotations: {}
nodeSelector: {}
tolerations: []
# For certificates, and for secrets that come as files.
volumes: []
volumeMounts: []
