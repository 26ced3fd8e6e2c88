{{- if .Values.browser.enabled }}
{{- $browser := .Values.browser }}
{{- $name := printf "%s-browser" .Release.Name }}
{{- $bucket := .Values.store | trimPrefix "s3://" | splitList "/" | first }}
{{- /* It reads crawled pages. With a name of its own, the network policies keep it from the code server and Postgres. */}}
{{- $labels := dict "app.kubernetes.io/name" "techpulse-browser" "app.kubernetes.io/instance" .Release.Name }}
{{- /* From inside the pod, because the kubelet cannot reach its loopback address. */}}
{{- $probe := list "python" "-c" "import urllib.request as r; r.urlopen('http://127.0.0.1:3001/health')" }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ $name }}
  labels: {{ toJson $labels }}
  annotations: {{ merge (deepCopy .Values.serviceAccount.browserAnnotations) .Values.serviceAccount.annotations | toJson }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}
  labels: {{ toJson $labels }}
spec:
  replicas: 1
  # Two would overwrite each other's labels.
  strategy: {type: Recreate}
  selector:
    matchLabels: {{ toJson $labels }}
  template:
    metadata:
      labels: {{ toJson $labels }}
      annotations:
        checksum/settings: {{ include (print .Template.BasePath "/settings.yaml") . | sha256sum }}
    spec:
      serviceAccountName: {{ $name }}
      automountServiceAccountToken: false
      {{- include "techpulse.pod" . | nindent 6 }}
        - {name: browser-tmp, emptyDir: {}}
      containers:
        - name: browser
          image: {{ quote .Values.image }}
          imagePullPolicy: {{ .Values.imagePullPolicy }}
          args:
            - techpulse
            - browse
            - --host={{ ternary "0.0.0.0" "127.0.0.1" $browser.service }}
            - --port=3001
            - {{ $browser.labels | default (printf "s3://%s/labels/labels.jsonl" $bucket) | printf "--labels=%s" | quote }}
            {{- if $browser.service }}
            {{- range concat (list $name (urlParse $browser.url).hostname) $browser.allowedHosts | uniq }}
            - {{ printf "--allow-host=%s" . | quote }}
            {{- end }}
            {{- end }}
            {{- if $browser.unredacted }}
            - --unredacted
            {{- end }}
          securityContext: {{- include "techpulse.lockedDown" . | nindent 12 }}
          resources: {{ toJson $browser.resources }}
          {{- include "techpulse.envFrom" . | nindent 10 }}
          volumeMounts:
            - {name: browser-tmp, mountPath: /tmp}
            {{- range .Values.volumeMounts }}
            - {{ toJson . }}
            {{- end }}
          readinessProbe:
            exec: {command: {{ toJson $probe }}}
            timeoutSeconds: 10
          livenessProbe:
            exec: {command: {{ toJson $probe }}}
            initialDelaySeconds: 120
            periodSeconds: 60
            timeoutSeconds: 20
{{- if $browser.service }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}
  labels: {{ toJson $labels }}
spec:
  selector: {{ toJson $labels }}
  ports: [{port: 3001}]
{{- end }}
{{- end }}
