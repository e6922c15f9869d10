export interface Explanation {
  meaning: string;
  remedy?: string;
}

const REASONS: Record<string, Explanation> = {
  Reconciled: { meaning: 'The control plane is set up, and its kubeconfig has been issued.' },
  AwaitingOperator: {
    meaning: 'The operator has not reported on this control plane yet.',
    remedy: "If this lasts, ask a platform admin whether kplane's operator is running.",
  },
  Bootstrapping: {
    meaning: 'The operator is creating the admin account inside the control plane.',
    remedy: 'This takes seconds. If it lasts, the operator cannot reach the internal URL.',
  },
  EndpointPending: {
    meaning: 'The Endpoint that holds its URLs is not there yet.',
    remedy:
      'Planedeck makes one for a control plane that asks for it and holds its claim. Otherwise check endpointRef.',
  },
  ClaimPending: {
    meaning: 'Planedeck has not yet recorded whose cluster path this is.',
    remedy: 'This takes a moment while Planedeck is running.',
  },
  ClassNotFound: { meaning: 'Its class does not exist.', remedy: 'Choose another class under Edit.' },
  InvalidClusterPath: {
    meaning: 'Its cluster path is not a DNS label, or is reserved.',
    remedy: 'Delete it, and create it again through Planedeck.',
  },
  InvalidGeneratedName: {
    meaning: 'A name derived from this one is not valid in Kubernetes.',
    remedy: 'Create it again with a name of at most 63 characters and no dots.',
  },
  ModeNotSupported: { meaning: 'kplane runs only Virtual control planes.', remedy: 'Set spec.mode to Virtual.' },
  ClusterPathNotHeld: {
    meaning: 'Its cluster path belongs to another control plane, so nothing has been touched.',
    remedy: 'Put spec.virtual.clusterPath back, or delete it under Retain and create it through Planedeck.',
  },
  ManagementNamespaceTaken: {
    meaning: 'The namespace for its kubeconfig belongs to something else, so nothing has been touched.',
    remedy: 'Create it again under another name.',
  },
  ManagementNamespaceTerminating: {
    meaning: 'The management namespace of an earlier control plane of this name is still being deleted.',
    remedy: 'It continues by itself in a few seconds.',
  },
  HostnameUnavailable: {
    meaning: "The class's gateway cannot give it a hostname of its own.",
    remedy: 'Create it through Planedeck, whose hostnames are unique, or choose another class.',
  },
  Deleting: { meaning: 'It is being deleted.' },
  Resolved: { meaning: 'Its endpoint and kubeconfig are known.' },
  ControlPlaneRefMissing: { meaning: 'It names no control plane.', remedy: 'Set spec.controlPlaneRef.name.' },
  ControlPlaneNotFound: { meaning: 'The control plane that it names is not in this namespace.' },
  KubeconfigPending: { meaning: 'The control plane has no kubeconfig yet.', remedy: 'It resolves once that is Ready.' },
};

/** What a Ready condition's reason means, for a ControlPlane or a Registration. */
export function explainReason(reason: string): Explanation | undefined {
  return Object.hasOwn(REASONS, reason) ? REASONS[reason] : undefined;
}
