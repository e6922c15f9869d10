# Generated from the source. To bring it up to date: npx vitest run chart --project=unit --update
labels:
  app.kubernetes.io/name: planedeck-controllers
  pod-security.kubernetes.io/enforce: restricted
policy:
  podSelector: {}
  policyTypes:
    - Ingress
    - Egress
  egress:
    - to:
        - namespaceSelector:
            matchLabels:
              kubernetes.io/metadata.name: planedeck-system
          podSelector:
            matchLabels:
              app.kubernetes.io/name: planedeck
      ports:
        - protocol: TCP
          port: 4480
    - to:
        - namespaceSelector:
            matchLabels:
              kubernetes.io/metadata.name: kube-system
          podSelector:
            matchLabels:
              k8s-app: kube-dns
      ports:
        - protocol: UDP
          port: 53
        - protocol: TCP
          port: 53
