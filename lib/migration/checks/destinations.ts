import { HTTP_ROUTES } from '../../gateway/kinds';
import { groupBy } from '../../group-by';
import { NAME_LABEL } from '../../kplane';
import { labelFault } from '../../kube/dns';
import { keyOf, type KubeObject } from '../../kube/object';
import { parseCount, quotaKey } from '../../kube/quota';
import { reservedReason } from '../../tenants/names';
import type { Issue } from '../api';
import { issue } from '../issue';
import { nameOf, TENANT_RESOURCES, without, type Transition } from '../layout';
import type { Survey } from '../survey';

/** What would refuse the creates only after the old objects have gone, or would later take the new ones with it. */
export function destinationChecks(survey: Survey, { from, to }: Transition): Issue[] {
  const arriving = [...without(to.objects, from.objects), ...without(to.routes, from.routes)];
  const targets = new Set(arriving.flatMap(({ metadata }) => metadata.namespace ?? []));
  const existing = survey.namespaces.filter(({ metadata }) => targets.has(metadata.name));
  const managed = existing.filter(({ metadata }) => metadata.labels?.[NAME_LABEL]).map(nameOf);
  const reserved = [...targets].filter((name) => reservedReason(name, survey.naming.prefix));

  return [
    ...issue('InvalidNamespace', [...targets].filter(labelFault)),
    ...issue('NamespaceTerminating', existing.filter(({ metadata }) => metadata.deletionTimestamp).map(nameOf)),
    ...issue('ReservedNamespace', [...managed, ...reserved]),
    ...issue('QuotaExceeded', exceededQuotas(survey, arriving)),
    ...issue('CreateRefused', survey.refusedCreates ?? []),
  ];
}

function exceededQuotas({ quotas, objects, routes }: Survey, arriving: KubeObject[]): string[] {
  const placeOf = ({ kind, metadata }: KubeObject): string => `${metadata.namespace}/${kind}`;
  const afterwards = groupBy([...objects, ...routes, ...arriving], placeOf);
  const added = new Set(arriving.map(placeOf));

  return quotas.flatMap(({ metadata, spec }) =>
    [...TENANT_RESOURCES, HTTP_ROUTES].flatMap((resource) => {
      const limit = spec?.hard?.[quotaKey(resource)];
      const key = `${metadata.namespace}/${resource.kind}`;
      const needed = afterwards.get(key)?.length ?? 0;
      if (limit === undefined || !added.has(key) || needed <= parseCount(limit)) return [];
      return `${keyOf(metadata)} allows ${limit} ${resource.plural}, and ${needed} are needed`;
    }),
  );
}
