{{/* The parts of the pod that values add to. With --reuse-values, a release that is older than a value has none. */}}

{{- define "planedeck.image" -}}
{{- with .Values.image }}
{{- .repository }}:{{ .tag | default $.Chart.AppVersion }}{{ with .digest }}@{{ . }}{{ end }}
{{- end }}
{{- end }}

{{- define "planedeck.podLabels" -}}
{{- $given := include "planedeck.givenLabels" (list "podLabels" (.Values.podLabels | default dict)) | fromYaml }}
{{- mergeOverwrite (include "planedeck.labels" . | fromYaml) $given | toYaml }}
{{- end }}

{{- define "planedeck.spread" -}}
{{- $overNodes := dict "maxSkew" 1 "topologyKey" "kubernetes.io/hostname" "whenUnsatisfiable" "ScheduleAnyway" }}
{{- $pods := dict "matchLabels" (include "planedeck.selector" . | fromYaml) }}
{{- range .Values.topologySpreadConstraints | default (list $overNodes) }}
- {{ set (deepCopy .) "labelSelector" (.labelSelector | default $pods) | toJson }}
{{- end }}
{{- end }}

{{- define "planedeck.extraVolumes" -}}
{{- $restricted := list "configMap" "csi" "downwardAPI" "emptyDir" "ephemeral" "persistentVolumeClaim" "projected" "secret" }}
{{- range $volume := .Values.extraVolumes }}
{{- if has .name (list "webhook" "authorities" "snapshot-key") }}
{{- fail (printf "extraVolumes: the name %s belongs to one of the chart's own volumes. Choose another" .name) }}
{{- end }}
{{- range omit . "name" | keys }}
{{- if not (has . $restricted) }}
{{- fail (printf "extraVolumes: %s is a %s, which the restricted Pod Security Standard forbids. Use one of %s" $volume.name . (join ", " $restricted)) }}
{{- end }}
{{- end }}
- {{ toJson . }}
{{- end }}
{{- end }}

{{- define "planedeck.extraVolumeMounts" -}}
{{- $names := list }}
{{- range .Values.extraVolumes }}
{{- $names = append $names .name }}
{{- end }}
{{- range .Values.extraVolumeMounts }}
{{- if not (has .name $names) }}
{{- fail (printf "extraVolumeMounts: extraVolumes has no volume named %s" .name) }}
{{- end }}
{{- if regexMatch "^/(etc(/planedeck(/(ca|webhook|snapshots)(/.*)?)?)?)?$" (clean .mountPath) }}
{{- fail (printf "extraVolumeMounts: %s would cover the chart's own certificates or keys. Choose another path, such as /etc/planedeck/extra" .mountPath) }}
{{- end }}
- {{ toJson . }}
{{- end }}
{{- end }}
