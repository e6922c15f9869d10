import type { AddonChange, AddonDetail } from '@/lib/addons/api';
import { describeChange, describeReach, isPartlyApplied, selectorFrom } from '@/lib/addons/summary';
import { AppError } from '@/lib/errors';
import type { LabelSelector } from '@/lib/kube/labels';
import { keyOf } from '@/lib/kube/object';
import { plural } from '@/lib/numbers';
import { addonPage } from '@/lib/paths';
import { isErasing } from '@/lib/plan/words';
import { applyPlan, note, print, showPlan, table } from '../output';
import { inOwnFile, readManifests } from './addon-files';
import { connectToPlanedeck, type ClientOptions, type Connection } from './connection';
import { poll, type Waiting } from './poll';
import { onThisServer } from './servers';

export async function listAddons(name: string | undefined, options: ClientOptions): Promise<void> {
  const { call } = await connectToPlanedeck(options);
  if (name) {
    const addon = await call('GET /addons/{name}', { params: { name } });
    return print(options.output, addon, describeAddon(addon));
  }
  const { items, unavailable } = await call('GET /addons', {});
  if (unavailable) throw new AppError('Unavailable', unavailable);
  if (items.length === 0 && !options.output) return note('There are no add-ons.');
  const rows = items.map((addon) => [
    addon.name,
    isPartlyApplied(addon) ? 'Partly applied' : (addon.rollout?.phase ?? '-'),
    ...[addon.applied, addon.pending, addon.failed].map(String),
    describeReach(addon),
  ]);
  print(options.output, { items }, table([['NAME', 'ROLLOUT', 'APPLIED', 'PENDING', 'FAILED', 'REACHES'], ...rows]));
}

const countsOf = ({ applied, pending, failed }: AddonDetail): string =>
  `${applied} applied, ${pending} pending, ${failed} failed.`;

function describeAddon(addon: AddonDetail): string {
  const { name, rollout, failures, waiting } = addon;
  const stuck = [...failures, ...(rollout?.phase === 'Rolling' ? [] : waiting.filter(({ reason }) => reason))];
  return [
    `${name}: ${countsOf(addon)} ${rollout?.message ?? ''}`.trimEnd(),
    ...stuck.map((each) => `${keyOf(each)}: ${each.reason ?? each.state}`),
    ...(rollout?.phase === 'Stopped'
      ? [`To resume it: planedeck resume-addon ${name} [--skip-failed]${onThisServer()}`]
      : []),
  ].join('\n');
}

interface ApplyOptions extends ClientOptions, Waiting {
  filename?: string[];
  /** False removes it. */
  selector?: string | false;
  all?: boolean;
  dryRun?: boolean;
  yes?: boolean;
}

function selectorIn({ selector, all }: ApplyOptions): LabelSelector | null | undefined {
  if (all || selector === undefined) return all ? {} : undefined;
  const parsed = selector === false ? null : selectorFrom(selector);
  if (!parsed || parsed.matchExpressions) return parsed;
  throw new AppError('Invalid', 'The selector is empty. Give labels such as env=prod, or pass --all.');
}

export async function applyAddon(name: string, options: ApplyOptions): Promise<void> {
  const selector = selectorIn(options);
  if (!options.filename && selector === undefined)
    throw new AppError(
      'Invalid',
      `Give the add-on's manifests with -f, or choose its control planes with --selector, --no-selector or --all.`,
    );
  const manifests = options.filename && (await readManifests(options.filename));
  const connection = await connectToPlanedeck(options);
  const request = { params: { name }, body: { manifests: manifests?.text, selector } };
  const tried = await connection
    .call('PUT /addons/{name}', { ...request, query: { dryRun: true } })
    .catch((error: unknown) => {
      throw manifests ? inOwnFile(error, manifests) : error;
    });
  describeChange(tried).forEach(note);
  if (options.dryRun) return showDryRun(tried, options);

  // Nothing in this command says that it erases, so a script has to agree to that.
  const asking = { question: `Roll out ${name}?`, yes: options.yes, isExplicit: !tried.plan.effects.some(isErasing) };
  await applyPlan(tried.plan, asking, (confirm) =>
    connection.call('PUT /addons/{name}', { ...request, query: { confirm } }),
  );
  await follow(connection, name, options);
}

function showDryRun(change: AddonChange, { output }: ClientOptions): void {
  showPlan(change.plan);
  print(output, change, 'This was a dry run, so nothing was changed.');
}

export async function resumeAddon(
  name: string,
  options: ClientOptions & Waiting & { skipFailed?: boolean },
): Promise<void> {
  const connection = await connectToPlanedeck(options);
  await connection.call('POST /addons/{name}/resume', { params: { name }, body: { skipFailed: options.skipFailed } });
  await follow(connection, name, options);
}

/** Prints where the rollout stands: now, or with `--wait` once it has ended, which is an error unless it worked. */
async function follow({ call, server }: Connection, name: string, options: ClientOptions & Waiting): Promise<void> {
  const addon = await poll({
    subject: name,
    goal: 'rolled out',
    timeout: options.timeout,
    page: server + addonPage(name),
    look: () => call('GET /addons/{name}', { params: { name } }),
    stateOf: (found) =>
      options.wait && found.rollout?.phase === 'Rolling' ? `${found.rollout.message} ${countsOf(found)}` : undefined,
  });
  if (options.wait && (addon.rollout?.phase !== 'Complete' || addon.failed > 0))
    throw new AppError('Conflict', describeAddon(addon));
  print(options.output, addon, describeAddon(addon));
}

export async function deleteAddon(
  name: string,
  options: ClientOptions & Pick<ApplyOptions, 'dryRun' | 'yes'>,
): Promise<void> {
  const { call } = await connectToPlanedeck(options);
  const params = { name };
  const tried = await call('DELETE /addons/{name}', { params, query: { dryRun: true } });
  if (options.dryRun) return showDryRun(tried, options);
  const asking = { question: `Delete the add-on ${name}?`, yes: options.yes, isExplicit: true };
  const change = await applyPlan(tried.plan, asking, (confirm) =>
    call('DELETE /addons/{name}', { params, query: { confirm } }),
  );
  print(
    options.output,
    change,
    `The add-on ${name} was deleted, and is being removed from ${plural(change.leaving, 'control plane')}.`,
  );
}
