{{- range $role := list "api" "worker" }}
{{- $own := index $.Values $role }}
{{- $selector := printf "%s\napp.kubernetes.io/component: %s" (include "surehook.selector" $) $role }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "surehook.name" $ }}-{{ $role }}
  labels: {{- include "surehook.labels" $ | nindent 4 }}
spec:
  replicas: {{ $own.replicas }}
  strategy:
    rollingUpdate: { maxUnavailable: 0, maxSurge: 1 }
  selector:
    matchLabels: {{- $selector | nindent 6 }}
  template:
    metadata:
      labels: {{- $selector | nindent 8 }}
      annotations: {{- toYaml $.Values.podAnnotations | nindent 8 }}
    spec:
      automountServiceAccountToken: false
      # A Service named surehook would otherwise set SUREHOOK_ variables of its own.
      enableServiceLinks: false
      # Long enough to finish and record the slowest attempt.
      terminationGracePeriodSeconds: 100
      imagePullSecrets: {{- toYaml $.Values.image.pullSecrets | nindent 8 }}
      nodeSelector: {{- toYaml $.Values.nodeSelector | nindent 8 }}
      tolerations: {{- toYaml $.Values.tolerations | nindent 8 }}
      volumes: {{- toYaml $.Values.volumes | nindent 8 }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- $selector | nindent 14 }}
      securityContext:
        runAsNonRoot: true
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: surehook
          image: "{{ required "image.repository is required" $.Values.image.repository }}:{{ required "image.tag is required" $.Values.image.tag }}"
          args: [{{ $role }}]
          envFrom:
            - secretRef: { name: {{ $.Values.existingSecret | quote }} }
          env:
            - { name: SUREHOOK_LISTEN, value: ":8071" }
            - { name: SUREHOOK_METRICS_LISTEN, value: ":8073" }
            - { name: SUREHOOK_PUBLIC_URL, value: {{ required "publicURL is required" $.Values.publicURL | quote }} }
            {{- range $name, $value := $.Values.env }}
            {{- /* toJson keeps a large number from turning into 1e+06. */}}
            - { name: {{ $name | quote }}, value: {{ ternary $value (toJson $value) (kindIs "string" $value) | quote }} }
            {{- end }}
          ports:
            - { name: http, containerPort: 8071 }
            - { name: metrics, containerPort: 8073 }
          # Startup may include a migration.
          startupProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 2
            failureThreshold: 300
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            periodSeconds: 5
            timeoutSeconds: 3
          {{- if eq $role "api" }}
          # The Service keeps routing requests to a pod briefly after its termination starts.
          lifecycle:
            preStop:
              sleep: { seconds: 5 }
          {{- end }}
          resources: {{- toYaml $own.resources | nindent 12 }}
          volumeMounts: {{- toYaml $.Values.volumeMounts | nindent 12 }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ include "surehook.name" $ }}-{{ $role }}
  labels: {{- include "surehook.labels" $ | nindent 4 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- $selector | nindent 6 }}
{{- end }}
