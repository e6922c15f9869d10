import type { NamePreview } from '@/lib/api/responses';
import { newRegistrationProblems, type Instance } from '@/lib/blueprints/instance';
import { effectsOf } from '@/lib/blueprints/views';
import { draftControlPlane, isNameCollision, suggestName } from '@/lib/control-planes/draft';
import { namesOf } from '@/lib/control-planes/names';
import { previewRequest } from '@/lib/control-planes/requests';
import { isAppError } from '@/lib/errors';
import { problemOf, type Problem } from '@/lib/guards/problem';
import { labelFault } from '@/lib/kube/dns';
import { manifestYaml } from '@/lib/kube/manifest';
import { permission } from '@/lib/rbac/permissions';
import { effectivePolicy } from '@/lib/schemas/control-plane';
import { CONTROL_PLANES } from '@/lib/schemas/kinds';
import { instanceFor } from '../blueprints/instance';
import { operation } from '../http/operation';
import { gatewayApiProblems } from './gateway-api';

export const previewNames = operation({
  body: previewRequest,
  async run(context): Promise<NamePreview> {
    const { runtime, caller, body } = context;
    const { cache } = runtime;
    const create = permission('create', CONTROL_PLANES, { namespace: body.namespace });
    const [collisionsChecked, platformAdmin] = await Promise.all([
      !labelFault(body.namespace) && caller.can(create),
      caller.isPlatformAdmin(),
    ]);
    const fleet = await (collisionsChecked ? cache.open(caller, create) : cache.openBlank(caller));

    const request = { ...body, platformAdmin };
    const refusals: Problem[] = [];
    const { input, registration, steps } = await instanceFor(context, fleet, request).catch(
      (error: unknown): Instance => {
        if (!isAppError(error)) throw error;
        refusals.push(problemOf(error));
        return { input: request, steps: [] };
      },
    );
    const { object, problems } = draftControlPlane(input, fleet.claims, fleet);
    return {
      ...namesOf(object, fleet),
      problems: [
        ...refusals,
        ...problems,
        ...gatewayApiProblems(runtime, fleet, object),
        ...newRegistrationProblems(registration, fleet),
      ],
      collisionsChecked,
      suggestedName: problems.some(isNameCollision) ? suggestName(input, fleet.claims, fleet) : undefined,
      naming: fleet.naming,
      deletionPolicy: effectivePolicy(object, fleet.classOf(object)),
      yaml: [object, ...(registration ? [registration] : [])].map(manifestYaml).join('---\n'),
      patches: effectsOf(steps),
    };
  },
});
