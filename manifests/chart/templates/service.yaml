apiVersion: v1
kind: Service
metadata:
  {{- include "appsetd.metadata" . | nindent 2 }}
spec:
  selector:
    {{- include "appsetd.selector" . | nindent 4 }}
  ports:
    - {name: webhook, port: 7000, targetPort: webhook}
    - {name: metrics, port: 8080, targetPort: metrics}
