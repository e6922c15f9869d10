import type { FindingsResponse } from '@/lib/findings/api';
import { queryFindings } from '@/lib/findings/query';
import { findingsQuery } from '@/lib/findings/requests';
import { isEmpty } from '@/lib/fleet/query';
import { sharedCauses } from '@/lib/routing/causes';
import { operation } from '../http/operation';

export const listFindings = operation({
  query: findingsQuery,
  async run({ runtime, caller, query }): Promise<FindingsResponse> {
    const { audit, rights, stale } = await runtime.findings.open(caller, query.namespace);
    const now = Date.now();
    const forbidden = isEmpty(rights.visibility) && !rights.platformAdmin;
    return {
      ...queryFindings(audit, query, rights, now),
      causes: forbidden ? [] : sharedCauses(audit.evidence.network, now),
      stale,
      forbidden,
    };
  },
});
