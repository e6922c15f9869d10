apiVersion: v1
kind: Service
metadata: {{- include "planedeck.metadata" (list . "planedeck" .Release.Namespace) | nindent 2 }}
  {{- with (.Values.service | default dict).annotations }}
  annotations: {{ toJson . }}
  {{- end }}
spec:
  selector: {{- include "planedeck.selector" . | nindent 4 }}
  ports:
    - { name: http, port: 80, targetPort: http }
    {{- if include "planedeck.runsControllers" . }}
    # The dashboard's port speaks TLS too. It has a name of its own here, so that no mesh takes it for plain HTTP.
    - { name: tls-proxy, port: 6443, targetPort: http }
    {{- end }}
    {{- if .Values.webhook.enabled }}
    - { name: webhook, port: 443, targetPort: webhook }
    {{- end }}
    {{- if .Values.metrics.enabled }}
    - { name: metrics, port: 9090, targetPort: metrics }
    {{- end }}
{{- if and .Values.metrics.enabled .Values.metrics.serviceMonitor }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {{ include "planedeck.monitoringMetadata" (list . dict) }}
spec:
  selector:
    matchLabels: {{- include "planedeck.selector" . | nindent 6 }}
  endpoints:
    - port: metrics
      {{- with .Values.metrics.interval }}
      interval: {{ . }}
      {{- end }}
{{- end }}
