import { CP } from '@/lib/contract/call';
import type { ControlPlaneDetail } from '@/lib/control-planes/api';
import { editThatExtends } from '@/lib/control-planes/extension';
import { expiryOutcome, KUBECTL_NOT_HELD } from '@/lib/control-planes/words';
import { formatDuration } from '@/lib/duration';
import { AppError, isAppError } from '@/lib/errors';
import type { FleetQuery, FleetRow } from '@/lib/fleet/api';
import type { Labels } from '@/lib/kube/labels';
import { keyOf, refOf, type Ref } from '@/lib/kube/object';
import { controlPlanePage } from '@/lib/paths';
import type { BlueprintChoice } from '@/lib/schemas/blueprint';
import type { DeletionPolicy } from '@/lib/schemas/enums';
import { listSome } from '@/lib/text';
import { applyPlan, note, print, table } from '../output';
import { connectToPlanedeck, locate, type ClientOptions, type Connection } from './connection';
import { controllersToAskFor, describeControllers, isBeingChecked } from './controllers';
import { describeLabels } from './labels';
import { poll, type Waiting } from './poll';
import { awaitClone, snapshotForClone } from './snapshots';

const PAGE_SIZE = 500;

interface ListOptions extends ClientOptions, Pick<FleetQuery, 'sort' | 'snapshotOlderThan'> {
  selector?: string;
  showLabels?: boolean;
}

export async function list(options: ListOptions): Promise<void> {
  const { sort, snapshotOlderThan, selector: label, showLabels } = options;
  const { call } = await connectToPlanedeck(options);
  const items: FleetRow[] = [];
  let cursor: string | undefined;
  do {
    const page = await call('GET /control-planes', {
      query: { namespace: options.namespace, sort, snapshotOlderThan, label, limit: PAGE_SIZE, cursor },
    });
    if (page.stale && !cursor) note('Planedeck is out of touch with the cluster, so this list may be out of date.');
    if (page.forbidden)
      throw new AppError('Forbidden', 'You may list control planes in no namespace. Ask an owner to add you.');
    items.push(...page.items);
    cursor = page.nextCursor ?? undefined;
  } while (cursor);

  if (items.length === 0 && !options.output)
    return note(
      (snapshotOlderThan ?? label) === undefined ? 'There are no control planes.' : 'No control plane matches.',
    );
  const hasFrozen = items.some(({ frozen }) => frozen);
  const rows = [
    [
      'NAMESPACE',
      'NAME',
      'STATUS',
      'CLASS',
      'CREATED',
      'EXPIRES',
      'PROTECTED',
      'LAST SNAPSHOT',
      ...(hasFrozen ? ['FROZEN'] : []),
      ...(showLabels ? ['LABELS'] : []),
    ],
    ...items.map(
      ({
        namespace,
        name,
        status,
        className = '',
        createdAt,
        expiresAt = '',
        protected: isProtected,
        lastSnapshotAt = '',
        expiresIfIdleFor,
        freeze,
        labels,
      }) => [
        namespace,
        name,
        status,
        className,
        createdAt,
        freeze && expiresAt ? 'on hold' : expiresAt.replace('.000', '') + (expiresIfIdleFor ? ' if idle' : ''),
        isProtected ? 'yes' : '',
        lastSnapshotAt.replace(/\.\d+/, ''),
        ...(hasFrozen ? [freeze?.reason ?? ''] : []),
        ...(showLabels ? [describeLabels(labels)] : []),
      ],
    ),
  ];
  print(options.output, { items }, table(rows));
}

/** How long a create waits to hear whether a copy's controllers start. */
const CHECK_SECONDS = 30;

interface CreateOptions extends ClientOptions, Waiting {
  class?: string;
  label?: Labels;
  blueprint?: string;
  deletionPolicy?: DeletionPolicy;
  /** In seconds. */
  expiresIn?: number;
  from?: string;
  fromSnapshot?: string;
  controllers: boolean;
  yes?: boolean;
}

