import { z } from 'zod';
import { holderKey, holderSchema, isFromEarlierNamespace, isHeldBy, RELINK_ADVICE, type Holder } from '../claims/claim';
import { RESOLUTION_RECORD } from '../claims/exposure';
import { draftControlPlane, type DraftInput } from '../control-planes/draft';
import { manifest } from '../deleted/record';
import { AppError } from '../errors';
import { emptyPath } from '../fleet/choose-path';
import type { Fleet } from '../fleet/fleet';
import { Trial } from '../fleet/trial';
import { guard } from '../guards/guard';
import type { Problem } from '../guards/problem';
import { quotaProblems } from '../guards/quota';
import { portableForm } from '../import/prepare';
import { compareAge, isSameRef, keyOf, type KubeObject, type Ref } from '../kube/object';
import { typeMeta } from '../kube/resources';
import { RESERVED_PATHS } from '../names/cluster-path';
import type { Network } from '../routing/network';
import { COPY_REQUEST_ANNOTATION, isOwnedBy, pathOf } from '../schemas/control-plane';
import { CONTROL_PLANES, REGISTRATIONS } from '../schemas/kinds';
import type { ControlPlane, Registration } from '../schemas/kplane';
import { EXPIRY_ANNOTATION, expiryOf, isProtected } from '../schemas/lifetime';
import { parseJson, type StoredRecord } from '../state';
import type { ResolutionRequest, SharedPath } from './api';

const evictedSchema = z.object({
  holder: holderSchema,
  /** Whether an admin has approved a copy of the shared data for it. */
  copy: z.boolean(),
  /** As it was before its policy was set to Retain. */
  controlPlane: manifest<ControlPlane>(),
  /** The Registrations that it owns, which are deleted with it. */
  registrations: z.array(manifest<Registration>()),
});
type Evicted = z.infer<typeof evictedSchema>;

const journalSchema = z.object({
  startedBy: z.string(),
  startedAt: z.string(),
  /** A reserved path has none. */
  keeper: holderSchema.optional(),
  evicted: z.array(evictedSchema),
  /** The id of the snapshot that the copies are made from. */
  snapshot: z.string().optional(),
});

/** What was decided, and what could not be found again after a crash. How far it got is read from the cluster. */
export type ResolutionJournal = z.infer<typeof journalSchema>;

export const RESOLUTION_FORMAT: StoredRecord<ResolutionJournal> = {
  ...RESOLUTION_RECORD,
  schema: z.object({ journal: z.preprocess(parseJson, journalSchema) }).transform(({ journal }) => journal),
  encode: (journal) => ({ journal: JSON.stringify(journal) }),
};

/** An expiry nearer than this would delete a control plane before anyone could react. */
const SOON_MS = 10 * 60_000;
/** A ConfigMap holds 1 MiB. */
const MOST_JOURNAL_CHARACTERS = 500_000;

export interface Eviction extends Evicted {
  /** The control plane, while it is still on the shared path. */
  present?: ControlPlane;
  /** What it comes back as. Undefined once it is back, or if its namespace has gone. */
  comeback?: { input: DraftInput; object: ControlPlane };
}

/** What is still to be done so that a cluster path has at most one user. */
export interface Resolution {
  path: string;
  keeper?: Holder;
  /** Undefined where the keeper has left only retained data. */
  kept?: ControlPlane;
  /** The keeper does not hold the claim yet. */
  takesClaim: boolean;
  /** Who holds it until then. */
  holder?: Holder;
  evictions: Eviction[];
}

export const needsCopy = (evictions: Eviction[]): boolean => evictions.some(({ copy, comeback }) => copy && comeback);

const conflict = (message: string, field?: string): AppError => new AppError('Conflict', message, { field });
const partyOf = ({ namespace = '', name }: Ref): Required<Ref> => ({ namespace, name });

export function describeSharedPath(path: string, journal: ResolutionJournal | undefined, fleet: Fleet): SharedPath {
  const claim = fleet.claims.of(path);
  const users = fleet.usersOfPath(path).sort(compareAge);
  const refs = [
    ...(claim?.holder ? [claim.holder] : []),
    ...users.map(({ metadata }) => metadata),
    ...(journal?.evicted.map(({ holder }) => holder) ?? []),
  ];
  const parties = [...new Map(refs.map((ref) => [keyOf(ref), ref])).values()].map((ref) => {
    const user = users.find(({ metadata }) => isSameRef(metadata, ref));
    const asksForCopy = user?.metadata.annotations?.[COPY_REQUEST_ANNOTATION] !== undefined;
    const holdsClaim = claim?.holder !== undefined && isSameRef(claim.holder, ref);
    return { ...partyOf(ref), holdsClaim, exists: user !== undefined, asksForCopy };
  });
  const unfinished = journal && {
    startedBy: journal.startedBy,
    startedAt: journal.startedAt,
    request: {
      keeper: journal.keeper && partyOf(journal.keeper),
      copyFor: journal.evicted.filter(({ copy }) => copy).map(({ holder }) => partyOf(holder)),
    },
  };
  return { clusterPath: path, reserved: RESERVED_PATHS.includes(path), parties, unfinished };
}

