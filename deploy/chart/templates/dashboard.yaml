{{- $dashboard := .Values.metrics.dashboard | default dict }}
{{- if $dashboard.enabled }}
{{- if not .Values.metrics.enabled }}
{{- fail "metrics.dashboard.enabled needs metrics.enabled" }}
{{- end }}
{{- $metadata := include "planedeck.metadata" (list . "planedeck-dashboard" ($dashboard.namespace | default .Release.Namespace)) | fromYaml }}
{{- $labels := include "planedeck.givenLabels" (list "metrics.dashboard.labels" ($dashboard.labels | default (dict "grafana_dashboard" "1"))) | fromYaml }}
apiVersion: v1
kind: ConfigMap
metadata: {{ mergeOverwrite $metadata (dict "labels" $labels "annotations" ($dashboard.annotations | default dict)) | toJson }}
data:
  planedeck.json: {{ .Files.Get "dashboard.json" | quote }}
{{- end }}
