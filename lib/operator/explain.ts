import type { Explanation } from './api';

/** The shared API server installs a path's default roles in the background, so Ready can come before them. */
export const ROLES_WITHIN_MS = 35_000;
export const LATE_ROLES = `A new control plane may refuse requests for its first ${ROLES_WITHIN_MS / 1000} seconds, until kplane has installed its roles.`;

const REASONS: Record<string, Explanation> = {
  Reconciled: { meaning: 'The control plane is set up, and its kubeconfig has been issued.' },
  AwaitingOperator: {
    meaning: 'The operator has not reported on it yet.',
    remedy: "If this lasts, a platform admin can find the cause in the operator's log.",
  },
  Bootstrapping: {
    meaning: 'The operator is creating the admin account inside the control plane.',
    remedy:
      'This takes seconds. If it lasts, the operator cannot reach the internal URL: see the Routing tab, under Details.',
  },
  EndpointPending: {
    meaning: 'The Endpoint that holds its URLs is not there yet.',
    remedy:
      'Planedeck makes one for a control plane that asks for it and holds its claim. Otherwise check endpointRef.',
  },
  ClassNotFound: { meaning: 'Its class does not exist.', remedy: 'Choose another class under Edit.' },
  InvalidClusterPath: {
    meaning: 'Its cluster path is not a DNS label.',
    remedy: 'Delete it, remove its finalizer if it has one, and create it again through Planedeck.',
  },
  ModeNotSupported: { meaning: 'kplane runs only Virtual control planes.', remedy: 'Set spec.mode to Virtual.' },
  Deleting: { meaning: 'It is being deleted.' },
  Cloning: { meaning: 'It is being filled from a snapshot.', remedy: 'Its Snapshots tab shows the progress.' },
  CloneFailed: {
    meaning: 'It could not be filled from its snapshot.',
    remedy: 'Its Snapshots tab says why, and can try again.',
  },
  ApplyingAddons: {
    meaning: "The platform's add-ons are being applied to it.",
    remedy: 'This takes seconds. Its list of add-ons shows how far each has got.',
  },
  AddonFailed: {
    meaning: 'One of its add-ons could not be applied.',
    remedy:
      'Its list of add-ons says why. A platform admin can correct the add-on, or resume its rollout without the failures.',
  },
  Resolved: { meaning: 'Its endpoint and kubeconfig are known.' },
  ControlPlaneRefMissing: { meaning: 'It names no control plane.', remedy: 'Set spec.controlPlaneRef.name.' },
  ControlPlaneNotFound: { meaning: 'The control plane that it names is not in this namespace.' },
  KubeconfigPending: { meaning: 'The control plane has no kubeconfig yet.', remedy: 'It resolves once that is Ready.' },
};

/** What a Ready condition's reason means, for a ControlPlane or a Registration. */
export function explainReason(reason: string): Explanation | undefined {
  return Object.hasOwn(REASONS, reason) ? REASONS[reason] : undefined;
}
