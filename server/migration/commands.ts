import { z } from 'zod';
import type { Deed } from '@/lib/activity/record';
import { AppError } from '@/lib/errors';
import type { Ref } from '@/lib/kube/object';
import type { Leftover } from '@/lib/migration/cleanup';
import { describeIssue } from '@/lib/migration/issue';
import { isUnderWay } from '@/lib/migration/phase';
import * as requests from '@/lib/migration/requests';
import { manifestsOf } from '@/lib/migration/review';
import { inventoryOf, migrationView, type Inventory, type MigrationView } from '@/lib/migration/views';
import { CODES } from '@/lib/problems/catalogue';
import { PLATFORM_ADMIN } from '@/lib/rbac/permissions';
import { dnsLabel, objectName } from '@/lib/schemas/fields';
import type { List } from '@/lib/schemas/replies';
import { describeChange } from '../activity/witness';
import { MEGABYTE } from '../http/body';
import { operation, type Context } from '../http/operation';
import { cleanUp, deleteBackup, findLeftovers } from './cleanup';
import { listJournals, loadBackupText, loadJournal, loadReport } from './journals';
import { resume, rollBack, start, type Launch } from './launch';
import { planView } from './procedures';
import { propose, type MigrationRequest } from './request';
import type { Admin } from './run';
import { statusOf } from './status';
import { takeSurvey } from './survey';

const bodyLimit = 10 * MEGABYTE;
const params = requests.migrationParams;

/** Every call here is for platform admins, and acts with the caller's own rights. */
async function admit({ runtime, caller }: Context, { writes = false } = {}): Promise<Admin> {
  const fleet = await runtime.cache.open(caller, PLATFORM_ADMIN, { now: true });
  if (writes && runtime.config.readOnly) throw new AppError('ReadOnly', 'Planedeck was started with --read-only.');
  return { client: caller.client, username: caller.identity.username, naming: fleet.naming, signal: runtime.signal };
}

/** The run goes on after the reply, whatever becomes of the connection. */
const accepted = ({ journal }: Launch): Response => Response.json(migrationView(journal), { status: 202 });

function attachment(body: string, type: string, file: string): Response {
  const headers = { 'Content-Type': type, 'Content-Disposition': `attachment; filename="${file}"` };
  return new Response(body, { headers });
}

/** Neither tenant is told of the other. */
const moveDeeds = ({ namespace, name }: Ref, target: string): Deed[] => [
  { namespace, controlPlane: name, action: `began to move the control plane ${name} to another namespace` },
  { namespace: target, controlPlane: name, action: `began to move the control plane ${name} here` },
];

async function planOrStart(context: Context, request: MigrationRequest): Promise<unknown> {
  const admin = await admit(context, { writes: !request.dryRun });
  const proposal = await propose(admin, request);
  const { survey, plan } = proposal;
  if (request.dryRun) return planView(request.kind, survey, plan);

  const [first] = plan.blockers;
  // With another under way, that is the thing to say: halfway through, the cluster is full of blockers.
  if (!first || (await listJournals(admin.client)).some(isUnderWay)) {
    const launch = await start(admin, request, proposal);
    if (request.kind === 'move')
      describeChange(...request.controlPlanes.flatMap((ref) => moveDeeds(ref, request.namespace)));
    return accepted(launch);
  }
  const code = first.code === 'NotFound' || first.code === 'MigrationRequired' ? first.code : 'MigrationBlocked';
  const error = { code, message: plan.blockers.map(describeIssue).join(' ') };
  return Response.json({ error, ...planView(request.kind, survey, plan) }, { status: CODES[code].status });
}

export const getInventory = operation({
  async run(context): Promise<Inventory> {
    const { client, naming } = await admit(context);
    return inventoryOf(await takeSurvey(client, 'scope', naming));
  },
});

export const createMigration = operation({
  status: 202,
  body: requests.scopeRequest,
  bodyLimit,
  run: (context) => planOrStart(context, { kind: 'scope', ...context.body }),
});

export const renderManifests = operation({
  body: requests.scopeRequest,
  bodyLimit,
  async run(context) {
    const { plan } = await propose(await admit(context), { kind: 'scope', ...context.body });
    return attachment(manifestsOf(plan.to), 'application/yaml', 'namespaced-manifests.yaml');
  },
});

export const moveControlPlanes = operation({
  status: 202,
  body: requests.moveRequest,
  bodyLimit,
  run: (context) => planOrStart(context, { kind: 'move', ...context.body }),
});

export const moveControlPlane = operation({
  status: 202,
  params: z.object({ namespace: dnsLabel, name: objectName }),
  body: requests.moveOneRequest,
  run: (context) => planOrStart(context, { kind: 'move', ...context.body, controlPlanes: [context.params] }),
});

export const listMigrations = operation({
  async run(context): Promise<List<MigrationView>> {
    const { client } = await admit(context);
    return { items: (await listJournals(client)).map((journal) => migrationView(journal)) };
  },
});

export const getMigration = operation({
  params,
  async run(context): Promise<MigrationView> {
    const { runtime, caller } = context;
    const fleet = await runtime.cache.open(caller, PLATFORM_ADMIN);
    return statusOf(caller.client, context.params.id, {
      record: !runtime.config.readOnly,
      cached: (ref) => fleet.controlPlanes.get(ref),
    });
  },
});

export const resumeMigration = operation({
  params,
  body: requests.resumeRequest.default({}),
  status: 202,
  run: async (context) =>
    accepted(await resume(await admit(context, { writes: true }), context.params.id, context.body)),
});

export const rollBackMigration = operation({
  status: 202,
  params,
  run: async (context) => accepted(await rollBack(await admit(context, { writes: true }), context.params.id)),
});

export const downloadBackup = operation({
  params,
  async run(context) {
    const { client } = await admit(context);
    const journal = await loadJournal(client, context.params.id);
    // It holds admin kubeconfigs.
    describeChange({ action: `downloaded the backup of the migration ${journal.id}` });
    return attachment(await loadBackupText(client, journal), 'application/json', `backup-${journal.id}.json`);
  },
});

export const removeBackup = operation({
  params,
  async run(context): Promise<MigrationView> {
    const admin = await admit(context, { writes: true });
    await deleteBackup(admin, context.params.id);
    return migrationView(await loadJournal(admin.client, context.params.id));
  },
});

export const downloadReport = operation({
  params,
  async run(context) {
    const { client } = await admit(context);
    const journal = await loadJournal(client, context.params.id);
    const report = { ...(await loadReport(client, journal)), migration: migrationView(journal) };
    return attachment(JSON.stringify(report), 'application/json', `report-${journal.id}.json`);
  },
});

export const listLeftovers = operation({
  params,
  run: async (context): Promise<List<Leftover>> => ({
    items: await findLeftovers(await admit(context), context.params.id),
  }),
});

export const removeLeftovers = operation({
  params,
  body: requests.cleanupRequest,
  async run(context): Promise<List<string>> {
    await cleanUp(await admit(context, { writes: true }), context.params.id, context.body.namespaces);
    return { items: context.body.namespaces };
  },
});
