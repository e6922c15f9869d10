import { CP } from '@/lib/contract/call';
import type { ControlPlaneDetail } from '@/lib/control-planes/api';
import { editThatExtends } from '@/lib/control-planes/extension';
import { expiryOutcome, KUBECTL_NOT_HELD } from '@/lib/control-planes/words';
import { formatDuration } from '@/lib/duration';
import { AppError, isAppError } from '@/lib/errors';
import { keyOf, type Ref } from '@/lib/kube/object';
import { controlPlanePage } from '@/lib/paths';
import { applyPlan, note, print } from '../output';
import { locate, type ClientOptions, type Connection } from './connection';
import { poll, type Waiting } from './poll';
import { onThisServer } from './servers';

export function describeReadiness({ namespace, name }: Ref, found: ControlPlaneDetail | undefined): string {
  return found?.ready
    ? `It is Ready. To use it: planedeck kubeconfig ${name} -n ${namespace}${onThisServer()}`
    : 'It is not Ready yet.';
}

export async function extend(name: string, seconds: number, options: ClientOptions): Promise<void> {
  const [connection, params] = await locate(name, options);
  const { expiresAt, ownExpiresAt, idleLimit, revision } = await connection.call(`GET ${CP}/{name}`, { params });
  // Otherwise a mistyped name could give a production control plane an expiry.
  if (!expiresAt)
    throw new AppError(
      'Conflict',
      `${keyOf(params)} does not expire, so there is nothing to extend. You can set an expiry on its page in the dashboard.`,
    );
  if (Date.now() + seconds * 1000 < Date.parse(expiresAt))
    throw new AppError(
      'Conflict',
      `${keyOf(params)} expires at ${expiresAt.replace('.000', '')}, which is later than ${formatDuration(seconds)} from now. Nothing was changed. You can set an earlier expiry on its page in the dashboard.`,
    );
  const ownExpiry = ownExpiresAt ? Date.parse(ownExpiresAt) : undefined;
  const body = { ...editThatExtends(ownExpiry, idleLimit !== undefined, seconds, Date.now()), revision };
  const controlPlane = await connection.call(`PATCH ${CP}/{name}`, { params, body });
  print(options.output, controlPlane, describeExpiry(controlPlane));
}

export async function protect(name: string, options: ClientOptions & { lift?: boolean; yes?: boolean }): Promise<void> {
  const [connection, params] = await locate(name, options);
  const route = `${options.lift ? 'DELETE' : 'PUT'} ${CP}/{name}/protection` as const;
  const { plan } = await connection.call(route, { params, query: { dryRun: true } });
  const question = `Lift the protection of ${keyOf(params)}?`;
  const yes = options.yes || plan.effects.length === 0;
  const controlPlane = await applyPlan(plan, { question, yes, isExplicit: true }, (confirm) =>
    connection.call(route, { params, query: { confirm } }),
  );
  if (controlPlane.protected && !controlPlane.holdsKubectl) note(KUBECTL_NOT_HELD);
  const expiry = options.lift && controlPlane.expiresAt ? ` ${describeExpiry(controlPlane)}` : '';
  print(
    options.output,
    controlPlane,
    `${keyOf(params)} is ${controlPlane.protected ? '' : 'no longer '}protected.${expiry}`,
  );
}

export function describeExpiry(controlPlane: ControlPlaneDetail): string {
  const { expiresAt, expiresIfIdleFor, expiryHold, deletionPolicy } = controlPlane;
  if (!expiresAt) return 'It does not expire at present.';
  const outcome = expiryHold ? `It will not be deleted then. ${expiryHold}` : expiryOutcome(deletionPolicy.policy);
  return `It expires at ${expiresAt.replace('.000', '')}${expiresIfIdleFor ? ', if nobody uses it' : ''}. ${outcome}`;
}

export async function remove(
  name: string,
  options: ClientOptions & Waiting & { yes?: boolean; ignoreNotFound?: boolean; eraseSnapshots?: boolean },
): Promise<void> {
  const [connection, params] = await locate(name, options);
  const found = await find(connection, params);
  const absent = `There is no control plane ${keyOf(params)}.`;
  if (!found && options.ignoreNotFound) return print(options.output, params, absent);
  if (!found) throw new AppError('NotFound', absent);

  const { uid } = found;
  const route = `DELETE ${CP}/{name}` as const;
  const query = { uid, eraseSnapshots: options.eraseSnapshots };
  const { plan } = await connection.call(route, { params, query: { ...query, dryRun: true } });
  const asking = { question: `Delete ${keyOf(params)}?`, yes: options.yes, isExplicit: true };
  const deletion = await applyPlan(plan, asking, (confirm) =>
    connection.call(route, { params, query: { ...query, confirm } }),
  );
  await follow(connection, params, options, 'gone', (now) => now?.uid !== uid);
  const data = deletion.plan.effects.find(({ what, part }) => what === 'control plane' && part === 'data');
  const outcome = `${keyOf(params)} ${options.wait ? 'was' : 'is being'} deleted.`;
  print(options.output, deletion, data ? `${outcome} Its data is ${data.type}.` : outcome);
}

export function find({ call }: Connection, params: Ref): Promise<ControlPlaneDetail | undefined> {
  return call(`GET ${CP}/{name}`, { params }).catch((error: unknown) => {
    if (!isAppError(error, 'NotFound')) throw error;
    return undefined;
  });
}

/** Resolves to the control plane as it is now, or with `--wait` once `isDone`. */
export async function follow(
  connection: Connection,
  params: Ref,
  { wait, timeout }: Waiting,
  goal: string,
  isDone: (found: ControlPlaneDetail | undefined) => boolean,
): Promise<ControlPlaneDetail | undefined> {
  if (!wait) return find(connection, params);
  return poll({
    subject: keyOf(params),
    goal,
    timeout,
    page: connection.server + controlPlanePage(params),
    look: () => find(connection, params),
    stateOf: (found) => (isDone(found) ? undefined : (found?.unreported?.meaning ?? describeState(found))),
  });
}

function describeState(found: ControlPlaneDetail | undefined): string {
  const failed =
    found?.reason === 'AddonFailed' ? found.addons.filter(({ state }) => /Failed|Conflict/.test(state)) : [];
  const causes = failed.map(({ name, reason }) => ` The add-on ${name} could not be applied. ${reason}`);
  return `It is ${found?.status} (${found?.reason}).${causes.join('')}`;
}
