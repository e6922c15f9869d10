# Generated from the source. To bring it up to date: npx vitest run chart --project=unit --update
planedeck-admin:
  - apiGroups:
      - controlplane.kplane.dev
    resources:
      - controlplanes
      - controlplaneregistrations
      - controlplaneendpoints
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - gateway.networking.k8s.io
    resources:
      - httproutes
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - ""
    resources:
      - events
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - planedeck.dev
    resources:
      - blueprints
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - controlplane.kplane.dev
    resources:
      - controlplanes/contents
    verbs:
      - get
  - apiGroups:
      - controlplane.kplane.dev
    resources:
      - controlplanes
      - controlplaneregistrations
    verbs:
      - create
      - update
      - patch
      - delete
  - apiGroups:
      - planedeck.dev
    resources:
      - blueprints
    verbs:
      - create
      - update
      - patch
      - delete
  - apiGroups:
      - controlplane.kplane.dev
    resources:
      - controlplanes/kubeconfig
    verbs:
      - get
  - apiGroups:
      - controlplane.kplane.dev
    resources:
      - controlplanes/controllers
      - controlplanes/credentials
      - controlplanes/protection
    verbs:
      - update
  - apiGroups:
      - rbac.authorization.k8s.io
    resources:
      - rolebindings
    verbs:
      - get
      - list
      - watch
      - create
      - update
      - patch
      - delete
  - apiGroups:
      - rbac.authorization.k8s.io
    resources:
      - roles
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - rbac.authorization.k8s.io
    resources:
      - clusterroles
    verbs:
      - bind
    resourceNames:
      - planedeck-owner
      - planedeck-editor
      - planedeck-reader
      - planedeck-viewer
  - apiGroups:
      - ""
    resources:
      - resourcequotas
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - planedeck.dev
    resources:
      - tenants
    verbs:
      - create
      - update
      - delete
  - apiGroups:
      - planedeck.dev
    resources:
      - platform
    verbs:
      - admin
  - apiGroups:
      - controlplane.kplane.dev
    resources:
      - controlplaneclasses
      - controlplaneendpoints
    verbs:
      - get
      - list
      - watch
      - create
      - update
      - patch
      - delete
  - apiGroups:
      - planedeck.dev
    resources:
      - clusterblueprints
      - addons
    verbs:
      - get
      - list
      - watch
      - create
      - update
      - patch
      - delete
  - apiGroups:
      - planedeck.dev
    resources:
      - organisations
    verbs:
      - get
      - list
      - watch
      - create
      - update
      - patch
      - delete
  - apiGroups:
      - gateway.networking.k8s.io
    resources:
      - httproutes
      - referencegrants
    verbs:
      - get
      - list
      - watch
      - create
      - update
      - patch
      - delete
  - apiGroups:
      - ""
    resources:
      - namespaces
    verbs:
      - get
      - list
      - watch
planedeck-owner:
  - apiGroups:
      - controlplane.kplane.dev
    resources:
      - controlplanes
      - controlplaneregistrations
      - controlplaneendpoints
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - gateway.networking.k8s.io
    resources:
      - httproutes
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - ""
    resources:
      - events
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - planedeck.dev
    resources:
      - blueprints
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - controlplane.kplane.dev
    resources:
      - controlplanes/contents
    verbs:
      - get
  - apiGroups:
      - controlplane.kplane.dev
    resources:
      - controlplanes
      - controlplaneregistrations
    verbs:
      - create
      - update
      - patch
      - delete
  - apiGroups:
      - planedeck.dev
    resources:
      - blueprints
    verbs:
      - create
      - update
      - patch
      - delete
  - apiGroups:
      - controlplane.kplane.dev
    resources:
      - controlplanes/kubeconfig
    verbs:
      - get
  - apiGroups:
      - controlplane.kplane.dev
    resources:
      - controlplanes/controllers
      - controlplanes/credentials
      - controlplanes/protection
    verbs:
      - update
  - apiGroups:
      - rbac.authorization.k8s.io
    resources:
      - rolebindings
    verbs:
      - get
      - list
      - watch
      - create
      - update
      - patch
      - delete
  - apiGroups:
      - rbac.authorization.k8s.io
    resources:
      - roles
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - rbac.authorization.k8s.io
    resources:
      - clusterroles
    verbs:
      - bind
    resourceNames:
      - planedeck-owner
      - planedeck-editor
      - planedeck-reader
      - planedeck-viewer
  - apiGroups:
      - ""
    resources:
      - resourcequotas
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - planedeck.dev
    resources:
      - tenants
    verbs:
      - create
      - update
      - delete
