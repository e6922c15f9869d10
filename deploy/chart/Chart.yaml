apiVersion: v2
name: planedeck
description: A dashboard for kplane's multi-tenant virtual Kubernetes control planes
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: '>=1.29.0-0'
