import { LATE_ROLES } from '@/lib/operator/explain';
import { tokenAccount } from '@/lib/control-planes/kubeconfig';
import { isAppError } from '@/lib/errors';
import { SERVICE_ACCOUNTS } from '@/lib/kube/resources';
import type { CheckStep } from '@/lib/routing/api';
import type { Access, Explorer } from '../shared-server/explorer';

export const identityStep = (verdict: CheckStep['verdict'], detail: string): CheckStep => ({
  step: 'identity',
  verdict,
  detail,
});

/**
 * Reads back the ServiceAccount that the control plane's token was issued to. Its UID is in no other cluster, whereas
 * `/readyz` answers for any path, and some builds of kplane accept a token in any cluster.
 */
export async function checkIdentity(explorer: Explorer, access: Access): Promise<CheckStep> {
  const account = tokenAccount(access.user.token);
  if (!account) return identityStep('unknown', "Its kubeconfig holds no ServiceAccount's token to prove it with.");
  try {
    const found = await explorer.visit(access, ({ client }) => client.get(SERVICE_ACCOUNTS, account));
    return found?.metadata?.uid === account.uid
      ? identityStep('ok', 'It ends in this control plane: its admin account is there, with the same UID.')
      : identityStep('broken', "It ends in another cluster: this control plane's admin account is not there.");
  } catch (error) {
    if (!isAppError(error)) throw error;
    if (error.code === 'KubeconfigUnavailable')
      return identityStep(
        'broken',
        "This control plane's token is refused. The URL ends in another cluster, or the token has expired.",
      );
    return identityStep(
      'unknown',
      error.code === 'Forbidden' ? `The token is given no rights there. ${LATE_ROLES}` : error.message,
    );
  }
}
