import type { AdmissionDecision, AdmissionRequest } from '@/lib/admission/review';
import { depthProblems } from '@/lib/blueprints/check';
import type { Claims } from '@/lib/claims/claim';
import { AppError } from '@/lib/errors';
import { guard, type Change, type Guarded } from '@/lib/guards/guard';
import type { Problem } from '@/lib/guards/problem';
import type { KubeObject, ObjectMeta, Ref } from '@/lib/kube/object';
import { NAMESPACES, type Resource } from '@/lib/kube/resources';
import { PLATFORM_ADMIN, protectionPermission, type Permission } from '@/lib/rbac/permissions';
import type { AnyBlueprint } from '@/lib/schemas/blueprint';
import { pathOf } from '@/lib/schemas/control-plane';
import { BLUEPRINTS, CLASSES, CLUSTER_BLUEPRINTS, CONTROL_PLANES, ENDPOINTS, REGISTRATIONS } from '@/lib/schemas/kinds';
import type { ControlPlane, ControlPlaneClass, Endpoint } from '@/lib/schemas/kplane';
import { isProtected } from '@/lib/schemas/lifetime';
import { ClaimKeeper } from '../claims/keeper';
import { refuseOn } from '../cluster/guarded';
import type { Manager } from '../cluster/manager';
import { DeletionLog } from '../control-planes/deleted';
import { cannotCheck } from '../cluster/watches';
import { reviewAccessOf } from '../kube/reviews';
import { sleep, waitUntil } from '../process/timing';
import { AdmittedWrites } from './admitted';

const CACHE_LAG_MS = 300;
const NEIGHBOURS_WAIT_MS = 3_000;

interface Write<T> {
  object: T | undefined;
  previous: T | undefined;
  username: string;
  may(wanted: Permission): Promise<boolean>;
}

interface Judgement {
  problems(): Promise<Problem[]>;
  /** What an accepted write needs taken for it, unless it is a dry run. */
  take?(): Promise<unknown>;
}

export interface JudgingServices {
  claims: ClaimKeeper;
  deletions: DeletionLog;
  admitted: AdmittedWrites;
}

type Judge = (write: Write<never>, manager: Manager, services: JudgingServices) => Judgement | Promise<Judgement>;

const JUDGES: Record<string, Judge> = {
  [CONTROL_PLANES.kind]: judgeControlPlane,
  [ENDPOINTS.kind]: judgeEndpoint,
  [REGISTRATIONS.kind]: judgeRegistration,
  [CLASSES.kind]: judgeClass,
  [BLUEPRINTS.kind]: judgeBlueprint,
  [CLUSTER_BLUEPRINTS.kind]: judgeBlueprint,
  [NAMESPACES.kind]: judgeNamespace,
};

/** Puts a write by kubectl or a GitOps controller to the guards that a write through Planedeck passes. */
export async function validate(
  request: AdmissionRequest,
  manager: Manager,
  services: JudgingServices,
): Promise<AdmissionDecision> {
  const judge = JUDGES[request.kind.kind];
  if (!judge) return {};
  const write = {
    object: request.object ?? undefined,
    previous: request.oldObject ?? undefined,
    username: request.userInfo.username,
    may: (wanted: Permission) => reviewAccessOf(manager.service, request.userInfo, wanted),
  };
  // Objects that are applied together get here before the first of them is in the cache, which can mislead either way.
  // A wrong admission cannot be taken back, so this reads the API server, and fails closed.
  const [judgement] = await Promise.all([
    judge(write as Write<never>, manager, services),
    awaitNeighbours(request, manager),
  ]);
  let problems = await judgement.problems();
  // A wrong refusal, as for a class made a moment ago, costs only a retry. It can hang on any kind, so this just waits.
  // A reserved path is refused whatever the cache learns, which spares the Status page's probe that wait.
  const isSettled = problems.some(({ code, blocking }) => blocking && code === 'ReservedClusterPath');
  if (!isSettled && problems.some(({ blocking }) => blocking))
    problems = await sleep(CACHE_LAG_MS).then(judgement.problems);
  refuseOn(problems);
  if (!request.dryRun) {
    await judgement.take?.();
    services.admitted.expect(request);
  }
  return { warnings: problems.map(({ message }) => message) };
}

