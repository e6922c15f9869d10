# No image is published. Build deploy/Dockerfile, and push it where your cluster can pull it.
image:
  repository: planedeck
  # The chart's appVersion, if empty.
  tag: ''
  # Such as sha256:…. It then decides which image runs, whatever the tag says.
  digest: ''
  pullPolicy: IfNotPresent
imagePullSecrets: []

replicas: 2

# The name under which people reach Planedeck, over https. Ingress and HTTPRoute need it.
hostname: ''
# How many proxies in front add to X-Forwarded-For. Unset, it is 1 with an Ingress or HTTPRoute and otherwise 0.
trustedProxies: null

# For several management clusters, each with a Planedeck of its own.
cluster:
  # What people call this one, as a DNS label such as prod-eu.
  name: ''
  # blue, green, purple, orange, teal, pink, yellow or red. Empty picks one that differs from those of the links.
  colour: ''
  # The other Planedecks by name, such as prod-us: https://prod-us.planedeck.example.com. Their pages may read this
  # one's lists, as whoever opens them. Each needs a link back, and an OIDC client of its own.
  links: {}

ingress:
  enabled: false
  className: ''
  # These win over the chart's own, which lift the limits of ingress-nginx and Contour, and keep Traefik to TLS.
  annotations: {}
  # Empty where the controller has a default certificate.
  tlsSecretName: ''

httpRoute:
  enabled: false
  annotations: {}
  # Name the Gateway's HTTPS listener in sectionName, or the route is also served by its plain HTTP listeners.
  parentRefs: []
  # A duration, or "omit" for a gateway that refuses routes with timeouts. Empty means 0s, which is no limit,
  # unless Helm can see in the cluster a gateway that is not known to take timeouts.
  requestTimeout: ''

# Each of these is the flag of the same name. Empty means what the cluster shows.
kplane:
  naming: ''
  namespacePrefix: ''
  # Where the kplane CLI installs it. Explore and live checks connect only to URLs that are named here.
  sharedApiUrl: https://kplane-apiserver.kplane-system.svc.cluster.local:6443
  externalApiUrl: ''
  allowOrigins: []
  systemGroups: []
  # PEM.
  tenantCa: ''

access:
  # True gives editors and owners the operator's kubeconfig: an admin token whose use is not logged, and which works
  # after they are removed. Otherwise only platform admins get it, and the same download gives members a personal one.
  sharedKubeconfig: false
  # PEM. The CA of the hostname's certificate, if laptops do not trust it. It goes into each kubeconfig.
  publicCa: ''

snapshots:
  # Snapshots are off while this is empty. It holds every tenant's Secrets, encrypted.
  bucket: ''
  prefix: ''
  region: ''
  # The URL of an S3 server that is not AWS's.
  endpoint: ''
  # The Secret, in the release's namespace, with AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY. Empty for the pod's own identity.
  credentialsSecretName: ''
  # The Secret whose "key" is a file as age-keygen writes it. Empty means one that Planedeck makes, in the Secret snapshot-key,
  # and then no snapshot is taken until a platform admin has downloaded it.
  keySecretName: ''
  # How much each organisation may store, with its projects, such as 100Gi. Empty means 20Gi.
  limit: ''

activity:
  # How long the bucket of the snapshots keeps Activity, such as 90d. Empty means 365d.
  retention: ''

# A kube-controller-manager and a kube-scheduler for each control plane that asks for them and is in use. They run in the
# namespace planedeck-controllers, which the chart makes. Turning this off deletes that namespace, and so stops them.
controllers:
  enabled: true
  # Repositories, without a tag. The tag is the shared server's Kubernetes version.
  controllerManagerImage: registry.k8s.io/kube-controller-manager
  schedulerImage: registry.k8s.io/kube-scheduler
  # For each of their containers. Empty means Planedeck's own defaults.
  resources: {}
  # Where their pods may send DNS queries, as a NetworkPolicy's peers. Empty means the pods k8s-app=kube-dns in kube-system.
  # NodeLocal DNSCache needs its address, such as [{ipBlock: {cidr: 169.254.20.10/32}}].
  dnsPeers: []

tenants:
  # Copy every Role and RoleBinding down the tenant tree. The rights that this needs amount to cluster admin.
  inheritRbac: false
  # Marks of further tools whose objects are left alone, such as Kyverno=label:KEY.
  managedBy: []
  # Give roles that can write although webhook.enabled is false. Any editor can then destroy another tenant's data.
  withoutWebhook: false
  selfService:
    # Anyone in one of these groups may make one organisation, and owns it.
    groups: []
    quota: 3
  # Where people ask for a tenant, or for more quota.
  helpUrl: ''

