import { attach } from '../../gateway/references';
import type { HttpRoute } from '../../gateway/kinds';
import { keyOf } from '../../kube/object';
import { CODES } from '../../problems/catalogue';
import type { Issue } from '../api';
import { issue } from '../issue';
import { byId, idOf, without, type Transition } from '../layout';
import type { Survey } from '../survey';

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
