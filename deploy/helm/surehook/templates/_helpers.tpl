{{- define "surehook.name" -}}
{{ ternary .Release.Name (printf "%s-surehook" .Release.Name) (contains "surehook" .Release.Name) | trunc 50 | trimSuffix "-" }}
{{- end }}

{{- define "surehook.selector" -}}
app.kubernetes.io/name: surehook
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "surehook.labels" -}}
{{ include "surehook.selector" . }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
helm.sh/chart: {{ .Chart.Name }}-{{ .Chart.Version }}
{{- end }}
