apiVersion: v1
kind: Service
metadata:
  name: appsetd
  labels: {app.kubernetes.io/name: appsetd}
spec:
  selector: {app.kubernetes.io/name: appsetd}
  ports:
    - {name: webhook, port: 7000, targetPort: webhook}
    - {name: metrics, port: 8080, targetPort: metrics}
