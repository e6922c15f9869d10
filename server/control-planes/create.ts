import type { z } from 'zod';
import { writeEvents } from '@/lib/activity/changes';
import { newRegistrationProblems, registrationField, type Instance } from '@/lib/blueprints/instance';
import { effectsOf } from '@/lib/blueprints/views';
import { isHeldBy } from '@/lib/claims/claim';
import type { NamePreview } from '@/lib/control-planes/api';
import { draftControlPlane, isNameCollision, suggestName, type DraftInput } from '@/lib/control-planes/draft';
import { namesOf } from '@/lib/control-planes/names';
import type { createQuery, CreateRequest, PreviewRequest } from '@/lib/control-planes/requests';
import { AppError, isAppError } from '@/lib/errors';
import type { FleetRow } from '@/lib/fleet/api';
import { emptyPath } from '@/lib/fleet/choose-path';
import { WritableFleet, type Fleet } from '@/lib/fleet/fleet';
import { rowOf } from '@/lib/fleet/row';
import { problem, problemOf, type Problem } from '@/lib/guards/problem';
import { quotaProblems } from '@/lib/guards/quota';
import { labelFault } from '@/lib/kube/dns';
import { manifestYaml } from '@/lib/kube/manifest';
import { mergePatched } from '@/lib/kube/merge-patch';
import { NAMESPACES } from '@/lib/kube/resources';
import type { Planned } from '@/lib/plan/api';
import { confirmPlan, planOf } from '@/lib/plan/plan';
import { permission } from '@/lib/rbac/permissions';
import { effectivePolicy, pathOf, policyOf } from '@/lib/schemas/control-plane';
import type { DeletionPolicy } from '@/lib/schemas/enums';
import { CONTROL_PLANES, REGISTRATIONS } from '@/lib/schemas/kinds';
import type { ControlPlane, Registration } from '@/lib/schemas/kplane';
import { EXPIRY_ANNOTATION, isProtected } from '@/lib/schemas/lifetime';
import { visibleClasses } from '../blueprints/access';
import { CREATE_DEADLINE_MS } from '../claims/locks';
import type { Context, ReadContext, WriteContext } from '../cluster/cluster';
import { refuseOn } from '../cluster/guarded';
import { seenIn } from '../cluster/seen';
import { toAppError } from '../kube/app-error';
import { isKubeError, isOutage } from '../kube/errors';
import { createClone } from '../snapshots/clone';
import { addRegistration, checkRegistration, instanceFor } from './blueprint';
import { effectsOfCreate } from './effects';
import { gatewayApiProblems } from './gateway-api';

export async function createControlPlane(
  { cluster, actor }: Context,
  { namespace }: { namespace: string },
  request: CreateRequest,
  query: z.infer<typeof createQuery> = {},
): Promise<Planned<FleetRow>> {
  const opened = await cluster.open(actor, permission('create', CONTROL_PLANES, { namespace }), { write: true });
  const platformAdmin = await actor.isPlatformAdmin();
  const { input, registration } = await instanceFor(opened, { ...request, namespace, platformAdmin });
  refuseOn(await registrationDenial(opened, registration));
  if (registration) await checkRegistration(opened, registration);
  let plan = planOf([]);
  const check = async (object: ControlPlane): Promise<void> => {
    plan = confirmPlan(await effectsOfCreate(opened, object, input.fromSnapshot), query, input.name);
  };
  const write = (draft: DraftInput, dryRun = query.dryRun): Promise<ControlPlane> =>
    create(opened, draft, { policy: query.policy, dryRun, check });
  const created = await (input.fromSnapshot
    ? createClone(opened, input, write, { ...query, withinLimits: true })
    : write(input));
  if (query.dryRun) return { ...rowOf(created, opened.fleet), plan };
  actor.record(...writeEvents(CONTROL_PLANES, undefined, created));
  // From here on its class and its blueprint count as in use.
  await seenIn(opened.fleet.controlPlanes, created);
  if (registration) {
    await addRegistration(opened, registration, created).catch((error: unknown) => {
      const { code, message } = toAppError(error);
      const outcome =
        registrationField(registration) === 'blueprint'
          ? 'its Registration. Update it from its blueprint to add that'
          : 'controllers. Its page offers to add them';
      throw new AppError(code, `"${input.name}" was created without ${outcome}. ${message}`);
    });
    actor.record(...writeEvents(REGISTRATIONS, undefined, registration));
  }
  return { ...rowOf(created, opened.fleet), plan };
}

