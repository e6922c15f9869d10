import { CP } from '@/lib/contract/call';
import type { ControlPlaneDetail } from '@/lib/control-planes/api';
import type { CreateRequest } from '@/lib/control-planes/requests';
import { formatDuration } from '@/lib/duration';
import { AppError, isAppError } from '@/lib/errors';
import type { Labels } from '@/lib/kube/labels';
import { keyOf, type Ref } from '@/lib/kube/object';
import type { Plan } from '@/lib/plan/api';
import type { Problem } from '@/lib/guards/problem';
import type { BlueprintChoice } from '@/lib/schemas/blueprint';
import type { DeletionPolicy } from '@/lib/schemas/enums';
import { applyPlan, note, print, showPlan } from '../output';
import { locate, type ClientOptions, type Connection } from './connection';
import { describeExpiry, describeReadiness, find, follow } from './control-planes';
import { controllersToAskFor, describeControllers, isBeingChecked } from './controllers';
import type { Copy } from './copy';
import { unlessInterrupted } from './interrupt';
import { describeLabels } from './labels';
import type { Waiting } from './poll';
import { awaitClone, snapshotForClone } from './snapshots';
import { findSource } from './source';

type Place = Required<Ref>;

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
  dryRun?: boolean;
  yes?: boolean;
}

export async function create(name: string, options: CreateOptions): Promise<void> {
  const [connection, params] = await locate(name, options, 'create');
  const { call } = connection;
  const { deletionPolicy, expiresIn, dryRun, timeout } = options;
  const blueprint = options.blueprint
    ? await blueprintNamed(connection, params.namespace, options.blueprint)
    : undefined;
  const settings = { name, className: options.class, blueprint, deletionPolicy, expiresIn, labels: options.label };
  let body: CreateRequest = { ...settings, fromSnapshot: options.fromSnapshot };
  let copy: Copy | undefined;

  /** Resolves to the plan. A dry run of a copy has none, since that depends on a snapshot. */
  async function make(): Promise<Plan | undefined> {
    const source = options.from ? await findSource(connection, params, options.from) : undefined;
    copy = source?.copy;
    body.controllers = await controllersToAskFor(connection, { ...params, blueprint }, options.controllers);
    if (source) {
      const inherited = options.class || blueprint ? undefined : source.controlPlane.className;
      body = await checkClone(connection, params, body, { inherited, isFromElsewhere: Boolean(copy) });
      await copy?.check();
      await copy?.remarkOnLosses(options.label);
      if (dryRun) return undefined;
      body.fromSnapshot = await (copy?.transfer(timeout) ?? snapshotForClone(connection, source.controlPlane, timeout));
    }
    const { plan } = await call(`POST ${CP}`, { params, body, query: { dryRun: true } });
    if (dryRun) return plan;
    // Effects on the new control plane itself, such as its expiry, are what the command asked for, so they need no answer.
    const yes = options.yes === true || plan.effects.every(({ isNew: isAboutNew }) => isAboutNew);
    await applyPlan(plan, { question: `Create ${keyOf(params)}?`, yes, isExplicit: true }, (confirmation) =>
      call(`POST ${CP}`, { params, body, query: { confirm: confirmation } }),
    );
    return plan;
  }

  async function makeOrFind(): Promise<{ isNew: boolean; plan?: Plan }> {
    try {
      return { isNew: true, plan: await make() };
    } catch (error) {
      // Look for an existing one after other refusals too, since a full quota may be reported before a taken name.
      const existing = isAppError(error, 'Forbidden', 'Invalid', 'NotFound')
        ? undefined
        : await find(connection, params);
      if (!existing) throw error;
      await requireSame(connection, existing, options, blueprint);
      // A pipeline that repeats the create still needs the control plane, so its expiry is postponed.
      if (!dryRun && expiresIn && Date.now() + expiresIn * 1000 > Date.parse(existing.ownExpiresAt ?? ''))
        await call(`PATCH ${CP}/{name}`, { params, body: { expiresIn } });
      return { isNew: false };
    }
  }

  const remarkOnRest = (hasFailed: boolean): void => copy?.remarkOnRest({ hasFailed, flags: flagsOf(body, options) });
  const { isNew, plan } = await unlessInterrupted(
    async () => {
      const outcome = await makeOrFind();
      await copy?.finish(timeout);
      return outcome;
    },
    () => remarkOnRest(true),
  ).catch((error: unknown) => {
    remarkOnRest(true);
    throw error;
  });
  remarkOnRest(false);

  if (!dryRun) return report(connection, params, options, { isNew, wasAwaited: Boolean(copy && body.fromSnapshot) });
  if (plan) showPlan(plan);
  if (!isNew && (options.from ?? options.fromSnapshot)) note(`Nothing would be copied into ${keyOf(params)}.`);
  const outcome = isNew ? `can be created${options.from ? ` as a copy of ${options.from}` : ''}` : 'exists already';
  const preview = { ...params, className: body.className, exists: !isNew, plan, dryRun };
  print(options.output, preview, `${keyOf(params)} ${outcome}. This was a dry run, so nothing was changed.`);
}