/** Works out a resolution, or with `journal` the rest of one. It refuses whatever would stop that halfway. */
export function planResolution(
  path: string,
  request: ResolutionRequest,
  journal: ResolutionJournal | undefined,
  { fleet, migrations }: Network,
  now: number,
): Resolution {
  const users = fleet.usersOfPath(path).sort(compareAge);
  const claim = fleet.claims.of(path);
  const keeper = keeperOf(path, request, journal, fleet);
  const isKeeper = ({ metadata }: ControlPlane): boolean =>
    keeper !== undefined && holderKey(fleet.claims.holderFor(metadata)) === holderKey(keeper);
  const kept = users.find(isKeeper);
  const takesClaim = keeper !== undefined && !isHeldBy(claim, keeper);
  if (takesClaim && !kept)
    throw conflict(`${keyOf(keeper)} no longer uses "${path}". Abandon this resolution, and begin another.`);

  const recorded = journal?.evicted ?? [];
  const added = users
    .filter((user) => !isKeeper(user) && !recorded.some(({ holder }) => isSameRef(holder, user.metadata)))
    .map((user) => evictedOf(user, fleet));
  const evicted = [...recorded, ...added];
  if (evicted.length === 0 && !takesClaim && !journal)
    throw conflict(`No other control plane uses the cluster path "${path}", so there is nothing to resolve.`);
  if (JSON.stringify(evicted).length > MOST_JOURNAL_CHARACTERS)
    throw new AppError('TooLarge', 'These control planes are too many or too large to be recorded. Delete some first.');
  const namespaces = [keeper, ...evicted.map(({ holder }) => holder)].flatMap((each) => each?.namespace ?? []);
  if (migrations.some((each) => each.namespaces?.some((name) => namespaces.includes(name)) ?? true))
    throw conflict('A move that concerns these tenants is unfinished. Finish it or roll it back first.');

  const { copyFor = [] } = request;
  const stranger = copyFor.find((ref) => !evicted.some(({ holder }) => isSameRef(holder, ref)));
  if (stranger)
    throw new AppError('Invalid', `${keyOf(stranger)} is not evicted from "${path}", so it can get no copy.`, {
      field: 'copyFor',
    });
  if (kept) requireLasting(kept, now);

  const evictions = evicted.map((each) =>
    evictionOf({ ...each, copy: copyFor.some((ref) => isSameRef(ref, each.holder)) }, path, fleet, now),
  );
  if (!kept && needsCopy(evictions)) {
    const cause = keeper
      ? `A copy is taken through the control plane that keeps the path. Bring ${keyOf(keeper)} back first`
      : "The shared server's own data is never copied. Save what is needed with kubectl first";
    throw conflict(`${cause}, or approve no copy.`, 'copyFor');
  }
  return { path, keeper, kept, takesClaim, holder: claim?.holder, evictions };
}

function keeperOf(
  path: string,
  { keeper: chosen }: ResolutionRequest,
  journal: ResolutionJournal | undefined,
  fleet: Fleet,
): Holder | undefined {
  const invalid = (message: string): AppError => new AppError('Invalid', message, { field: 'keeper' });
  if (RESERVED_PATHS.includes(path)) {
    if (chosen) throw invalid(`No control plane can keep "${path}", which is reserved. Leave the keeper out.`);
    return undefined;
  }
  const claim = fleet.claims.of(path);
  const users = fleet.usersOfPath(path).map(({ metadata }) => fleet.claims.holderFor(metadata));
  if (!claim && !journal && users.length === 0) throw new AppError('NotFound', `No control plane uses "${path}".`);
  if (claim?.destroyed)
    throw conflict(`"${path}" was deleted under Destroy, so nobody can keep it. Delete its control planes.`);
  if (claim && !claim.holder)
    throw conflict(`The claim on "${path}" is unreadable. The Status page says how to repair it.`);
  if (users.some((user) => isFromEarlierNamespace(claim, user)))
    throw conflict(`"${path}" was claimed in an earlier namespace, as happens after a restore. ${RELINK_ADVICE}`);

  if (journal?.keeper) {
    if (!chosen || isSameRef(chosen, journal.keeper)) return journal.keeper;
    throw conflict(`A resolution in favour of ${keyOf(journal.keeper)} has begun. Finish or abandon it.`, 'keeper');
  }
  const candidates = [...users, ...(claim?.holder ? [claim.holder] : [])];
  const keeper = chosen ? candidates.find((each) => isSameRef(each, chosen)) : claim?.holder;
  if (!keeper) throw invalid(`Choose one of the control planes on "${path}": ${users.map(keyOf).join(', ')}.`);
  return keeper;
}

