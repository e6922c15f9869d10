import { rotationEffects, type KubeconfigUsers } from '@/lib/access/effects';
import { stillWorks } from '@/lib/access/usage';
import { tokenAccount, type Account } from '@/lib/control-planes/kubeconfig';
import { isServedByPlanedeck } from '@/lib/control-planes/service-states';
import { AppError, isAppError, messageOf } from '@/lib/errors';
import type { Rotation } from '@/lib/explore/api';
import { waysInAmong, type WayIn } from '@/lib/findings/ways-in';
import { keyOf, type Ref } from '@/lib/kube/object';
import { CLUSTER_ROLE_BINDINGS, resource, ROLE_BINDINGS, SECRETS, SERVICE_ACCOUNTS } from '@/lib/kube/resources';
import { silenceRemedy } from '@/lib/operator/outdated';
import type { Planned, PlanQuery } from '@/lib/plan/api';
import { confirmPlan } from '@/lib/plan/plan';
import { rotatePermission } from '@/lib/rbac/permissions';
import { pathOf, ROTATION_ANNOTATION } from '@/lib/schemas/control-plane';
import { CONTROL_PLANES } from '@/lib/schemas/kinds';
import type { ControlPlane, Registration } from '@/lib/schemas/kplane';
import { TOKEN_SECRETS } from '@/lib/snapshots/contents';
import { newJobId } from '@/lib/snapshots/journal';
import type { Context, WriteContext } from '../cluster/cluster';
import { findControlPlane } from '../cluster/find';
import type { KubeClient } from '../kube/client';
import { ignoring, isKubeError } from '../kube/errors';
import { sleep } from '../process/timing';
import { accessTo } from '../shared-server/access';
import { type Access, type Visit, type Visitable } from '../shared-server/explorer';
import { VIEW_ACCOUNT } from '../shared-server/upstreams';

const POLL_MS = 250;
const ASK_AGAIN_MS = 5_000;
const ISSUED_WITHIN_MS = 20_000;
/** Once the tokens are revoked nobody can get in, and the operator is known to run, so a busy one gets longer. */
const REISSUED_WITHIN_MS = 60_000;
/** An API server remembers for 10 s that a token was good. */
const REFUSED_WITHIN_MS = 15_000;
const SIGNING_REQUESTS = resource('certificates.k8s.io/v1', 'CertificateSigningRequest', 'certificatesigningrequests');
const LISTED_WITHIN_MS = 20_000;
const STILL_LEAKING =
  'The cause of the exposure is still there, so others may get the new credentials too. Ask a platform admin to remove it, and rotate again.';

/**
 * A token is tied to its ServiceAccount's UID, so deleting the account ends them all. The operator, which has
 * credentials of its own, makes it again. The ClusterRoleBinding goes by name and is left alone.
 */
export async function rotateCredentials(context: Context, ref: Ref, query: PlanQuery = {}): Promise<Planned<Rotation>> {
  const { cluster, actor } = context;
  const opened = await cluster.open(actor, rotatePermission(ref), { write: true });
  const old = await accessTo(context, ref);
  accountOf(old);
  const controlPlane = await findControlPlane(opened, ref);
  const effects = rotationEffects(ref, kubeconfigUsersOf(opened, controlPlane));
  const plan = confirmPlan(
    effects.map((effect) => ({ ...effect, pin: old.uid })),
    query,
  );
  const place = { namespace: ref.namespace, controlPlane: ref.name, clusterPath: pathOf(controlPlane) };
  opened.services.jobs.requireUnmoved(place);
  if (query.dryRun) return { rotatedAt: new Date().toISOString(), oldTokenRefused: false, plan };
  const job = { ...place, id: newJobId(), user: actor.identity.username, startedAt: new Date().toISOString() };
  const rotation = await opened.services.jobs.onPath({ ...job, kind: 'rotation' }, (lock) =>
    rotate({ ...opened, signal: lock.cancelled }, controlPlane, old.uid),
  );
  return { ...rotation, plan };
}

