import { newRegistrationProblems, type Instance } from '@/lib/blueprints/instance';
import { effectsOf } from '@/lib/blueprints/views';
import type { NamePreview } from '@/lib/control-planes/api';
import { draftControlPlane, isNameCollision, suggestName } from '@/lib/control-planes/draft';
import { namesOf } from '@/lib/control-planes/names';
import type { PreviewRequest } from '@/lib/control-planes/requests';
import { isAppError } from '@/lib/errors';
import { WritableFleet } from '@/lib/fleet/fleet';
import { problem, problemOf, type Problem } from '@/lib/guards/problem';
import { quotaProblems } from '@/lib/guards/quota';
import { labelFault } from '@/lib/kube/dns';
import { manifestYaml } from '@/lib/kube/manifest';
import { NAMESPACES } from '@/lib/kube/resources';
import { planOf } from '@/lib/plan/plan';
import { permission } from '@/lib/rbac/permissions';
import { effectivePolicy } from '@/lib/schemas/control-plane';
import { CONTROL_PLANES } from '@/lib/schemas/kinds';
import { EXPIRY_ANNOTATION, isProtected } from '@/lib/schemas/lifetime';
import { visibleClasses } from '../blueprints/visible-classes';
import type { Context, WriteContext, ReadContext } from '../cluster/cluster';
import { effectsOfCreate } from './create-plan';
import { instanceFor } from './from-blueprint';
import { gatewayApiProblems } from './gateway-api';

export async function previewNames({ cluster, actor }: Context, asked: PreviewRequest): Promise<NamePreview> {
  const create = permission('create', CONTROL_PLANES, { namespace: asked.namespace });
  const [collisionsChecked, platformAdmin] = await Promise.all([
    !labelFault(asked.namespace) && actor.can(create),
    actor.isPlatformAdmin(),
  ]);
  const opened = await (collisionsChecked
    ? cluster.open(actor, create, { trial: true })
    : cluster.openList(actor).then(withBlankFleet));
  const { fleet } = opened;

  const request = { ...asked, platformAdmin };
  const refusals: Problem[] = [];
  const noteRefusal = (error: unknown): undefined => {
    if (!isAppError(error)) throw error;
    refusals.push(problemOf(error));
  };
  const instance = await instanceFor(opened, request).catch(noteRefusal);
  const { input = request, registration, steps = [] }: Partial<Instance> = instance ?? {};
  const { object, problems } = draftControlPlane(input, fleet);
  const found = [
    ...(collisionsChecked ? await placeProblems(opened, asked.namespace) : []),
    ...problems,
    ...gatewayApiProblems(cluster, fleet, object),
    ...newRegistrationProblems(registration, fleet),
  ];
  // The plan of a create that is refused could tell of a path or a tenant that is not the caller's.
  const isAllowed = collisionsChecked && ![...refusals, ...found].some(({ blocking }) => blocking);
  const effects = isAllowed ? await effectsOfCreate(opened, object, input.fromSnapshot).catch(noteRefusal) : undefined;
  return {
    ...namesOf(object, fleet),
    problems: [...refusals, ...found],
    collisionsChecked,
    suggestedName: problems.some(isNameCollision) ? suggestName(input, fleet) : undefined,
    naming: fleet.naming,
    deletionPolicy: effectivePolicy(object, fleet.classOf(object)),
    expiresAt: object.metadata.annotations?.[EXPIRY_ANNOTATION],
    protected: isProtected(object),
    yaml: [object, ...(registration ? [registration] : [])].map(manifestYaml).join('---\n'),
    patches: effectsOf(steps),
    plan: effects && planOf(effects, input.name),
  };
}

/** What the API server would refuse, whatever the name. */
async function placeProblems({ fleet, read }: WriteContext, name: string): Promise<Problem[]> {
  const { metadata } = fleet.namespaces.get({ name }) ?? (await read(NAMESPACES, { name })) ?? {};
  if (!metadata)
    return [
      problem(
        'NotFound',
        'namespace',
        `There is no namespace ${name}. Choose another, or create it as a tenant first.`,
      ),
    ];
  if (metadata.deletionTimestamp)
    return [problem('Conflict', 'namespace', `The namespace ${name} is being deleted. Choose another.`)];
  return quotaProblems(fleet, CONTROL_PLANES, name);
}

/** With the real naming and classes and nothing else, so that nothing can collide. */
async function withBlankFleet(opened: ReadContext): Promise<WriteContext> {
  const fleet = new WritableFleet(opened.fleet.naming.profile);
  fleet.setPrefix(opened.fleet.naming.prefix);
  fleet.classes.replace(await visibleClasses(opened));
  return { ...opened, fleet };
}
