import type { FindingsResponse, FindingView, FindingsQuery } from '@/lib/findings/api';
import { hasNoRights, queryFindings } from '@/lib/findings/query';
import { isVisible } from '@/lib/fleet/query';
import { describeDenial, permission } from '@/lib/rbac/permissions';
import { sharedCauses } from '@/lib/routing/causes';
import { CONTROL_PLANES } from '@/lib/schemas/kinds';
import { openAudit } from './auditor';
import type { Context } from '../cluster/cluster';

export async function listFindings(context: Context, query: FindingsQuery): Promise<FindingsResponse> {
  const { audit, rights, stale } = await openAudit(context, query.namespace);
  const now = Date.now();
  const page = queryFindings(audit, query, rights, now);
  const forbidden = hasNoRights(rights);
  const causes = forbidden ? [] : sharedCauses(audit.inputs.network, now);
  return { ...page, items: await withDenials(context, page.items), causes, stale, forbidden };
}

async function withDenials({ cluster, actor }: Context, findings: FindingView[]): Promise<FindingView[]> {
  if (!findings.some(({ fix }) => fix)) return findings;
  const frozen = cluster.writeRefusal?.message;
  const patchable = await actor.visibility('patch');
  const denial = (namespace: string): string | undefined =>
    isVisible(patchable, namespace) ? undefined : describeDenial(permission('patch', CONTROL_PLANES, { namespace }));
  return findings.map((each) => (each.fix ? { ...each, fixDenied: frozen ?? denial(each.namespace) } : each));
}
