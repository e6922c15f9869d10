import { HTTP_ROUTES } from '../../gateway/kinds';
import { NAME_LABEL } from '../../kplane';
import { labelFault } from '../../kube/dns';
import { keyOf, type KubeObject } from '../../kube/object';
import { parseCount, quotaKey } from '../../kube/quota';
import { reservedReason } from '../../tenants/names';
import type { Issue } from '../api';
import { issue } from '../issue';
import { TENANT_RESOURCES, without, type Transition } from '../layout';
import type { Survey } from '../survey';

/** What would refuse the creates only after the old objects have gone, or would later take the new ones with it. */
export function destinationChecks(survey: Survey, { from, to }: Transition): Issue[] {
  const arriving = [...without(to.objects, from.objects), ...without(to.routes, from.routes)];
  const targets = new Set(arriving.flatMap(({ metadata }) => metadata.namespace ?? []));
  const existing = survey.namespaces.map(({ metadata }) => metadata).filter(({ name }) => targets.has(name));
  const managed = existing.filter(({ labels }) => labels?.[NAME_LABEL]).map(({ name }) => name);

  return [
    ...issue('InvalidNamespace', [...targets].filter(labelFault)),
    ...issue(
      'NamespaceTerminating',
      existing.filter(({ deletionTimestamp }) => deletionTimestamp).map(({ name }) => name),
    ),
    ...issue('ReservedNamespace', [
      ...managed,
      ...[...targets].filter((name) => reservedReason(name, survey.naming.prefix)),
    ]),
    ...issue('QuotaExceeded', exceededQuotas(survey, arriving)),
    ...issue('CreateRefused', survey.refusedCreates ?? []),
  ];
}

function exceededQuotas({ quotas, objects, routes }: Survey, arriving: KubeObject[]): string[] {
  const tally = (counted: KubeObject[]): Map<string, number> => {
    const counts = new Map<string, number>();
    for (const { kind, metadata } of counted) {
      const key = `${metadata.namespace}/${kind}`;
      counts.set(key, (counts.get(key) ?? 0) + 1);
    }
    return counts;
  };
  const present = tally([...objects, ...routes]);
  const added = tally(arriving);

  return quotas.flatMap(({ metadata, spec }) =>
    [...TENANT_RESOURCES, HTTP_ROUTES].flatMap((resource) => {
      const limit = spec?.hard?.[quotaKey(resource)];
      const key = `${metadata.namespace}/${resource.kind}`;
      const needed = (present.get(key) ?? 0) + (added.get(key) ?? 0);
      if (limit === undefined || !added.has(key) || needed <= parseCount(limit)) return [];
      return `${keyOf(metadata)} allows ${limit} ${resource.plural}, and ${needed} are needed`;
    }),
  );
}