export async function create(name: string, options: CreateOptions): Promise<void> {
  const [connection, params] = await locate(name, options, 'create');
  const { call } = connection;
  const { deletionPolicy, expiresIn } = options;
  const blueprint = options.blueprint
    ? await blueprintNamed(connection, params.namespace, options.blueprint)
    : undefined;

  async function make(): Promise<boolean> {
    const source = options.from ? await sourceNamed(connection, params.namespace, options.from) : undefined;
    const className = options.class ?? (blueprint ? undefined : source?.className);
    const settings = { name, className, blueprint, deletionPolicy, expiresIn, fromSnapshot: options.fromSnapshot };
    const controllers = await controllersToAskFor(connection, { ...params, blueprint }, options.controllers);
    const body = { ...settings, labels: options.label, controllers };
    if (source) {
      // Nobody should wait for a snapshot only to hear that the create is refused.
      const { problems } = await call('POST /name-previews', { body: { ...body, ...params } });
      const refusal = problems.find(({ blocking }) => blocking);
      if (refusal) throw new AppError(refusal.code, refusal.message);
      body.fromSnapshot = await snapshotForClone(connection, source, options.timeout);
    }
    const { plan } = await call(`POST ${CP}`, { params, body, query: { dryRun: true } });
    // An expiry of something new is what the command itself asks for.
    const yes = options.yes === true || plan.effects.every(({ isNew: isAboutNew }) => isAboutNew);
    await applyPlan(plan, { question: `Create ${keyOf(params)}?`, yes, isExplicit: true }, (confirmation) =>
      call(`POST ${CP}`, { params, body, query: { confirm: confirmation } }),
    );
    return true;
  }
  const isNew = await make().catch(async (error: unknown) => {
    // Whatever the refusal, since a full quota may be reported before the name is found to be taken.
    const existing = isAppError(error, 'Forbidden', 'Invalid', 'NotFound') ? undefined : await find(connection, params);
    if (!existing) throw error;
    await requireSame(connection, existing, options, blueprint);
    // A pipeline that is still running wants it for as long again.
    if (expiresIn && Date.now() + expiresIn * 1000 > Date.parse(existing.ownExpiresAt ?? ''))
      await call(`PATCH ${CP}/{name}`, { params, body: { expiresIn } });
    return false;
  });

  const isCopy = Boolean(options.from ?? options.fromSnapshot);
  if (isCopy && !isNew) note(`${keyOf(params)} was there already, so nothing was copied into it now.`);
  if (isCopy && options.wait) await awaitClone(connection, params, options.timeout);
  const checkedBy = Date.now() + Math.min(CHECK_SECONDS, options.timeout / 2) * 1000;
  const controlPlane = await follow(connection, params, options, 'Ready', (found) => {
    if (!found || found.deletion) throw new AppError('NotFound', `${keyOf(params)} has been deleted meanwhile.`);
    // A copy's controllers may turn out to need an owner, which a pipeline should be told.
    return found.ready && !(isCopy && isBeingChecked(found.controllers) && Date.now() < checkedBy);
  });
  const lines = [
    `${keyOf(params)} ${isNew ? 'was created' : 'exists already'}. ${describeReadiness(params, controlPlane)}`,
    ...(controlPlane?.expiresAt ? [describeExpiry(controlPlane)] : []),
  ];
  // Also where an earlier run was cut off between the control plane and its Registration.
  if (options.controllers && controlPlane?.controllers && ['Off', 'Failing'].includes(controlPlane.controllers.state))
    note(describeControllers(params, controlPlane.controllers, controlPlane.denied.startControllers));
  print(options.output, { ...controlPlane, created: isNew }, lines.join('\n'));
}

export function describeReadiness({ namespace, name }: Ref, found: ControlPlaneDetail | undefined): string {
  return found?.ready ? `It is Ready. To use it: planedeck kubeconfig ${name} -n ${namespace}` : 'It is not Ready yet.';
}

