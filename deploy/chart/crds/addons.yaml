# Generated from the source. To bring it up to date: npx vitest run chart --project=unit --update
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: addons.planedeck.dev
  annotations:
    planedeck.dev/schema-revision: "6"
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
spec:
  group: planedeck.dev
  scope: Cluster
  names:
    kind: Addon
    listKind: AddonList
    plural: addons
    singular: addon
  versions:
    - name: v1alpha1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          required:
            - spec
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
            spec:
              type: object
              properties:
                manifests:
                  type: string
                  description: Rendered Kubernetes objects, as YAML.
                configMaps:
                  maxItems: 100
                  type: array
                  items:
                    type: string
                    minLength: 1
                    maxLength: 253
                  description: ConfigMaps in planedeck-system, each of whose keys holds further manifests.
                selector:
                  type: object
                  properties:
                    matchLabels:
                      type: object
                      additionalProperties:
                        type: string
                    matchExpressions:
                      type: array
                      items:
                        type: object
                        properties:
                          key:
                            type: string
                          operator:
                            type: string
                            enum:
                              - In
                              - NotIn
                              - Exists
                              - DoesNotExist
                          values:
                            type: array
                            items:
                              type: string
                        required:
                          - key
                          - operator
                  description: The control planes that get it, besides those whose class names it. An empty one selects all.
            status:
              type: object
              properties:
                phase:
                  type: string
                message:
                  type: string
                observedGeneration:
                  type: integer
                  format: int64
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Phase
          type: string
          jsonPath: .status.phase
        - name: Message
          type: string
          jsonPath: .status.message
