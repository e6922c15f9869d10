{{- if .Values.ingress.enabled }}
{{- $hostname := required "ingress.enabled needs hostname" .Values.hostname }}
{{- /* Contour ends any request after 15 s, and ingress-nginx one that is silent for 60 s. */}}
{{- $own := dict "projectcontour.io/response-timeout" "infinity" "projectcontour.io/websocket-routes" "/" "nginx.ingress.kubernetes.io/proxy-read-timeout" "3600" }}
{{- /* For a snapshot's file. Unbuffered, so that Planedeck can refuse a body before nginx has written it to disk. */}}
{{- $_ := merge $own (dict "nginx.ingress.kubernetes.io/proxy-body-size" "1000m" "nginx.ingress.kubernetes.io/proxy-request-buffering" "off") }}
{{- /* The headers that begin a single sign-on hold the URL to return to, and can be close to the default of 4k. */}}
{{- $_ := set $own "nginx.ingress.kubernetes.io/proxy-buffer-size" "8k" }}
{{- /* Traefik takes only the certificate from spec.tls, and would otherwise serve sign-in and tokens over plain HTTP. */}}
{{- $_ := set $own "traefik.ingress.kubernetes.io/router.tls" "true" }}
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {{- include "planedeck.metadata" (list . "planedeck" .Release.Namespace) | nindent 2 }}
  annotations: {{ mergeOverwrite $own (.Values.ingress.annotations | default dict) | toJson }}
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
  {{- with .Values.httpRoute.annotations }}
  annotations: {{ toJson . }}
  {{- end }}
spec:
  parentRefs: {{ toJson .Values.httpRoute.parentRefs }}
  hostnames: [{{ required "httpRoute.enabled needs hostname" .Values.hostname | quote }}]
  rules:
    - backendRefs:
        - { name: planedeck, port: 80 }
      {{- $timeout := .Values.httpRoute.requestTimeout }}
      {{- if not $timeout }}
      {{- $timeout = include "planedeck.gatewayLacksTimeouts" . | empty | ternary "0s" "omit" }}
      {{- end }}
      {{- if ne $timeout "omit" }}
      timeouts:
        request: {{ quote $timeout }}
      {{- end }}
{{- end }}