export async function extend(name: string, seconds: number, options: ClientOptions): Promise<void> {
  const [connection, params] = await locate(name, options);
  const { expiresAt, ownExpiresAt, idleLimit, revision } = await connection.call(`GET ${CP}/{name}`, { params });
  // Or a slip of the name would have production deleted.
  if (!expiresAt)
    throw new AppError(
      'Conflict',
      `${keyOf(params)} does not expire, so there is nothing to extend. Its page can give it an expiry.`,
    );
  if (Date.now() + seconds * 1000 < Date.parse(expiresAt))
    throw new AppError(
      'Conflict',
      `${keyOf(params)} expires at ${expiresAt.replace('.000', '')}, which is later than ${formatDuration(seconds)} from now. Nothing was changed. Its page can shorten its life.`,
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

function find({ call }: Connection, params: Ref): Promise<ControlPlaneDetail | undefined> {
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

/** `NAMESPACE/NAME`, or `NAME` beside the new control plane, or else the only one of that name. */
async function sourceNamed(connection: Connection, beside: string, given: string): Promise<FleetRow> {
  const { name, namespace } = refOf(given);
  const near = await find(connection, { namespace: namespace ?? beside, name });
  if (near) return near;
  const { items } = await connection.call('GET /control-planes', { query: { q: name, limit: PAGE_SIZE } });
  const [only, ...others] = items.filter((each) => !namespace && each.name === name);
  if (!only)
    throw new AppError('NotFound', `There is no control plane ${given} to copy. "planedeck list" shows yours.`);
  if (others.length === 0) return only;
  throw new AppError('Invalid', `Say which to copy: ${listSome([only, ...others].map(keyOf))}.`);
}

/** `NAME` or `NAME/VARIANT`. A Blueprint of the tenant's wins over a ClusterBlueprint of the same name. */
async function blueprintNamed({ call }: Connection, namespace: string, given: string): Promise<BlueprintChoice> {
  const [, name = '', variant] = /^([^/]*)(?:\/(.*))?$/s.exec(given) ?? [];
  const { items } = await call('GET /blueprints', { query: { namespace } });
  const kinds = items.filter((each) => each.name === name).map(({ kind }) => kind);
  if (kinds.length > 0) return { kind: kinds.includes('Blueprint') ? 'Blueprint' : 'ClusterBlueprint', name, variant };
  const others = items.length > 0 ? `It has ${items.map((each) => each.name).join(', ')}.` : 'It has none.';
  throw new AppError('NotFound', `No blueprint "${name}" is open to ${namespace}. ${others}`);
}

/** A repeated create succeeds only if what exists is what it asks for. */
async function requireSame(
  { call }: Connection,
  existing: ControlPlaneDetail,
  { class: className, deletionPolicy, expiresIn, label = {} }: CreateOptions,
  wanted?: BlueprintChoice,
): Promise<void> {
  const differs = (how: string): AppError =>
    new AppError('AlreadyExists', `${keyOf(existing)} exists, but ${how}. Nothing was changed.`);
  if (existing.deletion) throw differs('is being deleted. Try again when it is gone');
  if (className && className !== existing.className)
    throw differs(`has ${existing.className ? `the class ${existing.className}` : 'no class'}`);
  if (deletionPolicy && deletionPolicy !== existing.deletionPolicy.policy)
    throw differs(`has the deletion policy ${existing.deletionPolicy.policy}`);
  if (expiresIn && !existing.ownExpiresAt) throw differs('does not expire');
  const lacking = Object.entries(label).filter(([key, value]) => existing.labels?.[key] !== value);
  if (lacking.length > 0) throw differs(`is not labelled ${describeLabels(Object.fromEntries(lacking))}`);

  const { blueprint } = await call(`GET ${CP}/{name}/blueprint`, { params: existing });
  const named = (choice?: BlueprintChoice | null): string =>
    choice ? `the ${choice.kind} ${[choice.name, choice.variant].filter(Boolean).join('/')}` : 'no blueprint';
  if (named(blueprint) !== named(wanted)) throw differs(`was made from ${named(blueprint)}`);
}
