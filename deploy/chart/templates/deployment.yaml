{{- $authorities := include "planedeck.authorities" . }}
{{- $snapshots := .Values.snapshots | default dict }}
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "planedeck.metadata" (list . "planedeck" .Release.Namespace) | nindent 2 }}
  {{- with .Values.deploymentAnnotations }}
  annotations: {{ toJson . }}
  {{- end }}
spec:
  replicas: {{ .Values.replicas }}
  strategy:
    rollingUpdate:
      maxUnavailable: 0
  selector:
    matchLabels: {{- include "planedeck.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "planedeck.podLabels" . | nindent 8 }}
      annotations: {{- merge (dict "planedeck.dev/authorities" (sha256sum $authorities)) .Values.podAnnotations | toYaml | nindent 8 }}
    spec:
      serviceAccountName: planedeck
      # The Service would otherwise set PLANEDECK_PORT, to a URL.
      enableServiceLinks: false
      imagePullSecrets: {{ toJson .Values.imagePullSecrets }}
      nodeSelector: {{ toJson .Values.nodeSelector }}
      tolerations: {{ toJson .Values.tolerations }}
      {{- with .Values.affinity }}
      affinity: {{ toJson . }}
      {{- end }}
      {{- with .Values.priorityClassName }}
      priorityClassName: {{ quote . }}
      {{- end }}
      topologySpreadConstraints: {{- include "planedeck.spread" . | nindent 8 }}
      {{- $confined := dict "runAsNonRoot" true "seccompProfile" (dict "type" "RuntimeDefault") }}
      securityContext: {{ mergeOverwrite $confined (.Values.podSecurityContext | default dict) | toJson }}
      containers:
        - name: planedeck
          image: {{ include "planedeck.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args: {{- include "planedeck.args" . | trim | nindent 12 }}
          env: {{- include "planedeck.kplaneEnv" .Values.kplane | indent 12 }}
            {{- if .Values.tenants.withoutWebhook }}
            # A variable, so that audit has it too when it is run in the pod.
            - { name: PLANEDECK_WITHOUT_WEBHOOK, value: 'true' }
            {{- end }}
            {{- with .Values.oidc.secretName }}
            - name: PLANEDECK_OIDC_CLIENT_SECRET
              valueFrom:
                secretKeyRef:
                  name: {{ quote . }}
                  key: {{ quote $.Values.oidc.secretKey }}
            {{- end }}
            {{- range $name, $value := dict "AWS_REGION" $snapshots.region "AWS_ENDPOINT_URL_S3" $snapshots.endpoint }}
            {{- if $value }}
            - { name: {{ $name }}, value: {{ quote $value }} }
            {{- end }}
            {{- end }}
            {{- with $secret := $snapshots.credentialsSecretName }}
            {{- range list "AWS_ACCESS_KEY_ID" "AWS_SECRET_ACCESS_KEY" }}
            - { name: {{ . }}, valueFrom: { secretKeyRef: { name: {{ quote $secret }}, key: {{ . }} } } }
            {{- end }}
            {{- end }}
            {{- with .Values.extraEnv }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          ports:
            - { name: http, containerPort: 4480 }
            {{- if .Values.webhook.enabled }}
            - { name: webhook, containerPort: {{ include "planedeck.webhookPort" . }} }
            {{- end }}
            {{- if .Values.metrics.enabled }}
            - { name: metrics, containerPort: 9090 }
            {{- end }}
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            periodSeconds: 5
            timeoutSeconds: 5
          # Patient, since loading a large fleet keeps the process busy.
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 10
            failureThreshold: 6
          resources: {{ toJson .Values.resources }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            {{- if .Values.webhook.enabled }}
            - { name: webhook, mountPath: /etc/planedeck/webhook, readOnly: true }
            {{- end }}
            {{- if $authorities }}
            - { name: authorities, mountPath: /etc/planedeck/ca, readOnly: true }
            {{- end }}
            {{- if $snapshots.keySecretName }}
            - { name: snapshot-key, mountPath: /etc/planedeck/snapshots, readOnly: true }
            {{- end }}
            {{- include "planedeck.extraVolumeMounts" . | nindent 12 }}
      volumes:
        {{- with $snapshots.keySecretName }}
        - name: snapshot-key
          secret:
            secretName: {{ quote . }}
        {{- end }}
        {{- if .Values.webhook.enabled }}
        - name: webhook
          secret:
            secretName: planedeck-webhook
        {{- end }}
        {{- if $authorities }}
        - name: authorities
          configMap:
            name: planedeck-authorities
        {{- end }}
        {{- include "planedeck.extraVolumes" . | nindent 8 }}
{{- if $authorities }}
---
apiVersion: v1
kind: ConfigMap
metadata: {{- include "planedeck.metadata" (list . "planedeck-authorities" .Release.Namespace) | nindent 2 }}
data: {{- $authorities | trim | nindent 2 }}
{{- end }}
{{- if gt (int .Values.replicas) 1 }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "planedeck.metadata" (list . "planedeck" .Release.Namespace) | nindent 2 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "planedeck.selector" . | nindent 6 }}
{{- end }}