/** The caller has reviewed the actor and holds the path's lock. The context's signal cancels the rotation. */
export async function rotate(
  context: WriteContext,
  controlPlane: ControlPlane,
  uid = controlPlane.metadata.uid,
): Promise<Rotation> {
  const { actor, services, signal } = context;
  const ref = { namespace: controlPlane.metadata.namespace, name: controlPlane.metadata.name };
  const record = (action: string): void => actor.record({ namespace: ref.namespace, controlPlane: ref.name, action });
  // Another rotation may have replaced the token while this one waited for the lock.
  const old = await accessTo(context, ref);
  if (old.uid !== uid) throw refusal(`${keyOf(ref)} was deleted and created again meanwhile.`);
  const path = pathOf(controlPlane);
  const exposed = await services.exposures.read(path);

  // Only the operator can let anyone back in, so it first has to show that it is running and can issue a token.
  const interim = await reissue(context, ref, old, ISSUED_WITHIN_MS, (next) => tokenOf(next) !== tokenOf(old));
  if (signal?.aborted) throw new AppError('Cancelled', 'The rotation was cancelled. No token was revoked.');
  if (!interim) {
    const remedy = silenceRemedy(services.operator.state);
    throw new AppError('Unavailable', `The operator did not issue a token when asked, so none was revoked. ${remedy}`);
  }

  const account = accountOf(interim);
  const revokedAt = new Date().toISOString();
  let current: Access | undefined;
  try {
    const revokeThere = ({ client }: Visit): Promise<void> => revoke(client, account, exposed !== undefined);
    await old.explorer.visit(interim, revokeThere, undefined, signal);
    current = await reissue(context, ref, old, REISSUED_WITHIN_MS, (next) => accountOf(next).uid !== account.uid);
  } catch (error) {
    if (isAppError(error, 'Conflict')) throw error;
    record('began to rotate the credentials, which did not finish');
    // The delete may have gone through, and the operator does not watch the account.
    await askOperator(context, ref, old).catch(() => undefined);
    throw new AppError('Unavailable', `The rotation did not finish, so rotate again. ${messageOf(error)}`);
  }
  record('rotated the credentials');
  await services.usage.noteRotation(controlPlane, revokedAt);
  if (!current) {
    throw new AppError(
      'Unavailable',
      'The old tokens are revoked, and the operator has yet to issue a new kubeconfig. Rotate again to ask for one.',
    );
  }

  const rotatedAt = new Date().toISOString();
  const oldTokenRefused = (await awaitRefusal(context, { ...old, ...interim })) && (await awaitRefusal(context, old));
  if (!exposed) return { rotatedAt, oldTokenRefused };
  if (!oldTokenRefused)
    return {
      rotatedAt,
      oldTokenRefused,
      stillExposed: 'Planedeck could not confirm that the old token is now refused. Rotate again.',
    };

  // Only now can nobody add to these with the old token.
  const waysIn = await findWaysIn({ ...old, ...current });
  if (waysIn) await services.usage.noteFound(path, waysIn);
  const hasEnded = await services.exposures.noteRotation(path, exposed, waysIn?.length);
  return { rotatedAt, oldTokenRefused, stillExposed: hasEnded ? undefined : STILL_LEAKING };
}

export function kubeconfigUsersOf(
  { services, fleet }: Pick<WriteContext, 'services' | 'fleet'>,
  controlPlane: ControlPlane,
): KubeconfigUsers {
  const { metadata } = controlPlane;
  const { downloads } = services.usage.of(metadata, pathOf(controlPlane));
  const mayUseIt = (registration: Registration): boolean => {
    const service = registration.spec.services?.includes('Controllers') ? 'Controllers' : 'Scheduler';
    const view = services.controllers.viewOf(controlPlane, service, { ignoringFreeze: true });
    return !isServedByPlanedeck(registration, view);
  };
  return {
    people: downloads.filter((each) => stillWorks(each, Date.now())).map(({ user }) => user),
    registrations: fleet
      .registrationsOf(metadata)
      .filter(mayUseIt)
      .map((registration) => registration.metadata.name),
  };
}

/** For a path that no control plane uses any more, with the token of one that did. Nothing takes the account's place. */
export async function revokeUnusedPath(context: Context, access: Visitable): Promise<boolean> {
  await access.explorer.visit(access, ({ client }) => revoke(client, accountOf(access), true));
  return awaitRefusal(context, access);
}

async function awaitRefusal(context: Context, access: Visitable): Promise<boolean> {
  const isRefused = (): Promise<boolean> =>
    access.explorer
      .visit(access, ({ client }) => client.get(SERVICE_ACCOUNTS, accountOf(access)))
      .then(
        () => false,
        (error: unknown) => isAppError(error, 'KubeconfigUnavailable'),
      );
  return (await poll(context, REFUSED_WITHIN_MS, isRefused)) ?? false;
}

