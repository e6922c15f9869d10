import { attach } from '../../gateway/references';
import { HTTP_ROUTES, type HttpRoute } from '../../gateway/kinds';
import { groupBy } from '../../group-by';
import { NAME_LABEL } from '../../kplane';
import { labelFault } from '../../kube/dns';
import { keyOf, nameOf, type KubeObject } from '../../kube/object';
import { parseCount, quotaKey } from '../../kube/quota';
import { CODES } from '../../problems/catalogue';
import { reservedReason } from '../../tenants/placement';
import type { Issue } from '../api';
import type { Backup } from '../backup';
import { issue } from '../issue';
import { byId, idOf, TENANT_RESOURCES, without, type Transition } from '../layout';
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

export function routeChecks(survey: Survey, { from, to }: Transition): Issue[] {
  const arriving = without(to.routes, from.routes);
  const existing = byId(survey.routes);
  const ids = to.routes.map(idOf).sort();
  const labels = new Map(survey.namespaces.map(({ metadata }) => [metadata.name, metadata.labels]));

  const refusals = (route: HttpRoute, wanted: string): string[] => {
    const { namespace = '' } = route.metadata;
    const itsLabels = labels.get(namespace) ?? { 'kubernetes.io/metadata.name': namespace };
    return (route.spec.parentRefs ?? []).flatMap((parent) => {
      const gateway = survey.gateways.find(({ metadata }) => keyOf(metadata) === keyOf(parent));
      const reason = gateway && attach(route, parent, gateway, itsLabels).reason;
      return reason === wanted ? `Gateway ${keyOf(parent)} does not admit ${namespace}` : [];
    });
  };

  const closed = arriving.flatMap((route) => refusals(route, 'NotAllowedByListeners'));
  const misnamed = arriving.flatMap((route) => refusals(route, 'NoMatchingParent'));
  const remedy = `Where a route asks for a listener that its Gateway lacks, correct sectionName or port in its spec.parentRefs.${closed.length > 0 ? ` ${CODES.RouteNotAdmitted.plan.remedy}` : ''}`;

  return [
    ...issue('RouteNotAdmitted', [...closed, ...misnamed], misnamed.length > 0 ? { remedy } : undefined),
    ...issue('RouteNameTaken', [
      ...arriving.map(idOf).filter((id) => existing.has(id)),
      ...ids.filter((id, index) => id === ids[index + 1]),
    ]),
    ...issue('RouteNotPortable', arriving.filter(hasLocalFilter).map(idOf)),
  ];
}

function hasLocalFilter({ spec }: HttpRoute): boolean {
  const filters = (spec.rules ?? []).flatMap((rule) => rule.filters ?? []);
  return filters.some(({ type }) => type === 'ExtensionRef' || type === 'RequestMirror');
}

/** The UIDs by which a later run can tell that these namespaces are still the same tenants. */
export function tenantsOf({ namespaces }: Survey, { from, to }: Transition): Record<string, string> {
  const homes = new Set([...from.objects, ...to.objects].map(({ metadata }) => metadata.namespace));
  const found = namespaces.map(({ metadata }) => metadata).filter(({ name }) => homes.has(name));
  return Object.fromEntries(found.map(({ name, uid = '' }) => [name, uid]));
}

/** A namespace that was made again has other owners, or none. Those that the migration creates belong to nobody yet. */
export function tenantChecks(
  { namespaces }: Survey,
  { from, to }: Transition,
  { tenants, takenAt }: Pick<Backup, 'tenants' | 'takenAt'>,
): Issue[] {
  const live = new Map(namespaces.map(({ metadata }) => [metadata.name, metadata]));
  const uids = new Map(Object.entries(tenants ?? {}));
  const isGone = (name: string): boolean => {
    const found = live.get(name);
    if (!found || found.deletionTimestamp) return true;
    return uids.has(name)
      ? uids.get(name) !== found.uid
      : Date.parse(found.creationTimestamp ?? '') > Date.parse(takenAt);
  };
  const targets = new Set(without(to.objects, from.objects).flatMap(({ metadata }) => metadata.namespace ?? []));
  return issue(
    'TenantGone',
    [...targets].filter((name) => !to.namespaces.includes(name) && isGone(name)),
  );
}
