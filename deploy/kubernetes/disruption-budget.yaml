apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: smokestream
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: smokestream
