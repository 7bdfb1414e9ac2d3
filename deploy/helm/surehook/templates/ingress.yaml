{{- if .Values.ingress.enabled }}
{{- $public := urlParse .Values.publicURL }}
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: {{ include "surehook.name" . }}
  labels: {{- include "surehook.labels" . | nindent 4 }}
  annotations: {{- toYaml .Values.ingress.annotations | nindent 4 }}
spec:
  {{- with .Values.ingress.className }}
  ingressClassName: {{ . | quote }}
  {{- end }}
  {{- with .Values.ingress.tlsSecret }}
  tls:
    - secretName: {{ . | quote }}
      hosts: [{{ $public.hostname | quote }}]
  {{- end }}
  rules:
    - host: {{ $public.hostname | quote }}
      http:
        paths:
          - path: {{ $public.path | default "/" | quote }}
            pathType: Prefix
            backend:
              service:
                name: {{ include "surehook.name" . }}
                port: { name: http }
{{- end }}
