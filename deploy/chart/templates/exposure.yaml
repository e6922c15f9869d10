{{- if .Values.ingress.enabled }}
{{- $hostname := required "ingress.enabled needs hostname" .Values.hostname }}
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {{- include "planedeck.metadata" (list . "planedeck" .Release.Namespace) | nindent 2 }}
  annotations: {{ toJson .Values.ingress.annotations }}
spec:
  {{- with .Values.ingress.className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  tls:
    - hosts: [{{ quote $hostname }}]
      {{- with .Values.ingress.tlsSecretName }}
      secretName: {{ quote . }}
      {{- end }}
  rules:
    - host: {{ quote $hostname }}
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service:
                name: planedeck
                port:
                  name: http
{{- end }}
{{- if .Values.httpRoute.enabled }}
{{- if not .Values.httpRoute.parentRefs }}
{{- fail "httpRoute.enabled needs httpRoute.parentRefs" }}
{{- end }}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {{- include "planedeck.metadata" (list . "planedeck" .Release.Namespace) | nindent 2 }}
spec:
  parentRefs: {{ toJson .Values.httpRoute.parentRefs }}
  hostnames: [{{ required "httpRoute.enabled needs hostname" .Values.hostname | quote }}]
  rules:
    - backendRefs:
        - { name: planedeck, port: 80 }
{{- end }}
