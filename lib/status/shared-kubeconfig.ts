import { heldByMembers, type PathUsage } from '../access/usage';
import { compareText, keyOf, type Ref } from '../kube/object';
import { plural } from '../numbers';
import { listSome } from '../text';
import type { Check } from './api';

const CONTROL_PLANES_SHOWN = 20;

/** It goes by the downloads on record and not by the flag, since copies outlast the setting that allowed them. */
export function sharedKubeconfigCheck(used: { controlPlane: Ref; usage: PathUsage }[], now: number): Check {
  const check = { id: 'shared-kubeconfig', title: 'Shared tokens' } as const;
  const lines = used.flatMap(({ controlPlane, usage }) => {
    const holders = heldByMembers(usage, now).map(({ user }) => user);
    return holders.length > 0 ? `${keyOf(controlPlane)}: ${listSome(holders)}` : [];
  });
  if (lines.length === 0)
    return { ...check, level: 'ok', summary: 'No member has downloaded a shared kubeconfig that still works.' };
  const unlisted = lines.length - CONTROL_PLANES_SHOWN;
  return {
    ...check,
    level: 'warning',
    summary: `Members have downloaded the shared kubeconfig of ${plural(lines.length, 'control plane')}. Its use is not logged, and it works even after they are removed.`,
    details: [
      ...lines.sort(compareText).slice(0, CONTROL_PLANES_SHOWN),
      ...(unlisted > 0 ? [`and ${unlisted} more`] : []),
    ],
    remedy:
      'Run Planedeck without "--shared-kubeconfig on" (access.sharedKubeconfig in the chart). Each copy then expires with its token, as a rule within 24 hours. To end it now, use Rotate credentials on the Access tab of that control plane.',
  };
}
