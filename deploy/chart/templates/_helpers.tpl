{{/* A cluster has one Planedeck, since its claims live in one namespace. So names do not depend on the release. */}}

{{- define "planedeck.selector" -}}
app.kubernetes.io/name: planedeck
{{- end }}

{{- define "planedeck.labels" -}}
{{ include "planedeck.selector" . }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- with .Values.commonLabels }}
{{ include "planedeck.givenLabels" (list "commonLabels" .) }}
{{- end }}
{{- end }}

{{/*
Takes a value's name and its labels. Besides the chart's own, it refuses those that mean something on a Namespace, a
ClusterRole or one of Planedeck's records.
*/}}
{{- define "planedeck.givenLabels" -}}
{{- $reserved := `^(app\.kubernetes\.io/(name|instance|version|managed-by)$|(pod-security\.kubernetes\.io|rbac\.authorization\.k8s\.io|planedeck\.dev)/)` }}
{{- range $key, $_ := last . }}
{{- if regexMatch $reserved $key }}
{{- fail (printf "%s may not set %s, because selectors or permissions depend on it. Use another key" (first $) $key) }}
{{- end }}
{{- end }}
{{- toYaml (last .) }}
{{- end }}

{{/* Takes the root context, and further labels. Nothing of Planedeck's selects these objects, so the given labels win. */}}
{{- define "planedeck.monitoringMetadata" -}}
{{- $root := first . }}
{{- $metadata := include "planedeck.metadata" (list $root "planedeck" $root.Release.Namespace) | fromYaml }}
{{- $_ := mergeOverwrite $metadata.labels ($root.Values.metrics.labels | default dict) (last . | default dict) }}
{{- toJson $metadata }}
{{- end }}

{{/* Takes the root context, a name, and for a namespaced object its namespace. */}}
{{- define "planedeck.metadata" -}}
name: {{ index . 1 }}
{{- if eq (len .) 3 }}
namespace: {{ index . 2 | quote }}
{{- end }}
labels: {{- include "planedeck.labels" (first .) | nindent 2 }}
{{- end }}

{{- define "planedeck.authorities" -}}
{{- $all := dict "tenant.crt" .Values.kplane.tenantCa "public.crt" (.Values.access | default dict).publicCa "oidc.crt" .Values.oidc.ca "webhook-client.crt" .Values.webhook.clientCa }}
{{- range $file, $pem := $all }}
{{- if $pem }}
{{ $file }}: {{ $pem | quote }}
{{- end }}
{{- end }}
{{- end }}

{{/* With --reuse-values, a release that is older than this value has none. */}}
{{- define "planedeck.webhookPort" -}}
{{- $port := .Values.webhook.port | default 9443 | int }}
{{- if or (eq $port 4480) (and .Values.metrics.enabled (eq $port 9090)) }}
{{- fail "webhook.port must differ from the dashboard's port, 4480, and the metrics' port, 9090" }}
{{- end }}
{{- $port }}
{{- end }}

{{/* Not empty if this installation runs controllers. With --reuse-values, a release that is older than them has no such value. */}}
{{- define "planedeck.runsControllers" -}}
{{- if dig "enabled" true (.Values.controllers | default dict) }}yes{{ end }}
{{- end }}

{{/*
Not empty if Helm can see a gateway that may refuse a route with timeouts, as GKE's does. A class is judged as for the
routes that Planedeck writes: by its annotation, else its features, else a controller that may list none.
*/}}
{{- define "planedeck.gatewayLacksTimeouts" -}}
{{- $api := "gateway.networking.k8s.io/v1" }}
{{- with lookup "apiextensions.k8s.io/v1" "CustomResourceDefinition" "" "httproutes.gateway.networking.k8s.io" }}
{{- $schema := toJson .spec.versions }}
{{- if and (contains `"backendRefs":` $schema) (not (contains `"timeouts":` $schema)) }}yes{{ end }}
{{- range $.Values.httpRoute.parentRefs }}
{{- with lookup $api "Gateway" (.namespace | default $.Release.Namespace) .name }}
{{- with lookup $api "GatewayClass" "" .spec.gatewayClassName }}
{{- $said := dig "metadata" "annotations" "planedeck.dev/request-timeouts" "" . }}
{{- $isListed := dig "status" "supportedFeatures" list . | toJson | contains `"HTTPRouteRequestTimeout"` }}
{{- $isKnown := list "gateway.envoyproxy.io/gatewayclass-controller" "projectcontour.io/gateway-controller" | has .spec.controllerName }}
{{- if or (eq $said "false") (not (or (eq $said "true") $isListed $isKnown)) }}yes{{ end }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}

{{/* The value of --link. What Planedeck would refuse at its start is refused here, before any pod is replaced. */}}
{{- define "planedeck.links" -}}
{{- $cluster := .Values.cluster }}
{{- $links := list }}
{{- range $name, $url := $cluster.links }}
{{- $_ := required "cluster.links needs cluster.name" $cluster.name }}
{{- $hostname := required "cluster.links needs hostname, since the other Planedecks link back to it" $.Values.hostname }}
{{- if or (eq $name $cluster.name) (eq (urlParse $url).hostname $hostname) }}
{{- fail (printf "cluster.links.%s has this Planedeck's own name or hostname. List only the other clusters" $name) }}
{{- end }}
{{- $links = append $links (printf "%s=%s" $name $url) }}
{{- end }}
{{- if ne (len $links) (len (values ($cluster.links | default dict) | uniq)) }}
{{- fail "cluster.links has the same URL twice" }}
{{- end }}
{{- join "," $links }}
{{- end }}

