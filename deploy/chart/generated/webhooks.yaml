# Generated from the source. To bring it up to date: npx vitest run chart --project=unit --update
MutatingWebhookConfiguration:
  - name: vouch.planedeck.dev
    sideEffects: NoneOnDryRun
    rules:
      - apiGroups:
          - controlplane.kplane.dev
        apiVersions:
          - v1alpha1
        resources:
          - controlplanes
          - controlplaneendpoints
          - controlplaneregistrations
        operations:
          - CREATE
          - UPDATE
        scope: Namespaced
      - apiGroups:
          - controlplane.kplane.dev
        apiVersions:
          - v1alpha1
        resources:
          - controlplanes
        operations:
          - DELETE
        scope: Namespaced
      - apiGroups:
          - controlplane.kplane.dev
        apiVersions:
          - v1alpha1
        resources:
          - controlplaneclasses
        operations:
          - CREATE
          - UPDATE
          - DELETE
        scope: "*"
      - apiGroups:
          - planedeck.dev
        apiVersions:
          - v1alpha1
        resources:
          - blueprints
          - clusterblueprints
        operations:
          - UPDATE
          - DELETE
        scope: "*"
      - apiGroups:
          - ""
        apiVersions:
          - v1
        resources:
          - namespaces
        operations:
          - DELETE
        scope: "*"
    admissionReviewVersions:
      - v1
    failurePolicy: Ignore
    timeoutSeconds: 5
    matchConditions:
      - name: not-a-migration-or-planedeck-itself
        expression: "!(has(request.options.fieldManager) && request.options.fieldManager == 'planedeck' && (authorizer.group('planedeck.dev').resource('platform').check('admin').allowed() || authorizer.group('').resource('configmaps').namespace('planedeck-system').check('update').allowed()))"
      - name: more-than-finalizers-or-labels
        expression: "request.operation != 'UPDATE' || !has(object.spec) || !has(oldObject.spec) || object.spec != oldObject.spec || (has(object.metadata.annotations) && 'planedeck.dev/endpoint' in object.metadata.annotations ? object.metadata.annotations['planedeck.dev/endpoint'] : '') != (has(oldObject.metadata.annotations) && 'planedeck.dev/endpoint' in oldObject.metadata.annotations ? oldObject.metadata.annotations['planedeck.dev/endpoint'] : '') || (has(object.metadata.annotations) && 'planedeck.dev/expires-at' in object.metadata.annotations ? object.metadata.annotations['planedeck.dev/expires-at'] : '') != (has(oldObject.metadata.annotations) && 'planedeck.dev/expires-at' in oldObject.metadata.annotations ? oldObject.metadata.annotations['planedeck.dev/expires-at'] : '') || (has(object.metadata.annotations) && 'planedeck.dev/keep-until' in object.metadata.annotations ? object.metadata.annotations['planedeck.dev/keep-until'] : '') != (has(oldObject.metadata.annotations) && 'planedeck.dev/keep-until' in oldObject.metadata.annotations ? oldObject.metadata.annotations['planedeck.dev/keep-until'] : '') || (has(object.metadata.annotations) && 'planedeck.dev/protected' in object.metadata.annotations ? object.metadata.annotations['planedeck.dev/protected'] : '') != (has(oldObject.metadata.annotations) && 'planedeck.dev/protected' in oldObject.metadata.annotations ? oldObject.metadata.annotations['planedeck.dev/protected'] : '') || (has(object.metadata.annotations) && 'planedeck.dev/snapshot-every' in object.metadata.annotations ? object.metadata.annotations['planedeck.dev/snapshot-every'] : '') != (has(oldObject.metadata.annotations) && 'planedeck.dev/snapshot-every' in oldObject.metadata.annotations ? oldObject.metadata.annotations['planedeck.dev/snapshot-every'] : '') || (has(object.metadata.annotations) && 'planedeck.dev/snapshot-keep' in object.metadata.annotations ? object.metadata.annotations['planedeck.dev/snapshot-keep'] : '') != (has(oldObject.metadata.annotations) && 'planedeck.dev/snapshot-keep' in oldObject.metadata.annotations ? oldObject.metadata.annotations['planedeck.dev/snapshot-keep'] : '') || (has(object.metadata.annotations) && 'planedeck.dev/default-lifetime' in object.metadata.annotations ? object.metadata.annotations['planedeck.dev/default-lifetime'] : '') != (has(oldObject.metadata.annotations) && 'planedeck.dev/default-lifetime' in oldObject.metadata.annotations ? oldObject.metadata.annotations['planedeck.dev/default-lifetime'] : '') || (has(object.metadata.annotations) && 'planedeck.dev/max-lifetime' in object.metadata.annotations ? object.metadata.annotations['planedeck.dev/max-lifetime'] : '') != (has(oldObject.metadata.annotations) && 'planedeck.dev/max-lifetime' in oldObject.metadata.annotations ? oldObject.metadata.annotations['planedeck.dev/max-lifetime'] : '') || (has(object.metadata.annotations) && 'planedeck.dev/allow-destroy' in object.metadata.annotations ? object.metadata.annotations['planedeck.dev/allow-destroy'] : '') != (has(oldObject.metadata.annotations) && 'planedeck.dev/allow-destroy' in oldObject.metadata.annotations ? oldObject.metadata.annotations['planedeck.dev/allow-destroy'] : '') || (has(object.metadata.annotations) && 'planedeck.dev/sleep-after' in object.metadata.annotations ? object.metadata.annotations['planedeck.dev/sleep-after'] : '') != (has(oldObject.metadata.annotations) && 'planedeck.dev/sleep-after' in oldObject.metadata.annotations ? oldObject.metadata.annotations['planedeck.dev/sleep-after'] : '') || (has(object.metadata.annotations) && 'planedeck.dev/default' in object.metadata.annotations ? object.metadata.annotations['planedeck.dev/default'] : '') != (has(oldObject.metadata.annotations) && 'planedeck.dev/default' in oldObject.metadata.annotations ? oldObject.metadata.annotations['planedeck.dev/default'] : '') || (has(object.metadata.annotations) && 'planedeck.dev/max-idle' in object.metadata.annotations ? object.metadata.annotations['planedeck.dev/max-idle'] : '') != (has(oldObject.metadata.annotations) && 'planedeck.dev/max-idle' in oldObject.metadata.annotations ? oldObject.metadata.annotations['planedeck.dev/max-idle'] : '') || (has(object.metadata.annotations) && 'planedeck.dev/max-objects' in object.metadata.annotations ? object.metadata.annotations['planedeck.dev/max-objects'] : '') != (has(oldObject.metadata.annotations) && 'planedeck.dev/max-objects' in oldObject.metadata.annotations ? oldObject.metadata.annotations['planedeck.dev/max-objects'] : '') || (has(object.metadata.annotations) && 'planedeck.dev/max-bytes' in object.metadata.annotations ? object.metadata.annotations['planedeck.dev/max-bytes'] : '') != (has(oldObject.metadata.annotations) && 'planedeck.dev/max-bytes' in oldObject.metadata.annotations ? oldObject.metadata.annotations['planedeck.dev/max-bytes'] : '') || (has(object.metadata.annotations) && 'planedeck.dev/max-request-rate' in object.metadata.annotations ? object.metadata.annotations['planedeck.dev/max-request-rate'] : '') != (has(oldObject.metadata.annotations) && 'planedeck.dev/max-request-rate' in oldObject.metadata.annotations ? oldObject.metadata.annotations['planedeck.dev/max-request-rate'] : '')"
      - name: a-delete-that-the-operator-acts-on-or-of-something-protected
        expression: "request.operation != 'DELETE' || request.kind.kind != 'ControlPlane' || (has(oldObject.metadata.finalizers) && 'controlplane.kplane.dev/finalizer' in oldObject.metadata.finalizers) || (!((has(oldObject.metadata.annotations) && 'planedeck.dev/protected' in oldObject.metadata.annotations ? oldObject.metadata.annotations['planedeck.dev/protected'] : '') in ['', 'false']) && !(has(request.options.preconditions) && has(request.options.preconditions.resourceVersion) && authorizer.group('planedeck.dev').resource('platform').check('admin').allowed()))"
      - name: a-class-with-destroy-or-limits
        expression: "request.operation == 'DELETE' || request.kind.kind != 'ControlPlaneClass' || (has(object.spec) && has(object.spec.deletionPolicy) && object.spec.deletionPolicy == 'Destroy') || (has(object.metadata.annotations) && 'planedeck.dev/default-lifetime' in object.metadata.annotations ? object.metadata.annotations['planedeck.dev/default-lifetime'] : '') != '' || (has(object.metadata.annotations) && 'planedeck.dev/max-lifetime' in object.metadata.annotations ? object.metadata.annotations['planedeck.dev/max-lifetime'] : '') != '' || (has(object.metadata.annotations) && 'planedeck.dev/allow-destroy' in object.metadata.annotations ? object.metadata.annotations['planedeck.dev/allow-destroy'] : '') != '' || (has(object.metadata.annotations) && 'planedeck.dev/sleep-after' in object.metadata.annotations ? object.metadata.annotations['planedeck.dev/sleep-after'] : '') != '' || (has(object.metadata.annotations) && 'planedeck.dev/default' in object.metadata.annotations ? object.metadata.annotations['planedeck.dev/default'] : '') != '' || (has(object.metadata.annotations) && 'planedeck.dev/max-idle' in object.metadata.annotations ? object.metadata.annotations['planedeck.dev/max-idle'] : '') != '' || (has(object.metadata.annotations) && 'planedeck.dev/max-objects' in object.metadata.annotations ? object.metadata.annotations['planedeck.dev/max-objects'] : '') != '' || (has(object.metadata.annotations) && 'planedeck.dev/max-bytes' in object.metadata.annotations ? object.metadata.annotations['planedeck.dev/max-bytes'] : '') != '' || (has(object.metadata.annotations) && 'planedeck.dev/max-request-rate' in object.metadata.annotations ? object.metadata.annotations['planedeck.dev/max-request-rate'] : '') != '' || (has(object.metadata.annotations) && 'planedeck.dev/snapshot-every' in object.metadata.annotations ? object.metadata.annotations['planedeck.dev/snapshot-every'] : '') != ''"
    clientConfig:
      service:
        name: planedeck
        port: 443
        path: /vouch/SECRET
  - name: defaults.planedeck.dev
    sideEffects: None
    rules:
      - apiGroups:
          - controlplane.kplane.dev
        apiVersions:
          - v1alpha1
        resources:
          - controlplanes
        operations:
          - CREATE
          - UPDATE
        scope: Namespaced
    admissionReviewVersions:
      - v1
    failurePolicy: Fail
    timeoutSeconds: 10
    matchConditions:
      - name: not-a-migration-or-planedeck-itself
        expression: "!(has(request.options.fieldManager) && request.options.fieldManager == 'planedeck' && (authorizer.group('planedeck.dev').resource('platform').check('admin').allowed() || authorizer.group('').resource('configmaps').namespace('planedeck-system').check('update').allowed()))"
      - name: more-than-finalizers-or-labels
        expression: "request.operation != 'UPDATE' || !has(object.spec) || !has(oldObject.spec) || object.spec != oldObject.spec || (has(object.metadata.annotations) && 'planedeck.dev/endpoint' in object.metadata.annotations ? object.metadata.annotations['planedeck.dev/endpoint'] : '') != (has(oldObject.metadata.annotations) && 'planedeck.dev/endpoint' in oldObject.metadata.annotations ? oldObject.metadata.annotations['planedeck.dev/endpoint'] : '') || (has(object.metadata.annotations) && 'planedeck.dev/expires-at' in object.metadata.annotations ? object.metadata.annotations['planedeck.dev/expires-at'] : '') != (has(oldObject.metadata.annotations) && 'planedeck.dev/expires-at' in oldObject.metadata.annotations ? oldObject.metadata.annotations['planedeck.dev/expires-at'] : '') || (has(object.metadata.annotations) && 'planedeck.dev/keep-until' in object.metadata.annotations ? object.metadata.annotations['planedeck.dev/keep-until'] : '') != (has(oldObject.metadata.annotations) && 'planedeck.dev/keep-until' in oldObject.metadata.annotations ? oldObject.metadata.annotations['planedeck.dev/keep-until'] : '') || (has(object.metadata.annotations) && 'planedeck.dev/protected' in object.metadata.annotations ? object.metadata.annotations['planedeck.dev/protected'] : '') != (has(oldObject.metadata.annotations) && 'planedeck.dev/protected' in oldObject.metadata.annotations ? oldObject.metadata.annotations['planedeck.dev/protected'] : '') || (has(object.metadata.annotations) && 'planedeck.dev/snapshot-every' in object.metadata.annotations ? object.metadata.annotations['planedeck.dev/snapshot-every'] : '') != (has(oldObject.metadata.annotations) && 'planedeck.dev/snapshot-every' in oldObject.metadata.annotations ? oldObject.metadata.annotations['planedeck.dev/snapshot-every'] : '') || (has(object.metadata.annotations) && 'planedeck.dev/snapshot-keep' in object.metadata.annotations ? object.metadata.annotations['planedeck.dev/snapshot-keep'] : '') != (has(oldObject.metadata.annotations) && 'planedeck.dev/snapshot-keep' in oldObject.metadata.annotations ? oldObject.metadata.annotations['planedeck.dev/snapshot-keep'] : '') || (has(object.metadata.annotations) && 'planedeck.dev/default-lifetime' in object.metadata.annotations ? object.metadata.annotations['planedeck.dev/default-lifetime'] : '') != (has(oldObject.metadata.annotations) && 'planedeck.dev/default-lifetime' in oldObject.metadata.annotations ? oldObject.metadata.annotations['planedeck.dev/default-lifetime'] : '') || (has(object.metadata.annotations) && 'planedeck.dev/max-lifetime' in object.metadata.annotations ? object.metadata.annotations['planedeck.dev/max-lifetime'] : '') != (has(oldObject.metadata.annotations) && 'planedeck.dev/max-lifetime' in oldObject.metadata.annotations ? oldObject.metadata.annotations['planedeck.dev/max-lifetime'] : '') || (has(object.metadata.annotations) && 'planedeck.dev/allow-destroy' in object.metadata.annotations ? object.metadata.annotations['planedeck.dev/allow-destroy'] : '') != (has(oldObject.metadata.annotations) && 'planedeck.dev/allow-destroy' in oldObject.metadata.annotations ? oldObject.metadata.annotations['planedeck.dev/allow-destroy'] : '') || (has(object.metadata.annotations) && 'planedeck.dev/sleep-after' in object.metadata.annotations ? object.metadata.annotations['planedeck.dev/sleep-after'] : '') != (has(oldObject.metadata.annotations) && 'planedeck.dev/sleep-after' in oldObject.metadata.annotations ? oldObject.metadata.annotations['planedeck.dev/sleep-after'] : '') || (has(object.metadata.annotations) && 'planedeck.dev/default' in object.metadata.annotations ? object.metadata.annotations['planedeck.dev/default'] : '') != (has(oldObject.metadata.annotations) && 'planedeck.dev/default' in oldObject.metadata.annotations ? oldObject.metadata.annotations['planedeck.dev/default'] : '') || (has(object.metadata.annotations) && 'planedeck.dev/max-idle' in object.metadata.annotations ? object.metadata.annotations['planedeck.dev/max-idle'] : '') != (has(oldObject.metadata.annotations) && 'planedeck.dev/max-idle' in oldObject.metadata.annotations ? oldObject.metadata.annotations['planedeck.dev/max-idle'] : '') || (has(object.metadata.annotations) && 'planedeck.dev/max-objects' in object.metadata.annotations ? object.metadata.annotations['planedeck.dev/max-objects'] : '') != (has(oldObject.metadata.annotations) && 'planedeck.dev/max-objects' in oldObject.metadata.annotations ? oldObject.metadata.annotations['planedeck.dev/max-objects'] : '') || (has(object.metadata.annotations) && 'planedeck.dev/max-bytes' in object.metadata.annotations ? object.metadata.annotations['planedeck.dev/max-bytes'] : '') != (has(oldObject.metadata.annotations) && 'planedeck.dev/max-bytes' in oldObject.metadata.annotations ? oldObject.metadata.annotations['planedeck.dev/max-bytes'] : '') || (has(object.metadata.annotations) && 'planedeck.dev/max-request-rate' in object.metadata.annotations ? object.metadata.annotations['planedeck.dev/max-request-rate'] : '') != (has(oldObject.metadata.annotations) && 'planedeck.dev/max-request-rate' in oldObject.metadata.annotations ? oldObject.metadata.annotations['planedeck.dev/max-request-rate'] : '')"
    clientConfig:
      service:
        name: planedeck
        port: 443
        path: /mutate
