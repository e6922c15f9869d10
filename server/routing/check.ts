import pLimit from 'p-limit';
import { controlPlaneParams } from '@/lib/api/requests';
import { pathOf } from '@/lib/control-planes/control-plane';
import { AppError } from '@/lib/errors';
import { checkRequest } from '@/lib/findings/requests';
import { CONTROL_PLANES, ENDPOINTS } from '@/lib/kube/resources';
import { permission } from '@/lib/rbac/permissions';
import type { LiveCheck } from '@/lib/routing/api';
import { urlOf } from '@/lib/routing/course';
import { checkRefusal } from '@/lib/routing/origins';
import type { Config } from '../config';
import { findControlPlane } from '../control-planes/find';
import { operation } from '../http/operation';
import { probe } from './probe';

const CHECKS_AT_ONCE = 8;
const limit = pLimit(CHECKS_AT_ONCE);

/** Only what was passed to Planedeck. Its defaults are left out, since one of them takes its port from a ConfigMap. */
export function checkableOrigins({ sharedApiUrl, externalApiUrl, allowOrigin = [] }: Config): string[] {
  return [sharedApiUrl, externalApiUrl, ...allowOrigin].filter((origin) => origin !== undefined);
}

export const createCheck = operation({
  params: controlPlaneParams,
  body: checkRequest,
  async run({ runtime, caller, params, body }): Promise<LiveCheck> {
    const { network } = await runtime.findings.evidence(caller, permission('get', CONTROL_PLANES, params));
    const controlPlane = await findControlPlane(runtime, network.fleet, params);
    await caller.require(permission('get', ENDPOINTS, { ...params, name: controlPlane.spec.endpointRef?.name }));

    const url = urlOf(controlPlane, body.url, network)?.url ?? '';
    const refusal = checkRefusal(url, pathOf(controlPlane), checkableOrigins(runtime.config));
    if (refusal) throw new AppError('OriginNotAllowed', refusal, { field: 'url' });
    if (limit.pendingCount > 0)
      throw new AppError('Unavailable', 'Too many checks are running. Try again in a moment.');
    return limit(() => probe(new URL(url), { ca: runtime.config.tenantCa }));
  },
});