async function judgeControlPlane(
  write: Write<ControlPlane>,
  { fleet }: Manager,
  services: JudgingServices,
): Promise<Judgement> {
  const { object, previous } = write;
  const subject = object ?? previous;
  if (!subject) throw new AppError('Invalid', 'The review holds no object.');
  const path = pathOf(subject);
  const keeper = services.claims;
  const live = (): Promise<Claims> => keeper.live(subject);

  if (!object) {
    return {
      problems: async () => guard({ action: 'delete', object: subject }, fleet, await live()),
      take: () => Promise.all([keeper.prepareDeletion(subject), services.deletions.note(subject, write.username)]),
    };
  }
  const takesPath = !previous || path !== pathOf(previous);
  const platformAdmin = takesPath && (await write.may(PLATFORM_ADMIN));
  if (!previous) {
    return {
      problems: async () => guard({ action: 'create', object, platformAdmin }, fleet, await live()),
      take: () => keeper.reserve(object, { platformAdmin }, { admitting: true, user: write.username }),
    };
  }
  const mayProtect = [object, previous].some(isProtected) && (await write.may(protectionPermission(object.metadata)));
  return {
    problems: async () =>
      guard({ action: 'update', object, previous, repair: { platformAdmin }, mayProtect }, fleet, await live()),
    async take() {
      const { creator } = fleet.claims.of(pathOf(previous)) ?? {};
      if (!takesPath || (await keeper.take(path, (await live()).holderFor(object.metadata), { creator }))) return;
      throw new AppError('ClusterPathClaimed', `The cluster path "${path}" has just been claimed.`);
    },
  };
}

async function judgeEndpoint(write: Write<Endpoint>, { fleet, settings, config }: Manager): Promise<Judgement> {
  const { object, previous } = write;
  const known = { shared: Object.values(settings.urls), origins: config.allowOrigin ?? [] };
  const limits = (await write.may(PLATFORM_ADMIN)) ? undefined : known;
  return {
    problems: async () => (object ? guard({ action: 'expose', object, previous, limits }, fleet) : []),
  };
}

function judgeRegistration({ object, previous }: Write<Guarded>, { fleet }: Manager): Judgement {
  const change =
    object && (previous ? ({ action: 'update', object, previous } as const) : ({ action: 'create', object } as const));
  return { problems: async () => (change ? guard(change, fleet) : []) };
}

function judgeClass({ object, previous }: Write<ControlPlaneClass>, { fleet }: Manager): Judgement {
  const change: Change | undefined = object
    ? { action: 'writeClass', object: { ...object, spec: object.spec ?? {} }, previous: previous?.spec && previous }
    : previous && { action: 'deleteClass', object: previous };
  return { problems: async () => (change ? guard(change, fleet) : []) };
}

/** It reads the API server, since a control plane may have been protected a moment ago. */
function judgeNamespace({ previous }: Write<KubeObject>, { service, fleet, scope }: Manager): Judgement {
  return {
    async problems() {
      // One that is already going is only being finalized.
      if (!previous || previous.metadata.deletionTimestamp || scope !== 'Namespaced') return [];
      const { items } = await service.list<KubeObject>(CONTROL_PLANES, {
        namespace: previous.metadata.name,
        metadataOnly: true,
      });
      return guard({ action: 'deleteNamespace', controlPlanes: items }, fleet);
    },
  };
}

function judgeBlueprint({ object, previous }: Write<AnyBlueprint>, { fleet }: Manager): Judgement {
  return {
    problems: async () => [
      ...depthProblems(object?.spec),
      ...guard({ action: 'changeBlueprint', object, previous }, fleet),
    ],
  };
}

/**
 * A control plane and its Endpoint are judged against each other, and are often applied a moment apart. This waits
 * until the cache has what the namespace holds of the other kind, or the second would pass as if it were alone.
 */
async function awaitNeighbours(request: AdmissionRequest, { service, fleet }: Manager): Promise<void> {
  if (![CONTROL_PLANES.kind, ENDPOINTS.kind].includes(request.kind.kind)) return;
  const [other, store]: [Resource, { get(ref: Ref): KubeObject | undefined }] =
    request.kind.kind === ENDPOINTS.kind ? [CONTROL_PLANES, fleet.controlPlanes] : [ENDPOINTS, fleet.endpoints];
  const { items } = await service.list(other, { namespace: request.namespace, metadataOnly: true });
  // One that is deleted or replaced meanwhile never turns up, so those that are behind are looked at again.
  const isCached = async ({ metadata: listed }: KubeObject): Promise<boolean> => {
    const has = ({ uid, generation = 0 }: ObjectMeta): boolean => {
      const cached = store.get(listed)?.metadata;
      return cached?.uid === uid && (cached?.generation ?? 0) >= generation;
    };
    if (has(listed)) return true;
    const live = await service.get(other, listed);
    return !live || has(live.metadata);
  };
  const hasCaughtUp = async (): Promise<boolean> => !(await Promise.all(items.map(isCached))).includes(false);
  await waitUntil('the cache', hasCaughtUp, { timeoutMs: NEIGHBOURS_WAIT_MS }).catch(() => {
    throw cannotCheck();
  });
}