{{- define "planedeck.args" -}}
{{- $isExposed := or .Values.ingress.enabled .Values.httpRoute.enabled }}
{{- $proxies := kindIs "invalid" .Values.trustedProxies | ternary (ternary 1 0 $isExposed) .Values.trustedProxies }}
{{- $flags := dict "host" "0.0.0.0" "port" "4480" "log-format" "json" "shutdown-delay" "5" "trusted-proxies" (toString $proxies) }}
{{- with .Values.hostname }}
{{- $_ := set $flags "public-url" (printf "https://%s" .) }}
{{- end }}
{{- with .Values.cluster }}
{{- if and .colour (not .name) }}
{{- fail "cluster.colour needs cluster.name" }}
{{- end }}
{{- $_ := merge $flags (dict "name" .name "colour" .colour "link" (include "planedeck.links" $)) }}
{{- end }}
{{- $_ := set $flags "tenant-ca" (and .Values.kplane.tenantCa "/etc/planedeck/ca/tenant.crt") }}
{{- with .Values.access }}
{{- $_ := set $flags "public-ca" (and .publicCa "/etc/planedeck/ca/public.crt") }}
{{- $_ := set $flags "shared-kubeconfig" (eq (toString .sharedKubeconfig) "true" | ternary "on" "") }}
{{- end }}
{{- with .Values.activity }}
{{- $_ := set $flags "activity-retention" .retention }}
{{- end }}
{{- with .Values.snapshots }}
{{- $_ := set $flags "snapshot-limit" .limit }}
{{- $_ := set $flags "snapshot-store" (and .bucket (printf "s3://%s/%s" .bucket (.prefix | default ""))) }}
{{- $_ := set $flags "snapshot-key" (and .keySecretName "/etc/planedeck/snapshots/key") }}
{{- end }}
{{- if include "planedeck.runsControllers" . }}
{{- $_ := set $flags "controllers-url" (printf "https://planedeck.%s.svc:6443" .Release.Namespace) }}
{{- with .Values.controllers }}
{{- $_ := merge $flags (dict "controller-manager-image" .controllerManagerImage "scheduler-image" .schedulerImage) }}
{{- $_ := set $flags "controllers-resources" (and .resources (toJson .resources)) }}
{{- end }}
{{- end }}
{{- $_ := set $flags "system-group" (join "," .Values.kplane.systemGroups) }}
{{- if .Values.metrics.enabled }}
{{- $_ := set $flags "metrics-port" "9090" }}
{{- end }}
{{- if .Values.webhook.enabled }}
{{- $_ := merge $flags (dict "webhook-port" (include "planedeck.webhookPort" .) "webhook-cert" "/etc/planedeck/webhook/tls.crt" "webhook-key" "/etc/planedeck/webhook/tls.key") }}
{{- $_ := set $flags "webhook-client-ca" (and .Values.webhook.clientCa "/etc/planedeck/ca/webhook-client.crt") }}
{{- end }}
{{- $_ := set $flags "pipeline-issuer" (join "," (.Values.pipelines | default dict).issuers) }}
{{- $_ := set $flags "managed-by" (join "," .Values.tenants.managedBy) }}
{{- $_ := set $flags "help-url" .Values.tenants.helpUrl }}
{{- with .Values.tenants.selfService }}
{{- $_ := set $flags "self-service-group" (join "," .groups) }}
{{- $_ := set $flags "self-service-quota" (and .groups .quota (int .quota | toString)) }}
{{- end }}
- serve
{{- if .Values.tenants.inheritRbac }}
- --inherit-rbac
{{- end }}
{{- with .Values.oidc }}
{{- if .issuer }}
{{- $_ := merge $flags (dict "oidc-issuer" .issuer "oidc-client-id" (required "oidc.issuer needs oidc.clientId" .clientId)) }}
{{- $_ := merge $flags (dict "oidc-scopes" (join " " .scopes) "oidc-ca" (and .ca "/etc/planedeck/ca/oidc.crt")) }}
{{- $_ := set $flags "oidc-client-auth" .clientAuth }}
{{- range $name, $value := .authParams }}
- {{ printf "--oidc-auth-param=%s=%s" $name $value | quote }}
{{- end }}
{{- if .impersonate.enabled }}
{{- $_ := merge $flags (dict "oidc-prefix" .impersonate.prefix "oidc-username-claim" .impersonate.usernameClaim "oidc-groups-claim" .impersonate.groupsClaim) }}
- --oidc-impersonate
{{- end }}
{{- else if .impersonate.enabled }}
{{- fail "oidc.impersonate needs oidc.issuer" }}
{{- end }}
{{- end }}
{{- range $name, $value := $flags }}
{{- if $value }}
- {{ printf "--%s=%s" $name $value | quote }}
{{- end }}
{{- end }}
{{- range .Values.extraArgs }}
- {{ quote . }}
{{- end }}
{{- end }}

{{/* As variables, so that doctor, audit and migrate have them too when they are run in the pod. */}}
{{- define "planedeck.kplaneEnv" -}}
{{- range $name, $value := dict "NAMING" .naming "NAMESPACE_PREFIX" .namespacePrefix "SHARED_API_URL" .sharedApiUrl "EXTERNAL_API_URL" .externalApiUrl "ALLOW_ORIGIN" (join "," .allowOrigins) }}
{{- if $value }}
- { name: PLANEDECK_{{ $name }}, value: {{ quote $value }} }
{{- end }}
{{- end }}
{{- end }}
