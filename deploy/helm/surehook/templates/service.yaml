# The metrics port is omitted intentionally: Prometheus scrapes the pods directly.
apiVersion: v1
kind: Service
metadata:
  name: {{ include "surehook.name" . }}
  labels: {{- include "surehook.labels" . | nindent 4 }}
spec:
  type: {{ .Values.service.type }}
  selector:
    {{- include "surehook.selector" . | nindent 4 }}
    app.kubernetes.io/component: api
  ports:
    - { name: http, port: {{ .Values.service.port }}, targetPort: http }
