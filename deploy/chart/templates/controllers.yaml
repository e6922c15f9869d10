{{- if include "planedeck.runsControllers" . }}
{{- $name := "planedeck-controllers" }}
{{- $made := .Files.Get "generated/controllers.yaml" | fromYaml }}
{{- $found := (lookup "v1" "Namespace" "" $name).metadata | default dict }}
{{- if eq .Release.Namespace $name }}
{{- fail "Install Planedeck in another namespace than planedeck-controllers, which is for the controllers alone" }}
{{- end }}
{{- if and $found (ne (dig "labels" "app.kubernetes.io/name" "" $found) $name) }}
{{- fail "The namespace planedeck-controllers exists, and Planedeck did not make it. Whoever can read its Secrets could reach every control plane that has controllers. Delete it, or set controllers.enabled=false" }}
{{- end }}
{{- /* One that "planedeck install" made is left as it is. */}}
{{- if or (not $found) (eq (dig "annotations" "meta.helm.sh/release-name" "" $found) .Release.Name) }}
{{- $metadata := include "planedeck.metadata" (list . $name) | fromYaml }}
apiVersion: v1
kind: Namespace
metadata: {{ mergeOverwrite $metadata (dict "labels" $made.labels) | toJson }}
---
{{- end }}
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {{- include "planedeck.metadata" (list . $name $name) | nindent 2 }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $name }} }
subjects: [{ kind: ServiceAccount, name: planedeck, namespace: {{ quote .Release.Namespace }} }]
---
{{- $proxy := first $made.policy.egress }}
{{- $_ := set (first $proxy.to).namespaceSelector.matchLabels "kubernetes.io/metadata.name" .Release.Namespace }}
{{- with (.Values.controllers | default dict).dnsPeers }}
{{- $_ := set (last $made.policy.egress) "to" . }}
{{- end }}
# The controllers act on what tenants write. Nothing reaches them, and they reach only Planedeck and the DNS that names it.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "planedeck.metadata" (list . "planedeck" $name) | nindent 2 }}
spec: {{- toYaml $made.policy | nindent 2 }}
{{- end }}
