import type { Download } from '@/lib/contract/call';
import { AppError, messageOf } from '@/lib/errors';
import type { Ref } from '@/lib/kube/object';
import { CONFIG_MAPS } from '@/lib/kube/resources';
import type { Inventory, MigrationView, PlanView } from '@/lib/migration/api';
import { describeIssue } from '@/lib/migration/issue';
import { manifestsOf } from '@/lib/migration/layout';
import { isUnderWay } from '@/lib/migration/phase';
import type { MoveBody, ResumeBody, RollbackBody, ScopeBody } from '@/lib/migration/requests';
import { inventoryOf, migrationView } from '@/lib/migration/views';
import type { Planned, PlanQuery } from '@/lib/plan/api';
import { permission } from '@/lib/rbac/permissions';
import { CLASSES } from '@/lib/schemas/kinds';
import type { List } from '@/lib/schemas/replies';
import { STATE_NAMESPACE } from '@/lib/state';
import type { Context } from '../cluster/cluster';
import { abandon } from './abandon';
import { previewRollback, resume, rollBack, start, type Launch } from './launch';
import { planView } from './procedures';
import { propose, type MigrationRequest } from './propose';
import { listAll, readCrds, readNamespaces, readTenantObjects } from './reads';
import { asAdmin } from './run';
import { scanDependents } from './scan';
import { statusOf } from './status';
import { listJournals, loadBackupText, loadJournal, loadReport, readJournals } from './storage';
import { readOperators } from './survey';

type Id = { id: string };
type Started = Promise<Planned<MigrationView> | PlanView>;

/** A run goes on after the reply, whatever becomes of the connection. */
async function planOrStart(context: Context, body: MigrationRequest, query: PlanQuery): Started {
  const request = { ...body, confirm: query.confirm, dryRun: body.dryRun || query.dryRun };
  const admin = await asAdmin(context, { writes: !request.dryRun });
  const proposal = await propose(admin, request);
  const { survey, plan } = proposal;
  if (request.dryRun) return planView(request.kind, survey, plan);

  const [first] = plan.blockers;
  // With another under way, that is the thing to say: halfway through, the cluster is full of blockers.
  if (!first || (await listJournals(admin.client)).some(isUnderWay))
    return viewOfLaunch(await start(admin, request, proposal));
  const code = first.code === 'NotFound' || first.code === 'MigrationRequired' ? first.code : 'MigrationBlocked';
  throw new AppError(code, plan.blockers.map(describeIssue).join(' '), {}, planView(request.kind, survey, plan));
}

const viewOfLaunch = ({ journal, plan }: Planned<Launch>): Planned<MigrationView> => ({
  ...migrationView(journal),
  plan,
});

export async function getInventory(context: Context): Promise<Inventory> {
  const { client } = await asAdmin(context);
  const [crds, objects, classes, namespaces, operators, { found }] = await Promise.all([
    readCrds(client),
    readTenantObjects(client),
    listAll(client, CLASSES),
    readNamespaces(client),
    readOperators(client),
    scanDependents(client),
  ]);
  return inventoryOf({ crds, objects, classes, namespaces, operators, dependents: found });
}

export function startMigration(context: Context, request: ScopeBody, query: PlanQuery): Started {
  return planOrStart(context, { kind: 'scope', ...request }, query);
}

export async function renderManifests(context: Context, request: ScopeBody): Promise<Download> {
  const { plan } = await propose(await asAdmin(context), { kind: 'scope', ...request });
  return { fileName: 'namespaced-manifests.yaml', text: manifestsOf(plan.to) };
}

export function moveControlPlanes(context: Context, request: MoveBody, query: PlanQuery): Started {
  return planOrStart(context, { kind: 'move', ...request }, query);
}

export function moveControlPlane(
  context: Context,
  ref: Required<Ref>,
  request: Omit<MoveBody, 'controlPlanes'>,
  query: PlanQuery,
): Started {
  return moveControlPlanes(context, { ...request, controlPlanes: [ref] }, query);
}

export async function listMigrations(context: Context): Promise<List<MigrationView> & { unreadable: string[] }> {
  const { cluster, actor } = context;
  const { services } = await cluster.openAsAdmin(actor, { now: true });
  await actor.require(permission('list', CONFIG_MAPS, { namespace: STATE_NAMESPACE }));
  const { journals, faults } = await readJournals(actor.client, services.migrations.journals());
  return { items: journals.map((journal) => migrationView(journal)), unreadable: faults.map(messageOf) };
}

export async function getMigration({ cluster, actor }: Context, { id }: Id): Promise<MigrationView> {
  const { fleet } = await cluster.openAsAdmin(actor);
  return statusOf(actor.client, id, { record: actor.client.canWrite, cached: (ref) => fleet.controlPlanes.get(ref) });
}

export async function resumeMigration(context: Context, { id }: Id, request: ResumeBody): Promise<MigrationView> {
  return migrationView((await resume(await asAdmin(context, { writes: true }), id, request)).journal);
}

export async function rollBackMigration(
  context: Context,
  { id }: Id,
  body: RollbackBody,
  { dryRun, confirm }: PlanQuery,
): Promise<Planned<MigrationView>> {
  const admin = await asAdmin(context, { writes: !dryRun });
  return dryRun ? previewRollback(admin, id, body) : viewOfLaunch(await rollBack(admin, id, { ...body, confirm }));
}

export async function abandonMigration(
  context: Context,
  { id }: Id,
  query: PlanQuery,
): Promise<Planned<MigrationView>> {
  return abandon(await asAdmin(context, { writes: !query.dryRun }), id, query);
}

export async function downloadBackup(context: Context, { id }: Id): Promise<Download> {
  const { client } = await asAdmin(context);
  const text = await loadBackupText(client, await loadJournal(client, id));
  // It holds admin kubeconfigs.
  context.actor.record({ action: `downloaded the backup of the migration ${id}` });
  return { fileName: `backup-${id}.json`, text };
}

export async function downloadReport(context: Context, { id }: Id): Promise<Download> {
  const { client } = await asAdmin(context);
  const journal = await loadJournal(client, id);
  const report = { ...(await loadReport(client, journal)), migration: migrationView(journal) };
  return { fileName: `report-${id}.json`, text: JSON.stringify(report) };
}
