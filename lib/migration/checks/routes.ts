import { attach } from '../../gateway/attachment';
import type { HttpRoute } from '../../gateway/kinds';
import { keyOf } from '../../kube/object';
import type { Issue } from '../api';
import { issue } from '../issue';
import { byId, idOf, without, type Transition } from '../layout';
import type { Survey } from '../survey';

export function routeChecks(survey: Survey, { from, to }: Transition): Issue[] {
  const arriving = without(to.routes, from.routes);
  const existing = byId(survey.routes);
  const ids = to.routes.map(idOf).sort();
  const labels = new Map(survey.namespaces.map(({ metadata }) => [metadata.name, metadata.labels]));

  const refusals = (route: HttpRoute): string[] => {
    const { namespace = '' } = route.metadata;
    const itsLabels = labels.get(namespace) ?? { 'kubernetes.io/metadata.name': namespace };
    return (route.spec.parentRefs ?? []).flatMap((parent) => {
      const gateway = survey.gateways.find(({ metadata }) => keyOf(metadata) === keyOf(parent));
      const reason = gateway && attach(route, parent, gateway, itsLabels).reason;
      return reason === 'NotAllowedByListeners' || reason === 'NoMatchingParent'
        ? `Gateway ${keyOf(parent)} does not admit ${namespace}`
        : [];
    });
  };

  return [
    ...issue('RouteNotAdmitted', arriving.flatMap(refusals)),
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
