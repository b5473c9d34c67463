# Headless, and listing unready pods too, since a restore is worth scraping.
apiVersion: v1
kind: Service
metadata:
  name: smokestream
  labels:
    app.kubernetes.io/name: smokestream
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector:
    app.kubernetes.io/name: smokestream
  ports:
    - name: monitor
      port: 9464
      targetPort: monitor
