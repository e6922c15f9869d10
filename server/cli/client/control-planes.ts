import { CP } from '@/lib/contract/call';
import type { ControlPlaneDetail } from '@/lib/control-planes/api';
import { AppError, isAppError } from '@/lib/errors';
import type { FleetRow } from '@/lib/fleet/api';
import { keyOf, type Ref } from '@/lib/kube/object';
import { controlPlanePage } from '@/lib/paths';
import type { BlueprintChoice } from '@/lib/schemas/blueprint';
import { sleep } from '../../process/timing';
import { confirm, note, print, progress } from '../output';
import { connectToPlanedeck, namespaceOf, type Connection, type ServerOptions } from './connection';

const POLL_MS = 500;
const PAGE_SIZE = 500;

export interface ClientOptions extends ServerOptions {
  output?: 'json';
}

interface Waiting {
  wait?: boolean;
  /** In seconds. */
  timeout: number;
}

export async function list(options: ClientOptions): Promise<void> {
  const { call } = await connectToPlanedeck(options);
  const items: FleetRow[] = [];
  let cursor: string | undefined;
  do {
    const page = await call('GET /control-planes', {
      query: { namespace: options.namespace, limit: PAGE_SIZE, cursor },
    });
    if (page.stale && !cursor) note('Planedeck is out of touch with the cluster, so this list may be out of date.');
    if (page.forbidden)
      throw new AppError('Forbidden', 'You may list control planes in no namespace. Ask an owner to add you.');
    items.push(...page.items);
    cursor = page.nextCursor ?? undefined;
  } while (cursor);

  if (items.length === 0 && !options.output) return note('There are no control planes.');
  const rows = [
    ['NAMESPACE', 'NAME', 'STATUS', 'CLASS', 'CREATED'],
    ...items.map(({ namespace, name, status, className = '', createdAt }) => [
      namespace,
      name,
      status,
      className,
      createdAt,
    ]),
  ];
  const widths = rows.reduce(
    (most, row) => row.map(({ length }, column) => Math.max(length, most[column] ?? 0)),
    [] as number[],
  );
  const lines = rows.map((row) =>
    row
      .map((cell, column) => cell.padEnd(widths[column] ?? 0))
      .join('   ')
      .trimEnd(),
  );
  print(options.output, { items }, lines.join('\n'));
}

export async function create(
  name: string,
  options: ClientOptions & Waiting & { class?: string; blueprint?: string },
): Promise<void> {
  const connection = await connectToPlanedeck(options);
  const { call } = connection;
  const params = { namespace: await namespaceOf(connection, options.namespace, 'create'), name };
  const blueprint = options.blueprint
    ? await blueprintNamed(connection, params.namespace, options.blueprint)
    : undefined;

  const isNew = await call(`POST ${CP}`, { params, body: { name, className: options.class, blueprint } }).then(
    () => true,
    async (error: unknown) => {
      // Whatever the refusal, since a full quota may be reported before the name is found to be taken.
      const existing = isAppError(error, 'Forbidden', 'Invalid') ? undefined : await find(connection, params);
      if (!existing) throw error;
      await requireSame(connection, existing, options.class, blueprint);
      return false;
    },
  );
  const controlPlane = await follow(connection, params, options, 'Ready', (found) => {
    if (!found || found.deletion) throw new AppError('NotFound', `${keyOf(params)} has been deleted meanwhile.`);
    return found.ready;
  });
  const state = controlPlane?.ready
    ? `It is Ready. To use it: planedeck kubeconfig ${name} -n ${params.namespace}`
    : 'It is not Ready yet.';
  print(
    options.output,
    { ...controlPlane, created: isNew },
    `${keyOf(params)} ${isNew ? 'was created' : 'exists already'}. ${state}`,
  );
}

export async function remove(
  name: string,
  options: ClientOptions & Waiting & { yes?: boolean; ignoreNotFound?: boolean },
): Promise<void> {
  const connection = await connectToPlanedeck(options);
  const params = { namespace: await namespaceOf(connection, options.namespace), name };
  const found = await find(connection, params);
  const absent = `There is no control plane ${keyOf(params)}.`;
  if (!found && options.ignoreNotFound) return print(options.output, params, absent);
  if (!found) throw new AppError('NotFound', absent);

  const {
    uid,
    deletionPolicy: { policy },
  } = found;
  const fate = policy === 'Destroy' ? 'erased' : 'kept';
  if (process.stdin.isTTY && !options.yes) await confirm(`Delete ${keyOf(params)}? Its data is ${fate}.`);
  const deletion = await connection.call(`DELETE ${CP}/{name}`, { params, query: { uid, policy } });
  await follow(connection, params, options, 'gone', (now) => now?.uid !== uid);
  print(
    options.output,
    deletion,
    `${keyOf(params)} ${options.wait ? 'was' : 'is being'} deleted. Its data is ${fate}.`,
  );
}

function find({ call }: Connection, params: Ref): Promise<ControlPlaneDetail | undefined> {
  return call(`GET ${CP}/{name}`, { params }).catch((error: unknown) => {
    if (!isAppError(error, 'NotFound')) throw error;
    return undefined;
  });
}

/** Resolves to the control plane as it is now, or with `--wait` once `isDone`. A short outage does not end the wait. */
async function follow(
  connection: Connection,
  params: Ref,
  { wait, timeout }: Waiting,
  goal: string,
  isDone: (found: ControlPlaneDetail | undefined) => boolean,
): Promise<ControlPlaneDetail | undefined> {
  if (!wait) return find(connection, params);
  const began = Date.now();
  try {
    for (; ; await sleep(POLL_MS)) {
      let state: string;
      try {
        const found = await find(connection, params);
        if (isDone(found)) return found;
        state = found?.unreported?.meaning ?? `It is ${found?.status} (${found?.reason}).`;
      } catch (error) {
        if (!isAppError(error, 'Unavailable', 'TooManyRequests')) throw error;
        state = error.message;
      }
      const seconds = Math.floor((Date.now() - began) / 1000);
      if (seconds >= timeout)
        throw new AppError(
          'Unavailable',
          `${keyOf(params)} is not ${goal} after ${timeout} s. ${state} See ${connection.server}${controlPlanePage(params)}`,
        );
      progress(`Waiting until ${keyOf(params)} is ${goal}, ${seconds} s. ${state}`);
    }
  } finally {
    progress('');
  }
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
  className?: string,
  wanted?: BlueprintChoice,
): Promise<void> {
  const differs = (how: string): AppError =>
    new AppError('AlreadyExists', `${keyOf(existing)} exists, but ${how}. Nothing was changed.`);
  if (existing.deletion) throw differs('is being deleted. Try again when it is gone');
  if (className && className !== existing.className)
    throw differs(`has ${existing.className ? `the class ${existing.className}` : 'no class'}`);

  const { blueprint } = await call(`GET ${CP}/{name}/blueprint`, { params: existing });
  const named = (choice?: BlueprintChoice | null): string =>
    choice ? `the ${choice.kind} ${[choice.name, choice.variant].filter(Boolean).join('/')}` : 'no blueprint';
  if (named(blueprint) !== named(wanted)) throw differs(`was made from ${named(blueprint)}`);
}
