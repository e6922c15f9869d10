import { isDeepStrictEqual } from 'node:util';
import type { z } from 'zod';
import type {
  AddonChange,
  addonCreate,
  AddonDetail,
  AddonList,
  AddonManifests,
  addonResume,
  AddonView,
  addonWrite,
} from '@/lib/addons/api';
import { changeOf, refOfObject, type Side } from '@/lib/addons/change';
import type { AddonObject } from '@/lib/addons/objects';
import { hasRead, standingOf } from '@/lib/addons/standing';
import { progressOf } from '@/lib/addons/waves';
import { AppError, isAppError } from '@/lib/errors';
import { decodeText } from '@/lib/files/text';
import { labelFault } from '@/lib/kube/dns';
import { gitOpsToolOf } from '@/lib/kube/gitops';
import { parseSelector, requirementsOf, selectorToText, type LabelSelector } from '@/lib/kube/labels';
import { compareText, keyOf, type Ref } from '@/lib/kube/object';
import { plural } from '@/lib/numbers';
import type { PlanQuery } from '@/lib/plan/api';
import { confirmPlan } from '@/lib/plan/plan';
import { permission } from '@/lib/rbac/permissions';
import type { Addon } from '@/lib/schemas/addon';
import { ADDONS } from '@/lib/schemas/kinds';
import { visibleClasses } from '../blueprints/access';
import type { Context, ReadContext, WriteContext } from '../cluster/cluster';
import { revisionOf } from '../cluster/guarded';
import { seenIn } from '../cluster/seen';
import { retryOnConflict } from '../kube/errors';

const MOST_LISTED = 200;

const notFound = (name: string): AppError => new AppError('NotFound', `There is no add-on named "${name}".`);

/** An add-on that has gone must not be reported where add-ons merely cannot be seen. */
function requireAddons({ services }: ReadContext): void {
  const reason = services.addons.unavailable;
  if (reason) throw new AppError('Unavailable', reason);
}

/** Whoever may list control planes somewhere could get any add-on, and so may know their names. */
async function visibleAddons({ actor, services, visibility }: ReadContext): Promise<Addon[]> {
  const isMember = visibility === 'all' || visibility.size > 0;
  return isMember || (await actor.can(permission('list', ADDONS))) ? services.addons.all() : [];
}

async function denial({ cluster, actor, services }: ReadContext, verb: string): Promise<string | null> {
  if (!(await actor.isPlatformAdmin())) return 'Only a platform admin can change add-ons.';
  return services.addons.unavailable ?? cluster.writeDenial(actor, permission(verb, ADDONS));
}

type Progress = AddonView & Pick<AddonDetail, 'failures' | 'waiting'>;

/** Only of the control planes that the caller may see. */
async function progress(opened: ReadContext, addon: Addon): Promise<Progress> {
  const { name } = addon.metadata;
  const [classes, isAdmin] = await Promise.all([visibleClasses(opened), opened.actor.isPlatformAdmin()]);
  const rollout = opened.services.addons.rolloutOf(name);
  const reached = opened.services.addons.sitesOf(addon, opened.fleet);
  const rows = reached.map((site) => {
    const { namespace = '', name } = site.controlPlane.metadata;
    const { state, reason } = standingOf(addon, rollout, site);
    return { namespace, name, state, reason };
  });
  const failures = rows.filter(({ state }) => state === 'Failed' || state === 'Conflict');
  const waiting = rows.filter(({ state }) => state === 'Pending');
  const first = (all: typeof rows): typeof rows =>
    all.sort((a, b) => compareText(keyOf(a), keyOf(b))).slice(0, MOST_LISTED);
  const current = hasRead(rollout, addon) ? rollout : undefined;
  return {
    name,
    selector: addon.spec.selector,
    classes: classes.filter(({ spec }) => spec.addons?.includes(name)).map(({ metadata }) => metadata.name),
    applied: rows.length - failures.length - waiting.length,
    pending: waiting.length,
    failed: failures.length,
    rollout: isAdmin
      ? { ...progressOf(addon, rollout, reached), wave: current?.wave.number ?? 0, revision: current?.target }
      : undefined,
    failures: first(failures),
    waiting: first(waiting),
  };
}

