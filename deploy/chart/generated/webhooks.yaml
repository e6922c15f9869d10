# Generated from the source. To bring it up to date: npx vitest run chart --project=unit --update
MutatingWebhookConfiguration:
  name: defaults.planedeck.dev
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
      expression: "request.operation != 'UPDATE' || !has(object.spec) || !has(oldObject.spec) || object.spec != oldObject.spec || (has(object.metadata.annotations) && 'planedeck.dev/endpoint' in object.metadata.annotations ? object.metadata.annotations['planedeck.dev/endpoint'] : '') != (has(oldObject.metadata.annotations) && 'planedeck.dev/endpoint' in oldObject.metadata.annotations ? oldObject.metadata.annotations['planedeck.dev/endpoint'] : '')"
    - name: a-delete-that-the-operator-acts-on
      expression: request.operation != 'DELETE' || request.kind.kind != 'ControlPlane' || (has(oldObject.metadata.finalizers) && 'controlplane.kplane.dev/finalizer' in oldObject.metadata.finalizers)
  clientConfig:
    service:
      name: planedeck
      port: 443
      path: /mutate
ValidatingWebhookConfiguration:
  name: guards.planedeck.dev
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
  admissionReviewVersions:
    - v1
  failurePolicy: Fail
  timeoutSeconds: 10
  matchConditions:
    - name: not-a-migration-or-planedeck-itself
      expression: "!(has(request.options.fieldManager) && request.options.fieldManager == 'planedeck' && (authorizer.group('planedeck.dev').resource('platform').check('admin').allowed() || authorizer.group('').resource('configmaps').namespace('planedeck-system').check('update').allowed()))"
    - name: more-than-finalizers-or-labels
      expression: "request.operation != 'UPDATE' || !has(object.spec) || !has(oldObject.spec) || object.spec != oldObject.spec || (has(object.metadata.annotations) && 'planedeck.dev/endpoint' in object.metadata.annotations ? object.metadata.annotations['planedeck.dev/endpoint'] : '') != (has(oldObject.metadata.annotations) && 'planedeck.dev/endpoint' in oldObject.metadata.annotations ? oldObject.metadata.annotations['planedeck.dev/endpoint'] : '')"
    - name: a-delete-that-the-operator-acts-on
      expression: request.operation != 'DELETE' || request.kind.kind != 'ControlPlane' || (has(oldObject.metadata.finalizers) && 'controlplane.kplane.dev/finalizer' in oldObject.metadata.finalizers)
  clientConfig:
    service:
      name: planedeck
      port: 443
      path: /validate
