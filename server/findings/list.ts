import type { FindingsResponse, FindingView } from '@/lib/findings/api';
import { hasNoRights, queryFindings } from '@/lib/findings/query';
import { findingsQuery } from '@/lib/findings/requests';
import { isVisible } from '@/lib/fleet/query';
import { describeDenial, permission } from '@/lib/rbac/permissions';
import { sharedCauses } from '@/lib/routing/causes';
import { CONTROL_PLANES } from '@/lib/schemas/kinds';
import { operation, type Context } from '../http/operation';
import { writeRefusal } from '../writes';

export const listFindings = operation({
  query: findingsQuery,
  async run(context): Promise<FindingsResponse> {
    const { runtime, caller, query } = context;
    const { audit, rights, stale } = await runtime.findings.open(caller, query.namespace);
    const now = Date.now();
    const page = queryFindings(audit, query, rights, now);
    const forbidden = hasNoRights(rights);
    const causes = forbidden ? [] : sharedCauses(audit.inputs.network, now);
    return { ...page, items: await withDenials(context, page.items), causes, stale, forbidden };
  },
});

async function withDenials({ runtime, caller }: Context, findings: FindingView[]): Promise<FindingView[]> {
  if (!findings.some(({ fix }) => fix)) return findings;
  const frozen = writeRefusal(runtime)?.message;
  const patchable = await caller.visibility('patch');
  const denial = (namespace: string): string | undefined =>
    isVisible(patchable, namespace) ? undefined : describeDenial(permission('patch', CONTROL_PLANES, { namespace }));
  return findings.map((each) => (each.fix ? { ...each, fixDenied: frozen ?? denial(each.namespace) } : each));
}
