# A StatefulSet, so that a restarted pod finds its state and need not restore all of it.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: smokestream
spec:
  serviceName: smokestream
  replicas: 2
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      app.kubernetes.io/name: smokestream
  template:
    metadata:
      labels:
        app.kubernetes.io/name: smokestream
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9464"
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 30
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        # Otherwise every start would open the state files to the group.
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: smokestream
          # Build deploy/Dockerfile and push it to your own registry.
          image: registry.example.org/smokestream:0.2.0
          args: [run]
          env:
            - name: SMOKESTREAM_CONFIG
              value: /etc/smokestream/smokestream.toml
            - name: SMOKESTREAM_STATE_DIR
              value: /var/lib/smokestream/state
            - name: SMOKESTREAM_KAFKA_SASL_PASSWORD
              valueFrom:
                secretKeyRef:
                  name: smokestream
                  key: password
          ports:
            - name: monitor
              containerPort: 9464
          # The endpoints may open only once Kafka has answered.
          startupProbe:
            httpGet:
              path: /healthz
              port: monitor
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet:
              path: /healthz
              port: monitor
            periodSeconds: 20
            timeoutSeconds: 5
          readinessProbe:
            httpGet:
              path: /readyz
              port: monitor
            periodSeconds: 5
            timeoutSeconds: 5
          resources:
            requests:
              cpu: 500m
              memory: 1Gi
            limits:
              memory: 2Gi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: state
              mountPath: /var/lib/smokestream
            - name: config
              mountPath: /etc/smokestream
            - name: authority
              mountPath: /etc/kafka
      volumes:
        - name: config
          configMap:
            name: smokestream
        - name: authority
          secret:
            secretName: smokestream
            items:
              - key: ca.pem
                path: ca.pem
  volumeClaimTemplates:
    - metadata:
        name: state
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests:
            storage: 10Gi
