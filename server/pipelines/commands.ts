import { randomBytes } from 'node:crypto';
import { AppError } from '@/lib/errors';
import type { Ref } from '@/lib/kube/object';
import { ROLE_BINDINGS } from '@/lib/kube/resources';
import type { PipelineList, PipelineParams, PipelineRemoval, PipelineRequest, PipelineView } from '@/lib/pipelines/api';
import { describeJobs } from '@/lib/pipelines/effects';
import { MOST_PIPELINES, type Pipeline } from '@/lib/pipelines/record';
import type { Effect, Planned, PlanQuery } from '@/lib/plan/api';
import { confirmPlan } from '@/lib/plan/plan';
import { permission, rotatePermission } from '@/lib/rbac/permissions';
import { accountOf, usernameOf } from '@/lib/rbac/pipelines';
import { memberChanges, roleEffects, type MemberEdit } from '@/lib/tenants/effects';
import { MEMBER_ROLES } from '@/lib/tenants/kinds';
import { removableBindings } from '@/lib/tenants/members';
import { hasSubject, memberBinding, memberRoleOf } from '@/lib/tenants/subjects';
import { newWriteRoles } from '@/lib/tenants/write-roles';
import { accessIssuedTo } from '../access/commands';
import type { Context } from '../cluster/cluster';
import { seenIn } from '../cluster/seen';
import { readOnlyRefusal } from '../kube/client';
import { isKubeError } from '../kube/errors';
import { requireWebhook } from '../tenants/change';
import { openMembers, takeOut, type MembersContext } from '../tenants/members';

/* A pipeline is a member, so it takes the same rights, and its binding is written as the actor. */

type Opened = MembersContext & { tenant: string; tenantUid: string; pipelines: Pipeline[] };

async function open(context: Context, tenant: string, verb: 'list' | 'create' | 'delete'): Promise<Opened> {
  // The service identity writes the rule, so no remembered review will do.
  if (verb !== 'list')
    await context.actor.require(permission(verb, ROLE_BINDINGS, { namespace: tenant }), { now: true });
  const opened = await openMembers(context, tenant, verb);
  const tenantUid = opened.forest.namespaces.get({ name: tenant })?.metadata.uid ?? '';
  return { ...opened, tenant, tenantUid, pipelines: await opened.services.pipelines.read(tenantUid) };
}

function viewOf(
  { tenant, bindings }: Pick<Opened, 'tenant' | 'bindings'>,
  { id, ...pipeline }: Pipeline,
): PipelineView {
  const ref = { tenant, name: pipeline.name, id };
  const roles = bindings.filter((each) => hasSubject(each, accountOf(ref))).map(memberRoleOf);
  return { ...pipeline, user: usernameOf(ref), role: MEMBER_ROLES.find((role) => roles.includes(role)) ?? null };
}

async function effectsOf(
  { actor, forest, bindings, tenant }: Opened,
  edit: Omit<MemberEdit, 'bindings'>,
): Promise<Effect[]> {
  const changes = memberChanges(forest, tenant, { ...edit, bindings });
  return roleEffects(forest, changes, { tenant, visibility: await actor.visibility() });
}

export async function listPipelines(context: Context, { name: tenant }: Ref): Promise<PipelineList> {
  const opened = await open(context, tenant, 'list');
  const { actor, services } = opened;
  const { accounts, issuers } = services.pipelines;
  const [notes, obstacle] = await Promise.all([accounts.notesIn(opened.tenantUid), services.pipelines.obstacle()]);
  const faultOf = ({ issuer, role }: PipelineView): string | undefined => {
    if (!issuers.allowed.includes(issuer))
      return 'The platform no longer allows its issuer. Remove it, or ask a platform admin.';
    return (
      obstacle ?? (role ? undefined : 'It has no role here, so its jobs can do nothing. Remove it, and add it again.')
    );
  };
  const denial = async (verb: string): Promise<string | null> =>
    actor.client.canWrite
      ? actor.denial(permission(verb, ROLE_BINDINGS, { namespace: tenant }))
      : readOnlyRefusal().message;
  return {
    items: opened.pipelines.map((pipeline) => {
      const view = viewOf(opened, pipeline);
      return { ...view, ...notes.get(pipeline.id), fault: faultOf(view) };
    }),
    issuers: issuers.allowed,
    audience: issuers.audiences[0] ?? null,
    denied: { add: obstacle ?? (await denial('create')), remove: await denial('delete') },
  };
}