pipelines:
  # The OIDC issuers of the CI systems whose jobs may sign in, such as https://token.actions.githubusercontent.com and
  # https://gitlab.com. With any, the chart makes the namespace planedeck-pipelines, and Planedeck may make tokens there.
  issuers: []

oidc:
  # Single sign-on is off while this is empty.
  issuer: ''
  clientId: ''
  # The Secret, in the release's namespace, that holds the client secret. Empty for a public client.
  secretName: ''
  secretKey: clientSecret
  # How to send the secret: basic, basic-unencoded or post. Empty means basic where the provider offers it.
  clientAuth: ''
  # Empty means openid, email, profile, and offline_access where the provider offers it. Dex sends groups only for
  # [openid, email, profile, offline_access, groups].
  scopes: []
  # Added to the sign-in request. Google renews a login only with {access_type: offline, prompt: consent}.
  authParams: {}
  # PEM.
  ca: ''
  # For an API server that does not trust the provider. The right to impersonate amounts to cluster admin.
  impersonate:
    enabled: false
    prefix: 'oidc:'
    usernameClaim: email
    groupsClaim: groups

# Without it, kubectl and GitOps bypass the guards.
webhook:
  enabled: true
  # In the pod. A private GKE cluster's firewall lets the API server reach 10250, but not 9443.
  port: 9443
  # helm: made at install, kept across upgrades, and good for ten years.
  # cert-manager: for tools that render the chart without the cluster, as Argo CD does.
  certificate: helm
  # The secret by which the webhook knows the API server: 32 to 200 lower-case letters and digits. If empty, one is made
  # at install and kept across upgrades. A tool that renders the chart without the cluster makes a new one each time.
  pathSecret: ''
  # PEM. Take reviews only from an API server that shows a certificate from this CA.
  clientCa: ''
  # If given, a NetworkPolicy lets only these, the API servers' addresses, reach the webhook's port.
  allowedCidrs: []

metrics:
  enabled: true
  serviceMonitor: false
  # How often the ServiceMonitor is scraped, such as 30s. Empty means Prometheus's own interval.
  interval: ''
  # On both the ServiceMonitor and the PrometheusRule. kube-prometheus-stack needs {release: ITS-RELEASE-NAME}.
  labels: {}
  alerts:
    # A PrometheusRule, for the Prometheus Operator.
    enabled: false
    # On the PrometheusRule alone.
    labels: {}
    # Where you serve this release's docs folder. Each alert's runbook_url starts with it.
    manualUrl: docs
  dashboard:
    # A ConfigMap with a Grafana dashboard, for the sidecar of Grafana's chart.
    enabled: false
    # Where the sidecar looks. Empty means the release's namespace.
    namespace: ''
    # What the sidecar selects by. Empty means {grafana_dashboard: '1'}.
    labels: {}
    # Such as {grafana_folder: Platform}.
    annotations: {}

rbac:
  # Turn off where "planedeck install" has made them, and goes on keeping them.
  createRoles: true
  # Subjects to bind to planedeck-admin, such as {kind: Group, name: platform}.
  platformAdmins: []

resources:
  requests:
    cpu: 250m
    memory: 512Mi
  limits:
    # 100,000 control planes need 4Gi.
    memory: 2Gi

extraArgs: []
extraEnv: []
# Only of the kinds that the restricted Pod Security Standard allows, so no hostPath.
extraVolumes: []
# They may not cover the chart's own files in /etc/planedeck.
extraVolumeMounts: []

# On every object of the chart, and on the pods. Neither these nor podLabels can replace one of the chart's own labels.
commonLabels: {}
podLabels: {}
podAnnotations: {}
deploymentAnnotations: {}
service:
  annotations: {}
serviceAccount:
  # For the pod's own identity, such as eks.amazonaws.com/role-arn.
  annotations: {}

# Takes runAsUser, runAsGroup, fsGroup, supplementalGroups and seccompProfile. Nothing here can make the pods root or unconfined.
podSecurityContext: {}
priorityClassName: ''
nodeSelector: {}
tolerations: []
affinity: {}
# Empty spreads the pods over nodes where that is possible. A constraint with no labelSelector gets that of the pods.
topologySpreadConstraints: []
