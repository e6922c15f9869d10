import { isDeepStrictEqual } from 'node:util';
import { writeEvents } from '@/lib/activity/changes';
import { diffOf } from '@/lib/diff';
import { AppError } from '@/lib/errors';
import type { ImportOutcome } from '@/lib/import/api';
import { withSpecReplaced } from '@/lib/import/judge';
import { manifestYaml } from '@/lib/kube/manifest';
import {
  isDeclaredBy,
  organisationEffects,
  previewNotes,
  withDeclaredClasses,
  withUnstated,
  type OptionalField,
} from '@/lib/organisations/import';
import { specFaults, takeoverRefusal, tryOrganisation } from '@/lib/organisations/wanted';
import { confirmPlan } from '@/lib/plan/plan';
import { permission } from '@/lib/rbac/permissions';
import { declaredTenants, faultOf, ORGANISATIONS, type Organisation } from '@/lib/tenants/organisation';
import { writeRolesOfOrganisation } from '@/lib/tenants/write-roles';
import type { WriteContext } from '../../cluster/cluster';
import { openTree, requireWebhook, type TreeContext } from '../change';

export interface OrganisationOptions {
  dryRun?: boolean;
  /** How many control planes the same file adds to a namespace. */
  addedTo(namespace: string): number;
}

/** The Organisation objects of one file. Each is written as the actor, and the leader applies it. */
export class OrganisationImport {
  /** By tenant, the earlier object in the file that lists it. */
  private readonly listedBy = new Map<string, string>();

  constructor(
    private readonly context: WriteContext,
    private readonly options: OrganisationOptions,
  ) {}

  /** `confirm` is the confirmation of this object's own plan. */
  async take(given: Organisation, unstated?: OptionalField[], confirm?: string): Promise<ImportOutcome> {
    const { dryRun, addedTo } = this.options;
    const { name } = given.metadata;
    const opened = await openTree(this.context, permission('create', ORGANISATIONS));
    const { actor, fleet, forest } = opened;
    const previous = await actor.client.get(ORGANISATIONS, { name });
    const object = unstated ? withDeclaredClasses(withUnstated(given, unstated, forest), forest) : given;
    this.refuseFaults(opened, object, previous);

    const wanted = withSpecReplaced({ object, previous });
    if (previous && isDeepStrictEqual(wanted, previous)) {
      const fault = faultOf(previous);
      return { outcome: 'unchanged', notes: fault ? [`The Organisation has stalled. ${fault}`] : [] };
    }
    // Asked of the whole object, so that a check which passes means that all of it can be applied.
    requireWebhook(opened, 'spec', (gap) => writeRolesOfOrganisation(forest, gap, object));
    // The file's own control planes may be created before the leader has lowered a quota.
    const usedIn = (namespace: string): number =>
      forest.namespaces.get({ name: namespace })
        ? fleet.controlPlanes.inNamespace(namespace).length + addedTo(namespace)
        : 0;
    const change = { object, previous, before: forest, after: tryOrganisation(forest, object, usedIn) };
    const [effects, notes] = [organisationEffects(change, fleet, this.context.visibility), previewNotes(change)];
    if (confirm) confirmPlan(effects, { confirm });

    const written = await actor.client[previous ? 'update' : 'create'](ORGANISATIONS, wanted, { dryRun });
    if (!dryRun) actor.record(...writeEvents(ORGANISATIONS, previous, written));
    const diff = dryRun ? diffOf(previous ? manifestYaml(previous) : '', manifestYaml(written)) : undefined;
    return { outcome: previous ? 'updated' : 'created', notes, diff, effects };
  }

  private refuseFaults({ fleet, forest }: TreeContext, object: Organisation, previous: Organisation | undefined): void {
    const { name } = object.metadata;
    const tenants = [...declaredTenants(object).values()];
    const [fault] = [
      ...specFaults(object, fleet.naming.prefix),
      ...tenants.flatMap((tenant) => {
        const other = this.listedBy.get(tenant.name) ?? name;
        if (other !== name)
          return new AppError('Conflict', `${tenant.name} is also listed under ${other}.`, { field: tenant.field });
        return takeoverRefusal(forest, forest.tree, name, tenant, isDeclaredBy(forest, previous, tenant.name)) ?? [];
      }),
    ];
    if (fault) throw fault;
    for (const tenant of tenants) this.listedBy.set(tenant.name, name);
  }
}
