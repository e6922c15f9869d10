{{- if (.Values.pipelines | default dict).issuers }}
{{- $name := "planedeck-pipelines" }}
{{- $found := (lookup "v1" "Namespace" "" $name).metadata | default dict }}
{{- if not .Values.hostname }}
{{- fail "pipelines.issuers needs hostname, since a job's token must be for Planedeck's public URL" }}
{{- end }}
{{- if eq .Release.Namespace $name }}
{{- fail "Install Planedeck in another namespace than planedeck-pipelines, in which it may make a token for any service account" }}
{{- end }}
{{- if and $found (ne (dig "labels" "app.kubernetes.io/name" "" $found) $name) }}
{{- fail "The namespace planedeck-pipelines exists, and was not made for Planedeck. Whoever can make tokens there could act as any pipeline. Delete it, or leave pipelines.issuers empty" }}
{{- end }}
{{- /* One that was made by hand is left as it is. */}}
{{- if or (not $found) (eq (dig "annotations" "meta.helm.sh/release-name" "" $found) .Release.Name) }}
{{- $metadata := include "planedeck.metadata" (list . $name) | fromYaml }}
apiVersion: v1
kind: Namespace
metadata: {{ mergeOverwrite $metadata (dict "labels" (dict "app.kubernetes.io/name" $name)) | toJson }}
---
{{- end }}
# Planedeck may make tokens for service accounts in this namespace, and in no other.
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {{- include "planedeck.metadata" (list . $name $name) | nindent 2 }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $name }} }
subjects: [{ kind: ServiceAccount, name: planedeck, namespace: {{ quote .Release.Namespace }} }]
{{- end }}