planedeck-editor:
  - apiGroups:
      - controlplane.kplane.dev
    resources:
      - controlplanes
      - controlplaneregistrations
      - controlplaneendpoints
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - gateway.networking.k8s.io
    resources:
      - httproutes
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - ""
    resources:
      - events
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - planedeck.dev
    resources:
      - blueprints
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - controlplane.kplane.dev
    resources:
      - controlplanes/contents
    verbs:
      - get
  - apiGroups:
      - controlplane.kplane.dev
    resources:
      - controlplanes
      - controlplaneregistrations
    verbs:
      - create
      - update
      - patch
      - delete
  - apiGroups:
      - planedeck.dev
    resources:
      - blueprints
    verbs:
      - create
      - update
      - patch
      - delete
  - apiGroups:
      - controlplane.kplane.dev
    resources:
      - controlplanes/kubeconfig
    verbs:
      - get
planedeck-reader:
  - apiGroups:
      - controlplane.kplane.dev
    resources:
      - controlplanes
      - controlplaneregistrations
      - controlplaneendpoints
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - gateway.networking.k8s.io
    resources:
      - httproutes
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - ""
    resources:
      - events
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - planedeck.dev
    resources:
      - blueprints
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - controlplane.kplane.dev
    resources:
      - controlplanes/contents
    verbs:
      - get
planedeck-viewer:
  - apiGroups:
      - controlplane.kplane.dev
    resources:
      - controlplanes
      - controlplaneregistrations
      - controlplaneendpoints
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - gateway.networking.k8s.io
    resources:
      - httproutes
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - ""
    resources:
      - events
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - planedeck.dev
    resources:
      - blueprints
    verbs:
      - get
      - list
      - watch