export async function listAddons({ cluster, actor }: Context): Promise<AddonList> {
  const opened = await cluster.openList(actor);
  const addons = (await visibleAddons(opened)).sort((a, b) => compareText(a.metadata.name, b.metadata.name));
  const items = await Promise.all(addons.map((addon) => progress(opened, addon)));
  const [create, edit, remove] = await Promise.all([
    denial(opened, 'create'),
    denial(opened, 'update'),
    denial(opened, 'delete'),
  ]);
  return {
    items: items.map((item) => ({ ...item, failures: undefined, waiting: undefined })),
    unavailable: opened.services.addons.unavailable,
    denied: { create, edit, delete: remove },
  };
}

export async function getAddon({ cluster, actor }: Context, { name }: Ref): Promise<AddonDetail> {
  const opened = await cluster.openList(actor);
  requireAddons(opened);
  const addon = (await visibleAddons(opened)).find(({ metadata }) => metadata.name === name);
  if (!addon) throw notFound(name);
  const target = opened.services.addons.rolloutOf(name)?.target;
  return {
    ...(await progress(opened, addon)),
    version: revisionOf(addon),
    objects: (await actor.isPlatformAdmin()) ? (await storedObjects(opened, name, target)).map(refOfObject) : undefined,
    managedBy: gitOpsToolOf(addon),
    denied: { edit: await denial(opened, 'update'), delete: await denial(opened, 'delete') },
  };
}

/** A revision whose stored copy is missing must not close the page from which it can be repaired. */
function storedObjects({ services: { addons } }: ReadContext, name: string, id?: string): Promise<AddonObject[]> {
  return addons.revisions.objectsOf(addons.rolloutOf(name), id).catch((error: unknown) => {
    if (isAppError(error, 'NotFound')) return [];
    throw error;
  });
}

export async function getAddonManifests({ cluster, actor }: Context, { name }: Ref): Promise<AddonManifests> {
  const opened = await cluster.openAsAdmin(actor, { now: true });
  requireAddons(opened);
  const addon = await actor.client.get(ADDONS, { name });
  if (!addon) throw notFound(name);
  const { files } = await opened.services.addons.sources.fetch(addon);
  return { manifests: files.map(({ bytes }) => decodeText(bytes)).join('\n---\n'), version: revisionOf(addon) };
}

async function openToWrite({ cluster, actor }: Context): Promise<WriteContext> {
  const opened = await cluster.openAsAdmin(actor, { write: true });
  requireAddons(opened);
  return opened;
}

export function createAddon(
  context: Context,
  { name, ...fields }: z.infer<typeof addonCreate>,
  query: PlanQuery,
): Promise<AddonChange> {
  return writeAddon(context, { name }, { ...fields, isNew: true }, query);
}

export async function writeAddon(
  context: Context,
  { name }: Ref,
  { manifests, selector, version, isNew }: z.infer<typeof addonWrite> & { isNew?: true },
  query: PlanQuery,
): Promise<AddonChange> {
  const opened = await openToWrite(context);
  const { actor, fleet } = opened;
  const { sources } = opened.services.addons;
  const fault = labelFault(name);
  if (fault) throw new AppError('Invalid', `The name of an add-on ${fault}.`, { field: 'name' });
  if (selector) checkSelector(selector);
  const given = manifests === undefined ? undefined : { name, files: [{ bytes: Buffer.from(manifests) }] };
  const parsed = given && (await sources.parse(given, context.signal));

  // The leader writes the status, which is no reason to refuse an edit.
  return retryOnConflict(async () => {
    const previous = await actor.client.get(ADDONS, { name });
    if (previous && isNew)
      throw new AppError('Conflict', `An add-on named "${name}" exists. Edit that one, or choose another name.`, {
        field: 'name',
      });
    if (version !== undefined && version !== (previous && revisionOf(previous))) {
      const message = `"${name}" has changed since you read it, so nothing was saved. Load the latest, and check your edit against it.`;
      throw new AppError('Conflict', message, { field: 'version' });
    }
    if (!previous && !parsed)
      throw new AppError('Invalid', `There is no add-on named "${name}", so it needs manifests.`, {
        field: 'manifests',
      });
    const verb = previous ? 'update' : 'create';
    await actor.require(permission(verb, ADDONS, previous && { name }), { now: true });

    const before = await sideOf(opened, previous, context.signal);
    const spec = { ...previous?.spec, ...(selector !== undefined && { selector: selector ?? undefined }) };
    const addon: Addon = { metadata: { name }, ...previous, spec };
    const change = await planned(opened, name, [before, { addon, objects: parsed ?? before.objects }], query);
    if (query.dryRun) return change;

    const isSameText =
      previous &&
      isDeepStrictEqual(
        (await sources.fetch(previous).catch(() => undefined))?.files.map(({ bytes }) => bytes),
        given?.files.map(({ bytes }) => bytes),
      );
    const stored = manifests === undefined || isSameText ? {} : await sources.store(name, manifests);
    const saved = await actor.client[verb](ADDONS, { ...addon, spec: { ...spec, ...stored } });
    if (saved.metadata.generation !== previous?.metadata.generation) {
      const reach = `which reaches ${plural(change.reaches, 'control plane')}`;
      actor.record({ action: `${previous ? 'changed' : 'created'} the add-on ${name}, ${reach}` });
    }
    await seenIn(fleet.addons, saved);
    return change;
  });
}