/** The flags with which `--from-snapshot` would make the same control plane. */
function flagsOf({ className, labels = {} }: CreateRequest, options: CreateOptions): string[] {
  const { blueprint, deletionPolicy, expiresIn, controllers } = options;
  return [
    className && `--class=${className}`,
    blueprint && `--blueprint=${blueprint}`,
    deletionPolicy && `--deletion-policy=${deletionPolicy}`,
    expiresIn && `--expires-in=${formatDuration(expiresIn)}`,
    !controllers && '--no-controllers',
    ...Object.entries(labels).map(([key, value]) => `--label=${key}=${value}`),
  ].filter((each) => typeof each === 'string');
}

/** Stands for the snapshot in a preview, which judges a clone's name differently, since a clone takes up no retained data. */
const NOT_TAKEN_YET = 'not-taken-yet';

/**
 * Nobody should wait for a snapshot only to hear that the create is refused. Resolves to the request with the class
 * that is `inherited` from the source, unless the source is in another cluster and this one cannot give it that class.
 */
async function checkClone(
  { call }: Connection,
  params: Place,
  asked: CreateRequest,
  { inherited, isFromElsewhere }: { inherited?: string; isFromElsewhere: boolean },
): Promise<CreateRequest> {
  const problemsOf = async (body: CreateRequest): Promise<Problem[]> => {
    const { problems } = await call('POST /name-previews', {
      body: { ...body, ...params, fromSnapshot: NOT_TAKEN_YET },
    });
    return problems.filter(({ field }) => field !== 'fromSnapshot');
  };
  let body = { ...asked, className: asked.className ?? inherited };
  let problems = await problemsOf(body);
  const lack = problems.find(
    ({ field, blocking, code }) => field === 'className' && (blocking || code === 'ClassNotFound'),
  );
  if (lack && inherited && isFromElsewhere) {
    note(`The class ${inherited} is not copied. ${lack.message} Pass --class to choose another.`);
    body = { ...asked, className: undefined };
    problems = await problemsOf(body);
  }
  const refusal = problems.find(({ blocking }) => blocking);
  if (refusal) throw new AppError(refusal.code, refusal.message);
  if (!isFromElsewhere) return body;
  // A transfer costs more than a snapshot, so the API server is asked too, with its quotas and its admission.
  await call(`POST ${CP}`, { params, body, query: { dryRun: true } }).catch((error: unknown) => {
    if (!isAppError(error, 'RetainedData')) throw error;
  });
  return body;
}

async function report(
  connection: Connection,
  params: Place,
  options: CreateOptions,
  { isNew, wasAwaited }: { isNew: boolean; wasAwaited: boolean },
): Promise<void> {
  const isCopy = Boolean(options.from ?? options.fromSnapshot);
  // This is no failure, because pipelines repeat the same create on every push. A script can read `created`.
  if (isCopy && !isNew)
    note(`${keyOf(params)} already exists, so nothing was copied into it. For a fresh copy, choose another name.`);
  if (isCopy && options.wait && !wasAwaited) await awaitClone(connection, params, options.timeout);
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
  // This also covers an earlier run that was cut off after it made the control plane and before its Registration.
  if (options.controllers && controlPlane && ['Off', 'Failing'].includes(controlPlane.controllers.state))
    note(describeControllers(params, controlPlane.controllers, controlPlane.denied.startControllers));
  print(options.output, { ...controlPlane, created: isNew }, lines.join('\n'));
}

/** `NAME` or `NAME/VARIANT`. A Blueprint of the tenant's wins over a ClusterBlueprint of the same name. */
async function blueprintNamed({ call }: Connection, namespace: string, given: string): Promise<BlueprintChoice> {
  const [, name = '', variant] = /^([^/]*)(?:\/(.*))?$/s.exec(given) ?? [];
  const { items } = await call('GET /blueprints', { query: { namespace } });
  const kinds = items.filter((each) => each.name === name).map(({ kind }) => kind);
  if (kinds.length > 0) return { kind: kinds.includes('Blueprint') ? 'Blueprint' : 'ClusterBlueprint', name, variant };
  const others =
    items.length > 0 ? `You can use ${items.map((each) => each.name).join(', ')}.` : 'No blueprint is available there.';
  throw new AppError('NotFound', `No blueprint "${name}" is available in ${namespace}. ${others}`);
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
