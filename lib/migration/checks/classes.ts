import { groupBy } from '../../group-by';
import { guard } from '../../guards/guard';
import { FleetWithTenants } from '../../tenants/fleet';
import type { Issue } from '../api';
import { issue } from '../issue';
import { idOf, isControlPlane } from '../layout';
import type { Placement } from '../relocate';
import type { Survey } from '../survey';

/** Holds each control plane that a move takes to a tenant to that tenant's list of classes. */
export function classChecks(survey: Survey, movers: Placement[]): Issue[] {
  const fleet = new FleetWithTenants({});
  fleet.classes.replace(survey.classes);
  fleet.quotas.replace(survey.quotas);
  fleet.forest.stored.records.replace(survey.tenants ?? []);
  const found = movers.flatMap(({ object, namespaces: [namespace = ''] }) => {
    // Where there is no list, one without a class escapes nothing more than it does now.
    if (!isControlPlane(object) || !fleet.allowedClassesIn(namespace)) return [];
    const moved = { ...object, metadata: { ...object.metadata, namespace } };
    const problems = guard({ action: 'place', object: moved }, fleet);
    return problems.map(({ code, message }) => ({ code, subject: `${idOf(object)}: ${message}` }));
  });
  return [...groupBy(found, ({ code }) => code)].flatMap(([code, each]) =>
    issue(
      code,
      each.map(({ subject }) => subject),
    ),
  );
}
