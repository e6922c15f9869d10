{{- $alerts := .Values.metrics.alerts | default dict }}
{{- if $alerts.enabled }}
{{- if not .Values.metrics.enabled }}
{{- fail "metrics.alerts.enabled needs metrics.enabled" }}
{{- end }}
{{- $manual := $alerts.manualUrl | default "docs" | trimSuffix "/" }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {{ include "planedeck.monitoringMetadata" (list . $alerts.labels) }}
spec: {{- .Files.Get "alerts.yaml" | replace "runbook_url: docs/" (printf "runbook_url: %s/" $manual) | nindent 2 }}
{{- end }}
