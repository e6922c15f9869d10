{{- if .Values.webhook.enabled }}
{{- $host := printf "planedeck.%s.svc" .Release.Namespace }}
{{- $pem := dict }}
{{- if eq .Values.webhook.certificate "helm" }}
{{- $pem = (lookup "v1" "Secret" .Release.Namespace "planedeck-webhook").data | default dict }}
{{- if not (get $pem "ca.crt") }}
{{- $ca := genCA "planedeck-webhook" 3650 }}
{{- $pair := genSignedCert $host nil (list $host) 3650 $ca }}
{{- $pem = dict "ca.crt" (b64enc $ca.Cert) "tls.crt" (b64enc $pair.Cert) "tls.key" (b64enc $pair.Key) }}
{{- end }}
apiVersion: v1
kind: Secret
metadata: {{- include "planedeck.metadata" (list . "planedeck-webhook" .Release.Namespace) | nindent 2 }}
type: kubernetes.io/tls
data: {{- toYaml $pem | nindent 2 }}
{{- else }}
apiVersion: cert-manager.io/v1
kind: Issuer
metadata: {{- include "planedeck.metadata" (list . "planedeck-webhook" .Release.Namespace) | nindent 2 }}
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {{- include "planedeck.metadata" (list . "planedeck-webhook" .Release.Namespace) | nindent 2 }}
spec:
  secretName: planedeck-webhook
  dnsNames: [{{ $host }}]
  # It is its own CA, so after each renewal writes are refused until the kubelet has delivered it.
  duration: 87600h
  issuerRef:
    name: planedeck-webhook
{{- end }}
{{- /* Planedeck reads the secret from the registration, so a render that makes a new one cannot lock anything out. */}}
{{- $secret := .Values.webhook.pathSecret }}
{{- range (lookup "admissionregistration.k8s.io/v1" "MutatingWebhookConfiguration" "" "planedeck").webhooks }}
{{- if and (eq .name "vouch.planedeck.dev") (eq .failurePolicy "Ignore") }}
{{- $secret = $secret | default (dig "clientConfig" "service" "path" "" . | base | regexFind "^[a-z0-9]{32,}$") }}
{{- end }}
{{- end }}
{{- $secret = $secret | default (randAlphaNum 48 | lower) }}
{{- range $kind, $webhooks := .Files.Get "generated/webhooks.yaml" | fromYaml }}
{{- range $webhooks }}
{{- $_ := set .clientConfig.service "namespace" $.Release.Namespace }}
{{- $_ := set .clientConfig.service "path" (replace "SECRET" $secret .clientConfig.service.path) }}
{{- if $pem }}
{{- $_ := set .clientConfig "caBundle" (get $pem "ca.crt") }}
{{- end }}
{{- end }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: {{ $kind }}
metadata: {{- include "planedeck.metadata" (list $ "planedeck") | nindent 2 }}
{{- if not $pem }}
  annotations:
    cert-manager.io/inject-ca-from: {{ $.Release.Namespace }}/planedeck-webhook
{{- end }}
webhooks: {{- toYaml $webhooks | nindent 2 }}
{{- end }}
{{- with .Values.webhook.allowedCidrs }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "planedeck.metadata" (list $ "planedeck" $.Release.Namespace) | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{- include "planedeck.selector" $ | nindent 6 }}
  ingress:
    - ports: [{ port: http }, { port: metrics }]
    - ports: [{ port: webhook }]
      from:
        {{- range . }}
        - ipBlock: { cidr: {{ quote . }} }
        {{- end }}
{{- end }}
{{- end }}
