{{- define "appsetd.name" -}}
{{ ternary .Release.Name (print .Release.Name "-appsetd") (contains "appsetd" .Release.Name) | trunc 63 | trimSuffix "-" }}
{{- end }}

{{- define "appsetd.selector" -}}
app.kubernetes.io/name: appsetd
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "appsetd.labels" -}}
{{ include "appsetd.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{/* Ends in the labels, so that a template can add its own. */}}
{{- define "appsetd.metadata" -}}
name: {{ include "appsetd.name" . }}
namespace: {{ .Release.Namespace | quote }}
labels:
  {{- include "appsetd.labels" . | nindent 2 }}
{{- end }}