export async function deleteAddon(context: Context, { name }: Ref, query: PlanQuery): Promise<AddonChange> {
  const opened = await openToWrite(context);
  const { actor, fleet } = opened;
  await actor.require(permission('delete', ADDONS, { name }), { now: true });
  return retryOnConflict(async () => {
    const previous = await actor.client.get(ADDONS, { name });
    if (!previous) throw notFound(name);
    const change = await planned(
      opened,
      name,
      [await sideOf(opened, previous, context.signal), { objects: [] }],
      query,
    );
    if (query.dryRun) return change;
    await actor.client.delete(ADDONS, previous.metadata);
    actor.record({ action: `deleted the add-on ${name}` });
    await seenIn(fleet.addons, previous, { deleted: true });
    return change;
  });
}

export async function resumeAddon(
  context: Context,
  { name }: Ref,
  { skipFailed = false }: z.infer<typeof addonResume>,
): Promise<AddonDetail> {
  const { actor, fleet, services } = await openToWrite(context);
  await actor.require(permission('update', ADDONS, { name }), { now: true });
  if (!fleet.addons.get({ name })) throw notFound(name);
  await services.addons.resume(name, skipFailed);
  actor.record({ action: `resumed the rollout of the add-on ${name}${skipFailed ? ', without its failures' : ''}` });
  return getAddon(context, { name });
}

function checkSelector(selector: LabelSelector): void {
  const unfit = requirementsOf(selector).find(
    ({ operator, values = [] }) => operator.endsWith('In') !== values.length > 0,
  );
  if (unfit) {
    const message = `In the selector, ${unfit.operator} takes ${unfit.operator.endsWith('In') ? 'at least one value' : 'no values'}.`;
    throw new AppError('Invalid', message, { field: 'selector' });
  }
  parseSelector(selectorToText(selector), 'selector');
}

/** An add-on as it is now. Where its manifests cannot be read, control planes have the last that could. */
async function sideOf(opened: WriteContext, addon: Addon | undefined, signal?: AbortSignal): Promise<Side> {
  if (!addon) return { objects: [] };
  const { name } = addon.metadata;
  const { sources, rolloutOf } = opened.services.addons;
  const stored = (): Promise<AddonObject[]> => storedObjects(opened, name, rolloutOf(name)?.target);
  if (hasRead(rolloutOf(name), addon)) return { addon, objects: await stored() };
  const objects = await sources
    .fetch(addon)
    .then((source) => sources.parse(source, signal))
    .catch((error: unknown) => {
      if (isAppError(error, 'Invalid', 'TooLarge')) return stored();
      throw error;
    });
  return { addon, objects };
}

async function planned(
  opened: WriteContext,
  name: string,
  sides: [Side, Side],
  query: PlanQuery,
): Promise<AddonChange> {
  const sites = [...opened.fleet.controlPlanes.values()].map((each) => opened.services.addons.siteOf(each));
  const inUse = new Set(
    sites.flatMap(({ installed }) => installed?.addons.find((each) => each.name === name)?.revision ?? []),
  );
  const earlier = await Promise.all([...inUse].map((id) => storedObjects(opened, name, id)));
  const { effects, ...change } = changeOf(name, sides, sites, earlier.flat());
  const tool = sides[0].addon && gitOpsToolOf(sides[0].addon);
  const note = `${tool} applies it from Git, and will undo this unless you change it there too.`;
  if (tool) effects.push({ type: 'taken-over', what: 'add-on', name, note });
  return { ...change, plan: confirmPlan(effects, query, name) };
}
