{{- if .Values.crds.install }}
{{- $crd := .Files.Get (ternary "files/crd-full.yaml" "files/crd-minimal.yaml" .Values.crds.full) | fromYaml }}
{{- $annotations := mergeOverwrite $crd.metadata.annotations (.Values.crds.annotations | default dict) }}
{{- if .Values.crds.keep }}
{{- $_ := set $annotations "helm.sh/resource-policy" "keep" }}
{{- end }}
{{- toYaml $crd }}
{{- end }}
