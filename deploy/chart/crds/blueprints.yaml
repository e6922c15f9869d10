# Generated from the source. To bring it up to date: npx vitest run chart --project=unit --update
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: blueprints.planedeck.dev
  annotations:
    planedeck.dev/schema-revision: "6"
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
spec:
  group: planedeck.dev
  scope: Namespaced
  names:
    kind: Blueprint
    listKind: BlueprintList
    plural: blueprints
    singular: blueprint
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
                description:
                  type: string
                  maxLength: 1024
                shareWithDescendants:
                  type: boolean
                  description: Opens it to the projects under this namespace.
                controlPlane:
                  type: object
                  properties:
                    className:
                      type: string
                    deletionPolicy:
                      type: string
                      enum:
                        - Retain
                        - Destroy
                      description: Unset means the class's, else Retain.
                    lifetime:
                      type: string
                      pattern: ^(\d{1,6})([smhd])$
                      description: How long after its creation it expires, such as 12h.
                    protected:
                      type: boolean
                      description: Creates it protected from deletion.
                    snapshotSchedule:
                      type: object
                      properties:
                        every:
                          type: string
                          pattern: ^(\d{1,6})([smhd])$
                          description: The time between snapshots, such as 1d.
                        keep:
                          type: integer
                          minimum: 1
                          maximum: 60
                          description: How many are kept. Unset means 7.
                      required:
                        - every
                      description: Snapshots that its control planes must have. A change applies to all of them at once.
                    labels:
                      type: object
                      additionalProperties:
                        type: string
                    annotations:
                      type: object
                      additionalProperties:
                        type: string
                        maxLength: 4096
                    registration:
                      type: object
                      properties:
                        services:
                          type: array
                          items:
                            type: string
                            enum:
                              - Controllers
                              - Scheduler
                              - Workloads
                        mode:
                          type: string
                          enum:
                            - Shared
                            - Dedicated
                        kubeconfigSecretRef:
                          type: object
                          properties:
                            name:
                              type: string
                          required:
                            - name
                      description: A ControlPlaneRegistration to create beside it.
                  description: The inline definition, used when no variant is named.
                variants:
                  maxItems: 32
                  type: array
                  items:
                    type: object
                    properties:
                      name:
                        type: string
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                        maxLength: 63
                      description:
                        type: string
                        maxLength: 1024
                      className:
                        type: string
                      deletionPolicy:
                        type: string
                        enum:
                          - Retain
                          - Destroy
                        description: Unset means the class's, else Retain.
                      lifetime:
                        type: string
                        pattern: ^(\d{1,6})([smhd])$
                        description: How long after its creation it expires, such as 12h.
                      protected:
                        type: boolean
                        description: Creates it protected from deletion.
                      snapshotSchedule:
                        type: object
                        properties:
                          every:
                            type: string
                            pattern: ^(\d{1,6})([smhd])$
                            description: The time between snapshots, such as 1d.
                          keep:
                            type: integer
                            minimum: 1
                            maximum: 60
                            description: How many are kept. Unset means 7.
                        required:
                          - every
                        description: Snapshots that its control planes must have. A change applies to all of them at once.
                      labels:
                        type: object
                        additionalProperties:
                          type: string
                      annotations:
                        type: object
                        additionalProperties:
                          type: string
                          maxLength: 4096
                      registration:
                        type: object
                        properties:
                          services:
                            type: array
                            items:
                              type: string
                              enum:
                                - Controllers
                                - Scheduler
                                - Workloads
                          mode:
                            type: string
                            enum:
                              - Shared
                              - Dedicated
                          kubeconfigSecretRef:
                            type: object
                            properties:
                              name:
                                type: string
                            required:
                              - name
                        description: A ControlPlaneRegistration to create beside it.
                    required:
                      - name
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys:
                    - name
                  description: Each overrides fields of the inline definition.
                patches:
                  maxItems: 32
                  type: array
                  items:
                    type: object
                    properties:
                      name:
                        type: string
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                        maxLength: 63
                      selector:
                        type: object
                        properties:
                          kind:
                            type: string
                            enum:
                              - ControlPlane
                              - Registration
                          variants:
                            minItems: 1
                            maxItems: 32
                            type: array
                            items:
                              type: string
                              maxLength: 64
                            description: Exact names, *, prefix* or *suffix. Unset means every variant and the inline definition.
                        required:
                          - kind
                      jsonPatches:
                        minItems: 1
                        maxItems: 32
                        type: array
                        items:
                          type: object
                          properties:
                            op:
                              type: string
                              enum:
                                - add
                                - replace
                                - remove
                            path:
                              type: string
                              maxLength: 512
                            value:
                              x-kubernetes-preserve-unknown-fields: true
                          required:
                            - op
                            - path
                    required:
                      - name
                      - selector
                      - jsonPatches
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys:
                    - name
                  description: JSON patches, applied in order after the variant.
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Description
          type: string
          jsonPath: .spec.description
