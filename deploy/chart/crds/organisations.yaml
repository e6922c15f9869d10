# Generated from the source. To bring it up to date: npx vitest run chart --project=unit --update
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: organisations.planedeck.dev
  annotations:
    planedeck.dev/schema-revision: "6"
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
spec:
  group: planedeck.dev
  scope: Cluster
  names:
    kind: Organisation
    listKind: OrganisationList
    plural: organisations
    singular: organisation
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
                quota:
                  description: Control planes, in it and all its projects. Without one there is no limit.
                  type: integer
                  minimum: 0
                  maximum: 1000000
                displayName:
                  type: string
                  maxLength: 100
                contact:
                  description: Whom to ask, such as an email address or a chat channel.
                  type: string
                  maxLength: 200
                costCentre:
                  type: string
                  maxLength: 100
                allowedClasses:
                  description: The classes that it and its projects may use.
                  maxItems: 100
                  type: array
                  items:
                    type: string
                    maxLength: 253
                    pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                members:
                  description: They have the same role in every project.
                  maxItems: 2000
                  type: array
                  items:
                    type: object
                    properties:
                      kind:
                        type: string
                        enum:
                          - User
                          - Group
                          - ServiceAccount
                      name:
                        type: string
                        minLength: 1
                        maxLength: 512
                      namespace:
                        description: A service account's namespace.
                        type: string
                        maxLength: 63
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      role:
                        type: string
                        enum:
                          - owner
                          - editor
                          - reader
                          - viewer
                    required:
                      - kind
                      - name
                      - role
                projects:
                  maxItems: 2000
                  type: array
                  items:
                    type: object
                    properties:
                      name:
                        type: string
                        maxLength: 63
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                        description: The name of its namespace.
                      parent:
                        description: Another project in this list. The default is the organisation.
                        type: string
                        maxLength: 63
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      quota:
                        description: Its share of its parent's quota. Without one, the parent's owners set it.
                        type: integer
                        minimum: 0
                        maximum: 1000000
                      displayName:
                        type: string
                        maxLength: 100
                      contact:
                        description: Whom to ask, such as an email address or a chat channel.
                        type: string
                        maxLength: 200
                      costCentre:
                        type: string
                        maxLength: 100
                      allowedClasses:
                        description: The classes that it may use, out of its parent's.
                        maxItems: 100
                        type: array
                        items:
                          type: string
                          maxLength: 253
                          pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                      members:
                        maxItems: 2000
                        type: array
                        items:
                          type: object
                          properties:
                            kind:
                              type: string
                              enum:
                                - User
                                - Group
                                - ServiceAccount
                            name:
                              type: string
                              minLength: 1
                              maxLength: 512
                            namespace:
                              description: A service account's namespace.
                              type: string
                              maxLength: 63
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                            role:
                              type: string
                              enum:
                                - owner
                                - editor
                                - reader
                                - viewer
                          required:
                            - kind
                            - name
                            - role
                      adopt:
                        description: Take over the namespace if it exists already.
                        type: boolean
                    required:
                      - name
                adopt:
                  description: Take over its namespace and those of its projects if they exist already.
                  type: boolean
            status:
              type: object
              properties:
                observedGeneration:
                  type: integer
                conditions:
                  type: array
                  items:
                    type: object
                    properties:
                      type:
                        type: string
                      status:
                        type: string
                        enum:
                          - "True"
                          - "False"
                      reason:
                        type: string
                      message:
                        type: string
                      observedGeneration:
                        type: integer
                      lastTransitionTime:
                        type: string
                    required:
                      - type
                      - status
                      - reason
                      - message
                      - observedGeneration
                      - lastTransitionTime
              required:
                - observedGeneration
                - conditions
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Quota
          type: string
          jsonPath: .spec.quota
        - name: Ready
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].status
        - name: Message
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].message
