# Two replicas behind nginx, which finds the one that has a crawl or a screenshot. Needs your own
# image, the Secret browserfetch and the ConfigMap browserfetch-proxy. See docs/deployment.md.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: browserfetch
spec:
  replicas: 2
  serviceName: browserfetch
  podManagementPolicy: Parallel
  selector:
    matchLabels: {app: browserfetch}
  template:
    metadata:
      labels: {app: browserfetch}
    spec:
      automountServiceAccountToken: false
      # Otherwise the Service below sets BROWSERFETCH_PORT to a tcp:// address.
      enableServiceLinks: false
      terminationGracePeriodSeconds: 205
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        # Chromium's sandbox needs a user namespace, which RuntimeDefault denies.
        seccompProfile: {type: Unconfined}
      containers:
        - name: browserfetch
          image: browserfetch:0.3.0
          args: [serve, --host, 0.0.0.0]
          env:
            - name: BROWSERFETCH_TOKEN
              valueFrom:
                secretKeyRef: {name: browserfetch, key: token}
            - name: NAMESPACE
              valueFrom:
                fieldRef: {fieldPath: metadata.namespace}
            - name: BROWSERFETCH_SERVER_NAMES
              value: >-
                browserfetch browserfetch.$(NAMESPACE) browserfetch.$(NAMESPACE).svc
                browserfetch.$(NAMESPACE).svc.cluster.local
          ports:
            - {name: http, containerPort: 8000}
          readinessProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            initialDelaySeconds: 20
            timeoutSeconds: 10
            failureThreshold: 6
          lifecycle:
            preStop: # Requests keep arriving until every node has dropped the endpoint.
              exec: {command: [sleep, "5"]}
          resources:
            requests: {cpu: "1", memory: 1Gi}
            limits: {memory: 4Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
            - {name: home, mountPath: /home/browserfetch}
      volumes:
        - {name: tmp, emptyDir: {}}
        - {name: home, emptyDir: {}}
---
# The names in nginx.conf. A Service keeps its address when its pod is replaced.
apiVersion: v1
kind: Service
metadata:
  name: replica-1
spec:
  selector: {statefulset.kubernetes.io/pod-name: browserfetch-0}
  ports:
    - {name: http, port: 8000, targetPort: http}
---
apiVersion: v1
kind: Service
metadata:
  name: replica-2
spec:
  selector: {statefulset.kubernetes.io/pod-name: browserfetch-1}
  ports:
    - {name: http, port: 8000, targetPort: http}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: browserfetch-proxy
spec:
  replicas: 2
  selector:
    matchLabels: {app: browserfetch-proxy}
  template:
    metadata:
      labels: {app: browserfetch-proxy}
    spec:
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 205
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: nginx
          image: nginxinc/nginx-unprivileged:stable-alpine
          ports:
            - {name: http, containerPort: 8080}
          readinessProbe:
            tcpSocket: {port: http}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /etc/nginx/conf.d}
      volumes:
        - name: config
          configMap: {name: browserfetch-proxy}
---
apiVersion: v1
kind: Service
metadata:
  name: browserfetch
spec:
  selector: {app: browserfetch-proxy}
  ports:
    - {name: http, port: 8000, targetPort: http}
---
# A second wall behind the guard: it holds even if the browser is taken over.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: browserfetch
spec:
  podSelector:
    matchLabels: {app: browserfetch}
  policyTypes: [Egress]
  egress:
    - to:
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: kube-system}
          podSelector:
            matchLabels: {k8s-app: kube-dns}
      ports:
        - {protocol: UDP, port: 53}
        - {protocol: TCP, port: 53}
    - to:
        - ipBlock:
            cidr: 0.0.0.0/0
            except:
              - 0.0.0.0/8
              - 10.0.0.0/8
              - 100.64.0.0/10
              - 127.0.0.0/8
              - 168.63.129.16/32
              - 169.254.0.0/16
              - 172.16.0.0/12
              - 192.0.0.0/24
              - 192.0.2.0/24
              - 192.88.99.0/24
              - 192.168.0.0/16
              - 198.18.0.0/15
              - 198.51.100.0/24
              - 203.0.113.0/24
              - 224.0.0.0/4
              - 240.0.0.0/4
        - ipBlock:
            cidr: 2000::/3
            except: ["2001::/23", "2001:db8::/32", "2002::/16", "3fff::/20"]
      ports:
        - {protocol: TCP}
