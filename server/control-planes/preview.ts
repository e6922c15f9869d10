import { previewRequest } from '@/lib/api/requests';
import type { NamePreview } from '@/lib/api/responses';
import { effectivePolicy } from '@/lib/control-planes/control-plane';
import { draftControlPlane, isNameCollision, suggestName } from '@/lib/control-planes/draft';
import { namesOf } from '@/lib/control-planes/names';
import { labelFault } from '@/lib/kube/dns';
import { manifestYaml } from '@/lib/kube/manifest';
import { CONTROL_PLANES } from '@/lib/kube/resources';
import { permission } from '@/lib/rbac/permissions';
import { operation } from '../http/operation';
import { gatewayApiProblems } from './gateway-api';

export const previewNames = operation({
  body: previewRequest,
  async run({ runtime, caller, body }): Promise<NamePreview> {
    const { cache } = runtime;
    const create = permission('create', CONTROL_PLANES, { namespace: body.namespace });
    const [collisionsChecked, platformAdmin] = await Promise.all([
      !labelFault(body.namespace) && caller.can(create),
      caller.isPlatformAdmin(),
    ]);
    const fleet = await (collisionsChecked ? cache.open(caller, create) : cache.openBlank(caller));

    const input = { ...body, platformAdmin };
    const { object, problems } = draftControlPlane(input, fleet.claims, fleet);
    return {
      ...namesOf(object, fleet),
      problems: [...problems, ...gatewayApiProblems(runtime, fleet, body.className)],
      collisionsChecked,
      suggestedName: problems.some(isNameCollision) ? suggestName(input, fleet.claims, fleet) : undefined,
      naming: fleet.naming,
      deletionPolicy: effectivePolicy(object, fleet.classOf(object)),
      yaml: manifestYaml(object),
    };
  },
});
