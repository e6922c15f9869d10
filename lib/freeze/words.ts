/** What a freeze cannot stop, and what ends each. */
export const BYPASSES = [
  'Shared kubeconfigs that were downloaded. Rotating the credentials ends them.',
  "External controllers that use the operator's kubeconfig. Rotating cuts off a copy, but whatever reads the operator's Secret gets the new one, so stop those where they run.",
  'ServiceAccount tokens and client certificates that were made inside. Rotating does not end them: delete their accounts or bindings, with the shared kubeconfig.',
];

export const BYPASS_LEAD = "These credentials do not go through Planedeck's proxy, so they can still write:";

export const FREEZE_WITHOUT_WEBHOOK =
  "Planedeck's admission webhook is off or out of date, so a member can still delete this control plane with kubectl, which under Destroy erases its data.";
