{{- if .Values.rbac.createRoles }}
{{- range $name, $rules := .Files.Get "generated/roles.yaml" | fromYaml }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {{- include "planedeck.metadata" (list $ $name) | nindent 2 }}
rules: {{- toYaml $rules | nindent 2 }}
{{- end }}
{{- end }}
{{- if .Values.oidc.impersonate.enabled }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {{- include "planedeck.metadata" (list . "planedeck-impersonate") | nindent 2 }}
rules:
  - apiGroups: ['']
    resources: [users, groups]
    verbs: [impersonate]
{{- end }}
{{- with .Values.rbac.platformAdmins }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {{- include "planedeck.metadata" (list $ "planedeck-admin") | nindent 2 }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: planedeck-admin }
subjects: {{ toJson . }}
{{- end }}