/** Says what to leave out, to someone who may create a control plane but not the Registration that comes with it. */
async function registrationDenial({ actor }: Context, registration: Registration | undefined): Promise<Problem[]> {
  if (!registration) return [];
  const denial = await actor.denial(
    permission('create', REGISTRATIONS, { namespace: registration.metadata.namespace }),
  );
  if (!denial) return [];
  const field = registrationField(registration);
  const way =
    field === 'blueprint'
      ? 'This blueprint makes a Registration. Choose another, or ask an owner to create the control plane.'
      : 'Controllers need a Registration. Create the control plane without them, and ask an owner to add them.';
  return [problem('Forbidden', field, `${denial} ${way}`)];
}

/** Creates a control plane as the actor. `policy` is what they expect, and `check` can refuse just before the write. */
export async function create(
  opened: WriteContext,
  input: DraftInput,
  options: { dryRun?: boolean; policy?: DeletionPolicy; check?(object: ControlPlane): Promise<void> } = {},
): Promise<ControlPlane> {
  const { cluster, fleet } = opened;
  try {
    const { object, problems } = draftControlPlane(input, fleet);
    refuseOn([...problems, ...gatewayApiProblems(cluster, fleet, object)]);
    const policy = policyOf(object, fleet);
    if (options.policy && options.policy !== policy) {
      const message = `The deletion policy would now be ${policy}. Nothing was created.`;
      throw new AppError('Conflict', message, { field: 'policy' });
    }
    // Whatever the API server would refuse, such as a missing namespace or a full quota, is refused before any write.
    const tried = await tryCreate(opened, object, input);
    await options.check?.(object);
    return options.dryRun ? tried : await claimAndWrite(opened, object, input);
  } catch (error) {
    // Report a full quota with the same message as the preview, if the cache also shows it as full.
    if (isKubeError(error, 403) && isAppError(toAppError(error), 'QuotaExceeded'))
      refuseOn(quotaProblems(fleet, CONTROL_PLANES, input.namespace).map((found) => ({ ...found, field: undefined })));
    throw withFreeName(error, fleet, input);
  }
}

/** The webhook lets a tenant reattach data only once the claim is theirs, so until then the trial uses an empty path. */
async function tryCreate(
  { actor, fleet }: WriteContext,
  object: ControlPlane,
  input: DraftInput,
): Promise<ControlPlane> {
  const onPath = (given: ControlPlane, clusterPath: string): ControlPlane =>
    mergePatched(given, { spec: { virtual: { clusterPath } } });
  const path = pathOf(object);
  const isOwn = isHeldBy(fleet.claims.of(path), fleet.claims.holderFor(object.metadata));
  const trialPath = input.reattach && !input.platformAdmin && !isOwn ? emptyPath(object.metadata, fleet).value : path;
  return onPath(await actor.client.create(CONTROL_PLANES, onPath(object, trialPath), { dryRun: true }), path);
}

async function claimAndWrite(
  { actor, services }: WriteContext,
  object: ControlPlane,
  input: DraftInput,
): Promise<ControlPlane> {
  const deadline = AbortSignal.timeout(CREATE_DEADLINE_MS);
  const reservation = await services.claims.reserve(object, input, { user: actor.identity.username });
  try {
    const created = await actor.client.create(CONTROL_PLANES, object, { signal: deadline });
    await reservation.confirm(created.metadata.uid);
    return created;
  } catch (error) {
    // Without a clear refusal the object may exist after all, so its claim and locks must stand.
    if (!isOutage(error)) await reservation.undo();
    throw error;
  }
}

function withFreeName(error: unknown, fleet: Fleet, input: DraftInput): unknown {
  const refusal =
    isKubeError(error, 409) && error.reason === 'AlreadyExists'
      ? new AppError('AlreadyExists', `A control plane named "${input.name}" already exists in ${input.namespace}.`, {
          field: 'name',
        })
      : error;
  if (!isAppError(refusal) || !isNameCollision(refusal)) return error;
  const suggestedName = suggestName(input, fleet);
  const offer = suggestedName ? ` The name "${suggestedName}" is free.` : '';
  return new AppError(refusal.code, refusal.message + offer, { ...refusal.details, suggestedName });
}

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
    ...(collisionsChecked ? await registrationDenial(opened, registration) : []),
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
