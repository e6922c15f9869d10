import { attach } from '../../gateway/attachment';
import type { HttpRoute } from '../../gateway/kinds';
import { keyOf } from '../../kube/object';
import { issue, type PlanIssues } from '../issue';
import { byId, idOf, without, type Transition } from '../layout';
import type { Survey } from '../survey';

export function routeChecks(survey: Survey, { from, to }: Transition): Partial<PlanIssues> {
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

  return {
    blockers: [
      ...issue(
        'RouteNotAdmitted',
        arriving.flatMap(refusals),
        'No listener would take a route from its new namespace, so its hostname would stop answering.',
        "Widen the listener's allowedRoutes, or label the namespace to match it.",
      ),
      ...issue(
        'RouteNameTaken',
        [...arriving.map(idOf).filter((id) => existing.has(id)), ...ids.filter((id, index) => id === ids[index + 1])],
        "A route's name is already taken in its new namespace.",
        'Remove the other route, or choose another namespace.',
      ),
      ...issue(
        'RouteNotPortable',
        arriving.filter(hasLocalFilter).map(idOf),
        'A route has a filter that refers to an object beside it.',
        'Remove the filter, and add it to the new route afterwards.',
      ),
    ],
  };
}

function hasLocalFilter({ spec }: HttpRoute): boolean {
  const filters = (spec.rules ?? []).flatMap((rule) => rule.filters ?? []);
  return filters.some(({ type }) => type === 'ExtensionRef' || type === 'RequestMirror');
}