/** The guard against Destroy on a shared path may be all that has kept an expired control plane from being erased. */
function requireLasting(kept: ControlPlane, now: number): void {
  const key = keyOf(kept.metadata);
  if (kept.metadata.deletionTimestamp)
    throw conflict(`${key} is being deleted. Wait until it has gone, or choose another keeper.`, 'keeper');
  if (!isProtected(kept) && (expiryOf(kept) ?? Infinity) < now + SOON_MS)
    throw conflict(
      `${key} has expired or is about to, so it would be deleted next. Extend its expiry first.`,
      'keeper',
    );
}

function evictedOf(user: ControlPlane, fleet: Fleet): Evicted {
  const { metadata } = user;
  if (metadata.deletionTimestamp)
    throw conflict(`${keyOf(metadata)} is being deleted. Wait until it has gone. Its page says what it waits for.`);
  return {
    holder: fleet.claims.holderFor(metadata),
    copy: false,
    controlPlane: portableForm({ ...typeMeta(CONTROL_PLANES), ...user }).object,
    registrations: fleet
      .registrationsOf(metadata)
      .filter((each) => isOwnedBy(each, metadata))
      .map((each) => portableForm({ ...typeMeta(REGISTRATIONS), ...each }).object),
  };
}

function evictionOf(evicted: Evicted, path: string, fleet: Fleet, now: number): Eviction {
  const { holder } = evicted;
  const current = fleet.controlPlanes.get(holder);
  const present = current && pathOf(current) === path ? current : undefined;
  const isHome = holderKey(fleet.claims.holderFor(holder)) === holderKey(holder);
  const refuseOn = (problems: Problem[], lead: string): void => {
    const first = problems.find(({ blocking }) => blocking);
    if (first) throw new AppError(first.code, `${keyOf(holder)} ${lead}. ${first.message}`);
  };
  if (present) {
    const retained = { ...present, spec: { ...present.spec, deletionPolicy: 'Retain' as const } };
    refuseOn(guard({ action: 'delete', object: retained }, fleet), 'cannot be removed');
  }
  if (!isHome || (current && !present)) return { ...evicted, present };

  const after = present ? without(present, fleet) : fleet;
  const input = comebackOf(evicted.controlPlane, after, now);
  const { object, problems } = draftControlPlane(input, after);
  // Its own deletion makes room for it, unless the tenant is over its quota.
  const ofQuota = quotaProblems(fleet, CONTROL_PLANES, holder.namespace, present ? -1 : 0);
  refuseOn([...problems, ...ofQuota], 'could not be created again');
  return { ...evicted, present, comeback: { input, object } };
}

/** What a control plane owns. The garbage collector would remove these too, but not before its successor needs the names. */
export function ownedAmong<T extends KubeObject>(objects: Iterable<T>, owner: Ref): T[] {
  return [...objects].filter((each) => isOwnedBy(each, owner));
}

/** The fleet as it will be once the operator has finalized a control plane. */
function without(controlPlane: ControlPlane, fleet: Fleet): Fleet {
  const { metadata } = controlPlane;
  const trial = new Trial(fleet);
  trial.controlPlanes.delete(metadata);
  trial.namespaces.delete({ name: fleet.managementNamespaceOf(controlPlane) });
  for (const each of ownedAmong(fleet.endpoints.inNamespace(metadata.namespace ?? ''), metadata))
    trial.endpoints.delete(each.metadata);
  for (const each of ownedAmong(fleet.routes.inNamespace(metadata.namespace ?? ''), metadata))
    trial.routes.delete(each.metadata);
  return trial;
}

/** It keeps its settings, but gets an empty path and an Endpoint that Planedeck makes, since the old one names the old path. */
function comebackOf(earlier: ControlPlane, fleet: Fleet, now: number): DraftInput {
  const { metadata, spec } = earlier;
  const isDue = !((expiryOf(earlier) ?? 0) > now + SOON_MS);
  const annotations = Object.entries(metadata.annotations ?? {}).filter(([key]) => key !== EXPIRY_ANNOTATION || !isDue);
  return {
    ...partyOf(metadata),
    labels: metadata.labels,
    annotations: Object.fromEntries(annotations),
    className: spec.classRef?.name,
    deletionPolicy: spec.deletionPolicy,
    clusterPath: emptyPath(metadata, fleet).value,
    spec: { ...spec, endpointRef: undefined },
    platformAdmin: true,
    keepsClass: true,
  };
}
