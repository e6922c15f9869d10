{{- $state := "planedeck-system" }}
{{- $subjects := list (dict "kind" "ServiceAccount" "name" "planedeck" "namespace" .Release.Namespace) }}
{{- if and (ne .Release.Namespace $state) (not (lookup "v1" "Namespace" "" $state)) }}
apiVersion: v1
kind: Namespace
metadata: {{- include "planedeck.metadata" (list . $state) | nindent 2 }}
  annotations:
    # It holds the only record of whose data is whose.
    helm.sh/resource-policy: keep
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
---
{{- end }}
apiVersion: v1
kind: ServiceAccount
metadata: {{- include "planedeck.metadata" (list . "planedeck" .Release.Namespace) | nindent 2 }}
  {{- with (.Values.serviceAccount | default dict).annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {{- include "planedeck.metadata" (list . "planedeck-state" $state) | nindent 2 }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: planedeck-state }
subjects: {{ toJson $subjects }}
{{- range $role, $isBound := dict "planedeck-service" true "planedeck-inherit-rbac" .Values.tenants.inheritRbac "planedeck-impersonate" .Values.oidc.impersonate.enabled }}
{{- if $isBound }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {{- include "planedeck.metadata" (list $ $role) | nindent 2 }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $role }} }
subjects: {{ toJson $subjects }}
{{- end }}
{{- end }}
