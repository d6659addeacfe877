# A shared `iskra server`, whose executors come and go with its load. It needs accounts.yaml, and the Secrets
# iskra-server-token and iskra-server-tls. Change the image in both places. See docs/kubernetes.md.

apiVersion: v1
kind: ConfigMap
metadata:
  name: iskra-server
data:
  spark-defaults.conf: |
    spark.master                                              k8s://kubernetes.default.svc
    spark.kubernetes.container.image                          example.com/iskra:latest
    spark.kubernetes.authenticate.executor.serviceAccountName iskra-executor
    spark.kubernetes.executor.podTemplateFile                 /etc/iskra/executor.yaml
    spark.driver.memory                                       1500m
    spark.executor.memory                                     2g
    spark.dynamicAllocation.enabled                           true
    spark.dynamicAllocation.maxExecutors                      8
    spark.scheduler.mode                                      FAIR
    # These go with the pod. To keep tables, name a folder on S3 or HDFS and a metastore, or mount a volume here.
    spark.sql.warehouse.dir                                   /home/iskra/warehouse
  executor.yaml: |
    spec:
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - securityContext:
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: iskra-server
spec:
  replicas: 1 # sessions live in one process
  strategy:
    type: Recreate
  selector:
    matchLabels: {app: iskra-server}
  template:
    metadata:
      labels: {app: iskra-server}
    spec:
      serviceAccountName: iskra
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: server
          image: example.com/iskra:latest
          args: [server, --host=0.0.0.0, --tls-cert=/etc/tls/tls.crt, --tls-key=/etc/tls/tls.key]
          env:
            - name: SPARK_CONF_DIR
              value: /etc/iskra
            - name: SPARK_CONNECT_AUTHENTICATE_TOKEN
              valueFrom:
                secretKeyRef: {name: iskra-server-token, key: token}
          ports:
            - {name: connect, containerPort: 15002}
            - {name: thrift, containerPort: 10000}
            - {name: postgres, containerPort: 15432}
          readinessProbe:
            tcpSocket: {port: connect}
          resources:
            requests: {cpu: 500m, memory: 2Gi}
            limits: {memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: conf, mountPath: /etc/iskra}
            - {name: tls, mountPath: /etc/tls}
            - {name: home, mountPath: /home/iskra}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: conf, configMap: {name: iskra-server}}
        - {name: tls, secret: {secretName: iskra-server-tls}}
        - {name: home, emptyDir: {}}
        - {name: tmp, emptyDir: {}}
---
apiVersion: v1
kind: Service
metadata:
  name: iskra-server
spec:
  selector: {app: iskra-server}
  ports:
    - {name: connect, port: 15002}
    - {name: thrift, port: 10000}
    - {name: postgres, port: 15432}