ValidatingWebhookConfiguration:
  - name: guards.planedeck.dev
    sideEffects: NoneOnDryRun
    rules:
      - apiGroups:
          - controlplane.kplane.dev
        apiVersions:
          - v1alpha1
        resources:
          - controlplanes
          - controlplaneendpoints
          - controlplaneregistrations
        operations:
          - CREATE
          - UPDATE
        scope: Namespaced
      - apiGroups:
          - controlplane.kplane.dev
        apiVersions:
          - v1alpha1
        resources:
          - controlplanes
        operations:
          - DELETE
        scope: Namespaced
      - apiGroups:
          - controlplane.kplane.dev
        apiVersions:
          - v1alpha1
        resources:
          - controlplaneclasses
        operations:
          - CREATE
          - UPDATE
          - DELETE
        scope: "*"
      - apiGroups:
          - planedeck.dev
        apiVersions:
          - v1alpha1
        resources:
          - blueprints
          - clusterblueprints
        operations:
          - UPDATE
          - DELETE
        scope: "*"
      - apiGroups:
          - ""
        apiVersions:
          - v1
        resources:
          - namespaces
        operations:
          - DELETE
        scope: "*"
    admissionReviewVersions:
      - v1
    failurePolicy: Fail
    timeoutSeconds: 10
    matchConditions:
      - name: not-a-migration-or-planedeck-itself
        expression: "!(has(request.options.fieldManager) && request.options.fieldManager == 'planedeck' && (authorizer.group('planedeck.dev').resource('platform').check('admin').allowed() || authorizer.group('').resource('configmaps').namespace('planedeck-system').check('update').allowed()))"
      - name: more-than-finalizers-or-labels
        expression: "request.operation != 'UPDATE' || !has(object.spec) || !has(oldObject.spec) || object.spec != oldObject.spec || (has(object.metadata.annotations) && 'planedeck.dev/endpoint' in object.metadata.annotations ? object.metadata.annotations['planedeck.dev/endpoint'] : '') != (has(oldObject.metadata.annotations) && 'planedeck.dev/endpoint' in oldObject.metadata.annotations ? oldObject.metadata.annotations['planedeck.dev/endpoint'] : '') || (has(object.metadata.annotations) && 'planedeck.dev/expires-at' in object.metadata.annotations ? object.metadata.annotations['planedeck.dev/expires-at'] : '') != (has(oldObject.metadata.annotations) && 'planedeck.dev/expires-at' in oldObject.metadata.annotations ? oldObject.metadata.annotations['planedeck.dev/expires-at'] : '') || (has(object.metadata.annotations) && 'planedeck.dev/keep-until' in object.metadata.annotations ? object.metadata.annotations['planedeck.dev/keep-until'] : '') != (has(oldObject.metadata.annotations) && 'planedeck.dev/keep-until' in oldObject.metadata.annotations ? oldObject.metadata.annotations['planedeck.dev/keep-until'] : '') || (has(object.metadata.annotations) && 'planedeck.dev/protected' in object.metadata.annotations ? object.metadata.annotations['planedeck.dev/protected'] : '') != (has(oldObject.metadata.annotations) && 'planedeck.dev/protected' in oldObject.metadata.annotations ? oldObject.metadata.annotations['planedeck.dev/protected'] : '') || (has(object.metadata.annotations) && 'planedeck.dev/snapshot-every' in object.metadata.annotations ? object.metadata.annotations['planedeck.dev/snapshot-every'] : '') != (has(oldObject.metadata.annotations) && 'planedeck.dev/snapshot-every' in oldObject.metadata.annotations ? oldObject.metadata.annotations['planedeck.dev/snapshot-every'] : '') || (has(object.metadata.annotations) && 'planedeck.dev/snapshot-keep' in object.metadata.annotations ? object.metadata.annotations['planedeck.dev/snapshot-keep'] : '') != (has(oldObject.metadata.annotations) && 'planedeck.dev/snapshot-keep' in oldObject.metadata.annotations ? oldObject.metadata.annotations['planedeck.dev/snapshot-keep'] : '') || (has(object.metadata.annotations) && 'planedeck.dev/default-lifetime' in object.metadata.annotations ? object.metadata.annotations['planedeck.dev/default-lifetime'] : '') != (has(oldObject.metadata.annotations) && 'planedeck.dev/default-lifetime' in oldObject.metadata.annotations ? oldObject.metadata.annotations['planedeck.dev/default-lifetime'] : '') || (has(object.metadata.annotations) && 'planedeck.dev/max-lifetime' in object.metadata.annotations ? object.metadata.annotations['planedeck.dev/max-lifetime'] : '') != (has(oldObject.metadata.annotations) && 'planedeck.dev/max-lifetime' in oldObject.metadata.annotations ? oldObject.metadata.annotations['planedeck.dev/max-lifetime'] : '') || (has(object.metadata.annotations) && 'planedeck.dev/allow-destroy' in object.metadata.annotations ? object.metadata.annotations['planedeck.dev/allow-destroy'] : '') != (has(oldObject.metadata.annotations) && 'planedeck.dev/allow-destroy' in oldObject.metadata.annotations ? oldObject.metadata.annotations['planedeck.dev/allow-destroy'] : '') || (has(object.metadata.annotations) && 'planedeck.dev/sleep-after' in object.metadata.annotations ? object.metadata.annotations['planedeck.dev/sleep-after'] : '') != (has(oldObject.metadata.annotations) && 'planedeck.dev/sleep-after' in oldObject.metadata.annotations ? oldObject.metadata.annotations['planedeck.dev/sleep-after'] : '') || (has(object.metadata.annotations) && 'planedeck.dev/default' in object.metadata.annotations ? object.metadata.annotations['planedeck.dev/default'] : '') != (has(oldObject.metadata.annotations) && 'planedeck.dev/default' in oldObject.metadata.annotations ? oldObject.metadata.annotations['planedeck.dev/default'] : '') || (has(object.metadata.annotations) && 'planedeck.dev/max-idle' in object.metadata.annotations ? object.metadata.annotations['planedeck.dev/max-idle'] : '') != (has(oldObject.metadata.annotations) && 'planedeck.dev/max-idle' in oldObject.metadata.annotations ? oldObject.metadata.annotations['planedeck.dev/max-idle'] : '') || (has(object.metadata.annotations) && 'planedeck.dev/max-objects' in object.metadata.annotations ? object.metadata.annotations['planedeck.dev/max-objects'] : '') != (has(oldObject.metadata.annotations) && 'planedeck.dev/max-objects' in oldObject.metadata.annotations ? oldObject.metadata.annotations['planedeck.dev/max-objects'] : '') || (has(object.metadata.annotations) && 'planedeck.dev/max-bytes' in object.metadata.annotations ? object.metadata.annotations['planedeck.dev/max-bytes'] : '') != (has(oldObject.metadata.annotations) && 'planedeck.dev/max-bytes' in oldObject.metadata.annotations ? oldObject.metadata.annotations['planedeck.dev/max-bytes'] : '') || (has(object.metadata.annotations) && 'planedeck.dev/max-request-rate' in object.metadata.annotations ? object.metadata.annotations['planedeck.dev/max-request-rate'] : '') != (has(oldObject.metadata.annotations) && 'planedeck.dev/max-request-rate' in oldObject.metadata.annotations ? oldObject.metadata.annotations['planedeck.dev/max-request-rate'] : '')"
      - name: a-delete-that-the-operator-acts-on-or-of-something-protected
        expression: "request.operation != 'DELETE' || request.kind.kind != 'ControlPlane' || (has(oldObject.metadata.finalizers) && 'controlplane.kplane.dev/finalizer' in oldObject.metadata.finalizers) || (!((has(oldObject.metadata.annotations) && 'planedeck.dev/protected' in oldObject.metadata.annotations ? oldObject.metadata.annotations['planedeck.dev/protected'] : '') in ['', 'false']) && !(has(request.options.preconditions) && has(request.options.preconditions.resourceVersion) && authorizer.group('planedeck.dev').resource('platform').check('admin').allowed()))"
      - name: a-class-with-destroy-or-limits
        expression: "request.operation == 'DELETE' || request.kind.kind != 'ControlPlaneClass' || (has(object.spec) && has(object.spec.deletionPolicy) && object.spec.deletionPolicy == 'Destroy') || (has(object.metadata.annotations) && 'planedeck.dev/default-lifetime' in object.metadata.annotations ? object.metadata.annotations['planedeck.dev/default-lifetime'] : '') != '' || (has(object.metadata.annotations) && 'planedeck.dev/max-lifetime' in object.metadata.annotations ? object.metadata.annotations['planedeck.dev/max-lifetime'] : '') != '' || (has(object.metadata.annotations) && 'planedeck.dev/allow-destroy' in object.metadata.annotations ? object.metadata.annotations['planedeck.dev/allow-destroy'] : '') != '' || (has(object.metadata.annotations) && 'planedeck.dev/sleep-after' in object.metadata.annotations ? object.metadata.annotations['planedeck.dev/sleep-after'] : '') != '' || (has(object.metadata.annotations) && 'planedeck.dev/default' in object.metadata.annotations ? object.metadata.annotations['planedeck.dev/default'] : '') != '' || (has(object.metadata.annotations) && 'planedeck.dev/max-idle' in object.metadata.annotations ? object.metadata.annotations['planedeck.dev/max-idle'] : '') != '' || (has(object.metadata.annotations) && 'planedeck.dev/max-objects' in object.metadata.annotations ? object.metadata.annotations['planedeck.dev/max-objects'] : '') != '' || (has(object.metadata.annotations) && 'planedeck.dev/max-bytes' in object.metadata.annotations ? object.metadata.annotations['planedeck.dev/max-bytes'] : '') != '' || (has(object.metadata.annotations) && 'planedeck.dev/max-request-rate' in object.metadata.annotations ? object.metadata.annotations['planedeck.dev/max-request-rate'] : '') != '' || (has(object.metadata.annotations) && 'planedeck.dev/snapshot-every' in object.metadata.annotations ? object.metadata.annotations['planedeck.dev/snapshot-every'] : '') != ''"
      - name: a-namespace-that-planedeck-made
        expression: "request.kind.kind != 'Namespace' || ((has(oldObject.metadata.labels) && 'app.kubernetes.io/managed-by' in oldObject.metadata.labels ? oldObject.metadata.labels['app.kubernetes.io/managed-by'] : '') == 'planedeck' && oldObject.metadata.name != 'planedeck-system')"
    clientConfig:
      service:
        name: planedeck
        port: 443
        path: /validate
  - name: namespaces.planedeck.dev
    sideEffects: None
    rules:
      - apiGroups:
          - ""
        apiVersions:
          - v1
        resources:
          - namespaces
        operations:
          - DELETE
        scope: "*"
    admissionReviewVersions:
      - v1
    failurePolicy: Ignore
    timeoutSeconds: 10
    matchConditions:
      - name: any-other-namespace
        expression: "!((has(oldObject.metadata.labels) && 'app.kubernetes.io/managed-by' in oldObject.metadata.labels ? oldObject.metadata.labels['app.kubernetes.io/managed-by'] : '') == 'planedeck' && oldObject.metadata.name != 'planedeck-system') && (has(oldObject.metadata.labels) && 'controlplane.kplane.dev/name' in oldObject.metadata.labels ? oldObject.metadata.labels['controlplane.kplane.dev/name'] : '') == ''"
    clientConfig:
      service:
        name: planedeck
        port: 443
        path: /validate
