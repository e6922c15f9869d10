import type { Download } from '@/lib/contract/call';
import { AppError, messageOf } from '@/lib/errors';
import type { Ref } from '@/lib/kube/object';
import type { Inventory, MigrationView, PlanView } from '@/lib/migration/api';
import type { Leftover } from '@/lib/migration/cleanup';
import { describeIssue } from '@/lib/migration/issue';
import { isUnderWay } from '@/lib/migration/phase';
import type { MoveBody, ResumeBody, ScopeBody } from '@/lib/migration/requests';
import { manifestsOf } from '@/lib/migration/review';
import { inventoryOf, migrationView } from '@/lib/migration/views';
import { permission, PLATFORM_ADMIN } from '@/lib/rbac/permissions';
import type { List } from '@/lib/schemas/replies';
import type { Context } from '../cluster/cluster';
import { readOnlyRefusal } from '../kube/client';
import { cleanUp, deleteBackup, findLeftovers } from './cleanup';
import { listJournals, loadBackupText, loadJournal, loadReport, readJournals } from './journals';
import { resume, rollBack, start } from './launch';
import { planView } from './procedures';
import { propose, type MigrationRequest } from './request';
import type { Admin } from './run';
import { statusOf } from './status';
import { takeSurvey } from './survey';
import { CONFIG_MAPS } from '@/lib/kube/resources';
import { STATE_NAMESPACE } from '@/lib/state';
import { MigrationFollower } from './follow';

type Id = { id: string };
type Started = Promise<MigrationView | PlanView>;

/** Every command here is for platform admins, and acts with their own rights. */
async function asAdmin({ cluster, actor }: Context, { writes = false } = {}): Promise<Admin> {
  const { fleet } = await cluster.open(actor, PLATFORM_ADMIN, { now: true });
  if (writes && !actor.client.canWrite) throw readOnlyRefusal();
  const {
    client,
    identity: { username },
  } = actor;
  return { client, username, naming: fleet.naming, signal: cluster.signal, record: actor.record.bind(actor) };
}

/** A run goes on after the reply, whatever becomes of the connection. */
async function planOrStart(context: Context, request: MigrationRequest): Started {
  const admin = await asAdmin(context, { writes: !request.dryRun });
  const proposal = await propose(admin, request);
  const { survey, plan } = proposal;
  if (request.dryRun) return planView(request.kind, survey, plan);

  const [first] = plan.blockers;
  // With another under way, that is the thing to say: halfway through, the cluster is full of blockers.
  if (!first || (await listJournals(admin.client)).some(isUnderWay))
    return migrationView((await start(admin, request, proposal)).journal);
  const code = first.code === 'NotFound' || first.code === 'MigrationRequired' ? first.code : 'MigrationBlocked';
  throw new AppError(code, plan.blockers.map(describeIssue).join(' '), {}, planView(request.kind, survey, plan));
}

export async function getInventory(context: Context): Promise<Inventory> {
  const { client, naming } = await asAdmin(context);
  return inventoryOf(await takeSurvey(client, 'scope', naming));
}

export function startMigration(context: Context, request: ScopeBody): Started {
  return planOrStart(context, { kind: 'scope', ...request });
}

export async function renderManifests(context: Context, request: ScopeBody): Promise<Download> {
  const { plan } = await propose(await asAdmin(context), { kind: 'scope', ...request });
  return { fileName: 'namespaced-manifests.yaml', text: manifestsOf(plan.to) };
}

export function moveControlPlanes(context: Context, request: MoveBody): Started {
  return planOrStart(context, { kind: 'move', ...request });
}

export function moveControlPlane(
  context: Context,
  ref: Required<Ref>,
  request: Omit<MoveBody, 'controlPlanes'>,
): Started {
  return moveControlPlanes(context, { ...request, controlPlanes: [ref] });
}

export async function listMigrations(context: Context): Promise<List<MigrationView> & { unreadable: string[] }> {
  const { cluster, actor } = context;
  const { use } = await cluster.open(actor, PLATFORM_ADMIN, { now: true });
  await actor.require(permission('list', CONFIG_MAPS, { namespace: STATE_NAMESPACE }));
  const { journals, faults } = await readJournals(actor.client, use(MigrationFollower).journals());
  return { items: journals.map((journal) => migrationView(journal)), unreadable: faults.map(messageOf) };
}

export async function getMigration({ cluster, actor }: Context, { id }: Id): Promise<MigrationView> {
  const { fleet } = await cluster.open(actor, PLATFORM_ADMIN);
  return statusOf(actor.client, id, { record: actor.client.canWrite, cached: (ref) => fleet.controlPlanes.get(ref) });
}

export async function resumeMigration(context: Context, { id }: Id, request: ResumeBody): Promise<MigrationView> {
  return migrationView((await resume(await asAdmin(context, { writes: true }), id, request)).journal);
}

export async function rollBackMigration(context: Context, { id }: Id): Promise<MigrationView> {
  return migrationView((await rollBack(await asAdmin(context, { writes: true }), id)).journal);
}

export async function downloadBackup(context: Context, { id }: Id): Promise<Download> {
  const { client } = await asAdmin(context);
  const text = await loadBackupText(client, await loadJournal(client, id));
  // It holds admin kubeconfigs.
  context.actor.record({ action: `downloaded the backup of the migration ${id}` });
  return { fileName: `backup-${id}.json`, text };
}

export async function removeBackup(context: Context, { id }: Id): Promise<MigrationView> {
  const admin = await asAdmin(context, { writes: true });
  await deleteBackup(admin, id);
  return migrationView(await loadJournal(admin.client, id));
}

export async function downloadReport(context: Context, { id }: Id): Promise<Download> {
  const { client } = await asAdmin(context);
  const journal = await loadJournal(client, id);
  const report = { ...(await loadReport(client, journal)), migration: migrationView(journal) };
  return { fileName: `report-${id}.json`, text: JSON.stringify(report) };
}

export async function listLeftovers(context: Context, { id }: Id): Promise<List<Leftover>> {
  return { items: await findLeftovers(await asAdmin(context), id) };
}

export async function removeLeftovers(
  context: Context,
  { id }: Id,
  { namespaces }: { namespaces: string[] },
): Promise<List<string>> {
  await cleanUp(await asAdmin(context, { writes: true }), id, namespaces);
  return { items: namespaces };
}