const tokenOf = ({ user }: Access): string | undefined => user.token;
const refusal = (cause: string): AppError => new AppError('Conflict', `${cause} No token was revoked.`);

function accountOf(access: Access): Account {
  const account = tokenAccount(tokenOf(access));
  if (!account) throw refusal("This kubeconfig does not hold a ServiceAccount's token.");
  return account;
}

/**
 * Deletes the account, unless the operator could not make it again. Whoever had an exposed token could also ask for one
 * of the proxy's read-only account, so that goes too, and the proxy makes it again.
 */
async function revoke(client: KubeClient, { uid, ...ref }: Account, isExposed: boolean): Promise<void> {
  const live = await client.get(SERVICE_ACCOUNTS, ref);
  // Another rotation got there first.
  if (!live || live.metadata.uid !== uid) return;
  if (live.metadata.finalizers?.length)
    throw refusal(`The ServiceAccount ${keyOf(ref)} has a finalizer, which would keep it from being replaced.`);
  // Admission runs before the name is found to be taken, so a 409 shows that it would be let in.
  await client
    .create(SERVICE_ACCOUNTS, { metadata: ref }, { dryRun: true })
    .catch(ignoring(409))
    .catch((error: unknown) => {
      const cause = isKubeError(error) && error.status > 0 && error.message.slice(0, 300);
      throw cause ? refusal(`The ServiceAccount ${keyOf(ref)} could not be made again: ${cause}.`) : error;
    });
  if (isExposed) await client.delete(SERVICE_ACCOUNTS, VIEW_ACCOUNT);
  await client.delete(SERVICE_ACCOUNTS, live.metadata);
}

/** The operator issues a token whenever it reconciles, and any change to the object makes it do so. */
async function askOperator({ actor }: Context, ref: Ref, { uid }: Access): Promise<void> {
  const annotations = { [ROTATION_ANNOTATION]: new Date().toISOString() };
  await actor.client.patch(CONTROL_PLANES, ref, { metadata: { uid, annotations } });
}

function reissue(
  context: Context,
  ref: Ref,
  old: Access,
  withinMs: number,
  isNew: (next: Access) => boolean,
): Promise<Access | undefined> {
  let askedAt = 0;
  return poll(context, withinMs, async () => {
    if (Date.now() - askedAt > ASK_AGAIN_MS) {
      askedAt = Date.now();
      await askOperator(context, ref, old);
    }
    const next = await accessTo(context, ref).catch((error: unknown) => {
      // The operator withdraws the Secret from status while the control plane is not Ready.
      if (!isAppError(error, 'KubeconfigUnavailable')) throw error;
    });
    return next && next.uid === old.uid && isNew(next) ? next : undefined;
  });
}

async function poll<T>({ cluster, signal }: Context, forMs: number, attempt: () => Promise<T>): Promise<T | undefined> {
  const deadline = Date.now() + forMs;
  do {
    const result = await attempt();
    if (result) return result;
    await sleep(POLL_MS, cluster.signal);
  } while (Date.now() < deadline && !cluster.signal.aborted && !signal?.aborted);
  return undefined;
}

/** What could let a former admin back into a control plane. Undefined if that cannot be listed. */
export function findWaysIn(access: Visitable): Promise<WayIn[] | undefined> {
  return access.explorer.visit(access, listWaysIn, LISTED_WITHIN_MS).catch(() => undefined);
}

async function listWaysIn({ client }: Visit): Promise<WayIn[]> {
  const [accounts, signingRequests, wide, local, ...tokens] = await Promise.all([
    client.list(SERVICE_ACCOUNTS, { metadataOnly: true }),
    client.list(SIGNING_REQUESTS, { metadataOnly: true }),
    client.list(CLUSTER_ROLE_BINDINGS),
    client.list(ROLE_BINDINGS),
    ...TOKEN_SECRETS.map((type) => client.list(SECRETS, { metadataOnly: true, fieldSelector: `type=${type}` })),
  ]);
  return waysInAmong({
    accounts: accounts.items,
    signingRequests: signingRequests.items,
    bindings: [...wide.items, ...local.items],
    tokens: tokens.flatMap(({ items }) => items),
  });
}
