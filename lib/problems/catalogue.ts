export const SEVERITIES = ['critical', 'warning', 'info'] as const;
export type Severity = (typeof SEVERITIES)[number];

interface Description {
  severity: Severity;
  /** What could happen. */
  risk: string;
  remedy: string;
}

/** In the order that findings are listed. */
export const CODES = {
  ClusterPathShared: {
    severity: 'critical',
    risk: 'Whoever uses a path reads and writes all of its data, and deleting any of them under Destroy erases it.',
    remedy:
      'Set the deletion policy to Retain. Whoever does not hold the path should then move to a control plane created through Planedeck.',
  },
  ClusterPathDestroyed: {
    severity: 'critical',
    risk: "It may refuse every request, since kplane does not install a destroyed path's roles again. If that Destroy erased nothing, it holds an earlier control plane's data.",
    remedy: 'Delete it, and create it again through Planedeck, which gives it a new path.',
  },
  ReservedClusterPath: {
    severity: 'critical',
    risk: "Its admin may reach the shared server's own data, and Destroy could erase other control planes' keys.",
    remedy: 'Set the deletion policy to Retain, delete it, and create it again through Planedeck.',
  },
  EndpointPathMismatch: {
    severity: 'critical',
    risk: 'Its kubeconfig, or the admin account that the operator makes for it, ends up in another control plane.',
    remedy: "Make the URL, and the route's rewrite, end at this control plane's own path.",
  },
  ManagementNamespaceShared: {
    severity: 'critical',
    risk: 'Deleting a control plane deletes its management namespace, with whatever else is kept there.',
    remedy: 'Delete nothing yet. A platform admin has to move one of the two to another name first.',
  },
  HostnameShared: {
    severity: 'critical',
    risk: 'One route receives the requests and credentials meant for the other, and both still report Accepted.',
    remedy: 'Give one of them another hostname. Those that Planedeck creates are unique.',
  },
  SharedServerUnprotected: {
    severity: 'critical',
    risk: "Anyone who can reach it can read and change every tenant's control plane, whatever Planedeck does.",
    remedy:
      "Upgrade kplane's API server to a build that enforces each control plane's RBAC. In an older one, --authorization-mode=RBAC closes built-in types only.",
  },
  CertificateUntrusted: {
    severity: 'warning',
    risk: 'kubectl refuses to connect with an x509 error. Planedeck skips verification only on loopback.',
    remedy:
      "Give that host a certificate from a public CA or from kplane's, or start Planedeck with its CA as --tenant-ca.",
  },
  EndpointHostUnknown: {
    severity: 'warning',
    risk: "Whoever runs that host receives the credentials sent to it, the operator's own if it is the internal URL.",
    remedy: "Use the shared API server's address. If this is one, name it with --allow-origin.",
  },
  CrossNamespaceSecretRef: {
    severity: 'warning',
    risk: "Whatever acts on the Registration would use credentials that may be another tenant's.",
    remedy: "Remove kubeconfigSecretRef, so that it uses the control plane's own Secret.",
  },
  InvalidGeneratedName: {
    severity: 'warning',
    risk: 'The operator cannot create what it needs, so it never becomes Ready and its deletion may hang.',
    remedy: "Create it again with a DNS label for a name, or correct the operator's prefix or the class's template.",
  },
  ClassNotFound: {
    severity: 'warning',
    risk: "It is not Ready, and deleting it would keep its data even if the class's policy was Destroy.",
    remedy: 'Create the class, or choose another.',
  },
  EndpointMissing: {
    severity: 'warning',
    risk: 'It has no URL, so no kubeconfig is issued or renewed.',
    remedy: 'Create the Endpoint, or correct spec.endpointRef.',
  },
  RouteNotAttached: {
    severity: 'warning',
    risk: 'Requests to its hostname do not reach it.',
    remedy: 'See its Routing tab.',
  },
  ReferenceGrantMissing: {
    severity: 'warning',
    risk: 'The gateway answers every request with 500.',
    remedy: "Add a ReferenceGrant beside the Service. kplane's operator makes none.",
  },
  StuckDeleting: {
    severity: 'warning',
    risk: 'Its name stays taken, and its data and credentials stay usable.',
    remedy: 'Its page says what each finalizer waits for, and what removing it by hand would leave behind.',
  },
  KubeconfigExpired: {
    severity: 'warning',
    risk: 'Whoever downloads or mounts it is refused with 401.',
    remedy:
      "Change an annotation on the control plane to have it reconciled. If no new token comes, the operator's log says why.",
  },
  OperatorNotRunning: {
    severity: 'warning',
    risk: 'Every kubeconfig stops working within 24 hours.',
    remedy: 'Start the operator.',
  },
  ClusterPathImplicit: {
    severity: 'info',
    risk: 'Moved or restored under another name, it would silently get other data.',
    remedy: 'Write the current path into spec.virtual.clusterPath.',
  },
  NamespaceDroppedFromName: {
    severity: 'info',
    risk: "Only the hash tells it from another tenant's of the same name, so it is easy to act on the wrong one.",
    remedy: 'Find it through status.kubeconfigSecretRef, never by eye. A shorter name avoids this.',
  },
  OrphanedManagementNamespace: {
    severity: 'info',
    risk: 'It may hold a kubeconfig that still works, and its name cannot be used by a new control plane.',
    remedy: 'See that nothing in it is needed, then delete it.',
  },
  RetainedData: {
    severity: 'info',
    risk: 'It takes space in etcd, and credentials that were handed out may still work.',
    remedy: 'Create a control plane of the same name to get it back, or have a platform admin reattach or purge it.',
  },
} as const satisfies Record<string, Description>;

export type FindingCode = keyof typeof CODES;
export const FINDING_CODES = Object.keys(CODES) as FindingCode[];