planedeck-service:
  - apiGroups:
      - controlplane.kplane.dev
    resources:
      - controlplanes
      - controlplaneregistrations
    verbs:
      - patch
  - apiGroups:
      - controlplane.kplane.dev
    resources:
      - controlplanes
    verbs:
      - delete
  - apiGroups:
      - planedeck.dev
    resources:
      - tenants
    verbs:
      - update
  - apiGroups:
      - controlplane.kplane.dev
    resources:
      - controlplanes
      - controlplaneregistrations
      - controlplaneclasses
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - planedeck.dev
    resources:
      - blueprints
      - clusterblueprints
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - planedeck.dev
    resources:
      - addons
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - planedeck.dev
    resources:
      - addons/status
    verbs:
      - patch
  - apiGroups:
      - controlplane.kplane.dev
    resources:
      - controlplaneendpoints
    verbs:
      - get
      - list
      - watch
      - create
      - update
      - patch
      - delete
  - apiGroups:
      - gateway.networking.k8s.io
    resources:
      - httproutes
      - referencegrants
    verbs:
      - get
      - list
      - watch
      - create
      - update
      - patch
      - delete
  - apiGroups:
      - rbac.authorization.k8s.io
    resources:
      - roles
      - rolebindings
      - clusterroles
      - clusterrolebindings
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - ""
    resources:
      - namespaces
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - gateway.networking.k8s.io
    resources:
      - gatewayclasses
      - gateways
      - backendtlspolicies
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - apiextensions.k8s.io
    resources:
      - customresourcedefinitions
    verbs:
      - get
      - list
      - watch
    resourceNames:
      - blueprints.planedeck.dev
      - clusterblueprints.planedeck.dev
      - organisations.planedeck.dev
      - addons.planedeck.dev
      - httproutes.gateway.networking.k8s.io
  - apiGroups:
      - networking.k8s.io
    resources:
      - ingresses
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - discovery.k8s.io
    resources:
      - endpointslices
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - ""
    resources:
      - services
      - secrets
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - apps
    resources:
      - deployments
    verbs:
      - get
      - list
      - watch
    resourceNames:
      - kplane-apiserver
  - apiGroups:
      - coordination.k8s.io
    resources:
      - leases
    verbs:
      - get
      - list
      - watch
    resourceNames:
      - 4204839e.kplane.dev
  - apiGroups:
      - ""
    resources:
      - configmaps
    verbs:
      - get
      - list
      - watch
    resourceNames:
      - operator-config
      - kplane-management
  - apiGroups:
      - admissionregistration.k8s.io
    resources:
      - mutatingwebhookconfigurations
      - validatingwebhookconfigurations
    verbs:
      - get
      - list
      - watch
    resourceNames:
      - planedeck
  - apiGroups:
      - authorization.k8s.io
    resources:
      - subjectaccessreviews
    verbs:
      - create
  - apiGroups:
      - ""
    resources:
      - namespaces
    verbs:
      - create
      - delete
  - apiGroups:
      - ""
    resources:
      - resourcequotas
    verbs:
      - get
      - list
      - watch
      - create
  - apiGroups:
      - ""
    resources:
      - resourcequotas
    verbs:
      - update
      - delete
    resourceNames:
      - planedeck-tenant
  - apiGroups:
      - rbac.authorization.k8s.io
    resources:
      - rolebindings
    verbs:
      - create
      - update
      - patch
      - delete
  - apiGroups:
      - rbac.authorization.k8s.io
    resources:
      - clusterroles
    verbs:
      - bind
    resourceNames:
      - planedeck-owner
      - planedeck-editor
      - planedeck-reader
      - planedeck-viewer
  - apiGroups:
      - planedeck.dev
    resources:
      - organisations
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - planedeck.dev
    resources:
      - organisations/status
    verbs:
      - patch
  - apiGroups:
      - hnc.x-k8s.io
    resources:
      - hierarchyconfigurations
    verbs:
      - get
      - list
      - watch
planedeck-state:
  - apiGroups:
      - controlplane.kplane.dev
    resources:
      - controlplanes
    verbs:
      - create
  - apiGroups:
      - ""
    resources:
      - configmaps
      - secrets
    verbs:
      - get
      - list
      - watch
      - create
      - update
      - patch
      - delete
  - apiGroups:
      - coordination.k8s.io
    resources:
      - leases
    verbs:
      - get
      - list
      - watch
      - create
      - update
      - patch
      - delete
planedeck-controllers:
  - apiGroups:
      - apps
    resources:
      - deployments
    verbs:
      - get
      - list
      - watch
      - create
      - update
      - patch
      - delete
  - apiGroups:
      - ""
    resources:
      - secrets
    verbs:
      - get
      - list
      - watch
      - create
      - update
      - patch
      - delete
  - apiGroups:
      - ""
    resources:
      - pods
    verbs:
      - list
planedeck-pipelines:
  - apiGroups:
      - ""
    resources:
      - serviceaccounts
      - secrets
    verbs:
      - list
      - create
      - patch
      - delete
  - apiGroups:
      - ""
    resources:
      - serviceaccounts/token
    verbs:
      - create
planedeck-inherit-rbac:
  - apiGroups:
      - rbac.authorization.k8s.io
    resources:
      - roles
    verbs:
      - create
      - update
      - patch
      - delete
      - escalate
      - bind
  - apiGroups:
      - rbac.authorization.k8s.io
    resources:
      - clusterroles
    verbs:
      - bind