export async function addPipeline(
  context: Context,
  { name: tenant }: Ref,
  { role, ...request }: PipelineRequest,
  query: PlanQuery,
): Promise<Planned<PipelineView>> {
  const opened = await open(context, tenant, 'create');
  const { actor, forest, services, tenantUid } = opened;
  const { name, issuer } = request;
  actor.refusePipeline('add a pipeline');
  const { allowed } = services.pipelines.issuers;
  const obstacle = await services.pipelines.obstacle();
  if (!allowed.includes(issuer)) {
    const choices = `issuer must be one that the platform allows: ${allowed.join(', ')}. A platform admin can add one with --pipeline-issuer.`;
    throw new AppError('Invalid', obstacle ?? choices, { field: 'issuer' });
  }
  if (obstacle) throw new AppError('Unavailable', obstacle);
  requireRoom(opened.pipelines, tenant, name);

  const id = randomBytes(6).toString('hex');
  const pipeline = { ...request, id, createdBy: actor.identity.username, createdAt: new Date().toISOString() };
  const subject = accountOf({ tenant, name, id });
  const binding = memberBinding(tenant, subject, role);
  requireWebhook(opened, 'role', (gap) => newWriteRoles(forest, gap, [binding], []));
  const note = `That is ${describeJobs(request)}.`;
  const effects = (await effectsOf(opened, { subject, leaving: [], joining: binding })).map((each) => ({
    ...each,
    note: each.note ?? note,
    pin: `${each.pin} ${note}`,
  }));
  const plan = confirmPlan(effects, query);
  await actor.client.create(ROLE_BINDINGS, binding, { dryRun: true });
  const view = viewOf({ tenant, bindings: [binding] }, pipeline);
  if (query.dryRun) return { ...view, user: undefined, plan };

  // The rule first: if this is cut short, the pipeline is listed without a role, and can be removed.
  await services.pipelines.change(tenant, tenantUid, (items) => {
    requireRoom(items, tenant, name);
    return [...items, pipeline];
  });
  const created = await actor.client.create(ROLE_BINDINGS, binding).catch(async (error: unknown) => {
    // After any other failure the binding may exist.
    if (isKubeError(error, 403)) await services.pipelines.remove({ tenant, tenantUid, name, id });
    throw error;
  });
  const action = `added the pipeline ${name} as ${role}, for ${describeJobs(request)}`;
  actor.record({ namespace: tenant, restricted: true, action });
  await seenIn(forest.bindings, created);
  return { ...view, plan };
}

function requireRoom(pipelines: Pipeline[], tenant: string, name: string): void {
  if (pipelines.some((each) => each.name === name))
    throw new AppError('AlreadyExists', `${tenant} has a pipeline ${name}. Remove it, or choose another name.`, {
      field: 'name',
    });
  if (pipelines.length >= MOST_PIPELINES)
    throw new AppError('Conflict', `A tenant can have ${MOST_PIPELINES} pipelines. Remove one first.`);
}

export async function removePipeline(
  context: Context,
  { name: tenant, pipeline: name }: PipelineParams,
  query: PlanQuery,
): Promise<Planned<PipelineRemoval>> {
  const opened = await open(context, tenant, 'delete');
  const { actor, forest, bindings, services, tenantUid } = opened;
  const { id } = opened.pipelines.find((each) => each.name === name) ?? {};
  if (!id)
    throw new AppError('NotFound', `${tenant} has no pipeline ${name}. "planedeck pipelines ${tenant}" lists them.`);

  const subject = accountOf({ tenant, name, id });
  const reach = forest.reachOf(tenant);
  // Without its ServiceAccount it also loses the roles whose bindings stay, such as those that another tool manages.
  const leaving = [...bindings, ...reach.slice(1).flatMap((each) => forest.bindingsIn(each))].filter((each) =>
    hasSubject(each, subject),
  );
  const effects = (await effectsOf(opened, { subject, leaving })).map((each) => ({
    ...each,
    pin: `${each.pin} ${id}`,
  }));
  const owned = new Set<string | undefined>();
  for (const namespace of reach) if (await actor.can(rotatePermission({ namespace }))) owned.add(namespace);
  const holdings = accessIssuedTo(opened, subject, (namespace) => owned.has(namespace));
  const reply = { holdings: { ...holdings, tokens: [] }, plan: confirmPlan(effects, query) };
  if (query.dryRun) return reply;

  // The bindings first: that ends its rights at once, and whatever fails afterwards can be tried again.
  await takeOut(opened, removableBindings(bindings, subject, forest), subject);
  actor.record({ namespace: tenant, restricted: true, action: `removed the pipeline ${name}` });
  await services.pipelines.remove({ tenant, tenantUid, name, id });
  return reply;
}
