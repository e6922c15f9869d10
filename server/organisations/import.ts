import { isDeepStrictEqual } from 'node:util';
import { writeEvents } from '@/lib/activity/changes';
import { diffOf } from '@/lib/diff';
import { AppError } from '@/lib/errors';
import type { ImportOutcome } from '@/lib/import/api';
import { manifestYaml } from '@/lib/kube/manifest';
import { mergePatched } from '@/lib/kube/merge-patch';
import { specFaults, takeoverRefusal } from '@/lib/organisations/faults';
import { previewNotes } from '@/lib/organisations/preview';
import { permission } from '@/lib/rbac/permissions';
import { declaredTenants } from '@/lib/tenants/declared';
import { ORGANISATIONS, type Organisation } from '@/lib/tenants/organisation';
import type { Context } from '../cluster/cluster';
import { openTree } from '../tenants/change';
import { requireWebhookForOrganisation } from '../tenants/write-roles';

/** The Organisation objects of one file. Each is written as the actor, and the leader applies it. */
export class OrganisationImport {
  /** By tenant, the earlier object in the file that lists it. */
  private readonly listedBy = new Map<string, string>();

  constructor(
    private readonly context: Context,
    private readonly dryRun: boolean,
  ) {}

  async take(object: Organisation): Promise<ImportOutcome> {
    const { context, dryRun } = this;
    const { name, labels, annotations } = object.metadata;
    const opened = await openTree(context, permission('create', ORGANISATIONS));
    const { actor, fleet, forest } = opened;
    const tenants = [...declaredTenants(object).values()];
    const [fault] = [
      ...specFaults(object, fleet.naming.prefix),
      ...tenants.flatMap((tenant) => {
        const other = this.listedBy.get(tenant.name) ?? name;
        if (other === name) return takeoverRefusal(forest, forest.tree, name, tenant) ?? [];
        return new AppError('Conflict', `${tenant.name} is also listed under ${other}.`, { field: tenant.field });
      }),
    ];
    if (fault) throw fault;
    for (const tenant of tenants) this.listedBy.set(tenant.name, name);

    const previous = await actor.client.get(ORGANISATIONS, { name });
    const wanted = previous
      ? { ...mergePatched(previous, { metadata: { labels, annotations } }), spec: object.spec }
      : object;
    if (isDeepStrictEqual(wanted, previous)) return { outcome: 'unchanged', notes: [] };
    requireWebhookForOrganisation(opened, object);
    const notes = previewNotes(forest, object, previous);
    const written = await actor.client[previous ? 'update' : 'create'](ORGANISATIONS, wanted, { dryRun });
    if (!dryRun) actor.record(...writeEvents(ORGANISATIONS, previous, written));
    const diff = dryRun ? diffOf(previous ? manifestYaml(previous) : '', manifestYaml(written)) : undefined;
    return { outcome: previous ? 'updated' : 'created', notes, diff };
  }
}
