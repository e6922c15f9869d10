import { HTTP_ROUTES } from '../../gateway/kinds';
import { hasFilter, ruleFault } from '../../gateway/paths';
import { isDecidable } from '../../gateway/precedence';
import { contradicts, reportedOnRoute } from '../../gateway/status';
import { keyOf } from '../../kube/object';
import type { GatewayEntry, IngressEntry, PathRule } from '../entry-point';
import { hop, objectRef, type CanSee, type Hop, type HopKind } from '../hop';
import type { Network } from '../network';
import type { Resolution } from '../resolution';

/* The route or Ingress that takes a request, and what it does to the path. */

const hopKindOf = ({ kind }: PathRule): HopKind => (kind === 'Ingress' ? 'ingress' : 'route');

function identify(candidate: PathRule, canSee: CanSee): Pick<Hop, 'value' | 'object'> {
  const { metadata } = candidate.object;
  return canSee(metadata.namespace)
    ? { value: keyOf(metadata), object: objectRef(candidate, candidate.object) }
    : { value: '' };
}

export function intruderHop(intruder: PathRule, isWinner: boolean, canSee: CanSee): Hop {
  const noun = intruder.kind === 'Ingress' ? 'Ingress' : 'route';
  const share = isWinner ? "this URL's traffic" : "some of this URL's requests";
  return {
    kind: hopKindOf(intruder),
    verdict: 'broken',
    ...identify(intruder, canSee),
    reason: `Another ${noun} has precedence and takes ${share}, credentials included. No status shows this: a route that loses stays Accepted.`,
    fix: 'A platform admin has to give one of the two another hostname.',
  };
}

export function unmatchedHop(
  { ahead }: GatewayEntry | IngressEntry,
  { url }: Resolution['request'],
  network: Network,
): Hop {
  if (network.availabilityOf(HTTP_ROUTES) === 'unreadable') {
    return hop('route', 'unknown', 'Not readable', 'Planedeck cannot read HTTPRoutes.');
  }
  return ahead.some(({ path }) => !isDecidable(path))
    ? hop(
        'route',
        'unknown',
        'No certain match',
        'Only a regular expression could match, and controllers differ on those.',
      )
    : hop('route', 'broken', 'No route', `No rule matches ${url.pathname}, so the gateway answers 404.`, {
        fix: 'Attach a route for this hostname with a PathPrefix that covers the path.',
      });
}

export function ruleHop(winner: PathRule, entry: GatewayEntry | IngressEntry, canSee: CanSee): Hop {
  const reported =
    winner.kind === 'HTTPRoute' && entry.via === 'gateway'
      ? reportedOnRoute(winner.object, entry.gateway.metadata, 'Accepted')
      : undefined;
  const part = winner.kind === 'HTTPRoute' ? `rule ${winner.ruleIndex + 1}` : undefined;
  const common = { kind: hopKindOf(winner), ...identify(winner, canSee), part, reported };
  const rule = winner.kind === 'HTTPRoute' ? `Rule ${winner.ruleIndex + 1}` : 'Its rule';

  const fault = winner.kind === 'HTTPRoute' ? deliveryFault(winner) : undefined;
  if (fault) return { ...common, verdict: 'broken', reason: `${rule} ${fault}.`, fix: 'Correct the rule.' };

  const isTied = entry.via === 'gateway' && entry.tied.length > 0;
  const tie = isTied ? ' So does a newer route, which a gateway that ignores age, as Traefik does, may prefer.' : '';
  const matched = `${rule} matches ${winner.path.type} ${winner.path.value}.${tie}`;
  const disagrees = contradicts(reported, true);
  const doubt = doubtAbout(winner, entry);
  return { ...common, disagrees, verdict: doubt ? 'unknown' : 'ok', reason: doubt ? `${matched} ${doubt}` : matched };
}

function deliveryFault({ rule, services }: PathRule & { kind: 'HTTPRoute' }): string | undefined {
  if (hasFilter(rule, 'RequestRedirect')) return ruleFault(rule) ?? 'answers with a redirect, and forwards nothing';
  return ruleFault(rule) ?? (services.length === 0 ? 'has no backend, so the gateway answers 500' : undefined);
}

function doubtAbout(winner: PathRule, { ahead }: GatewayEntry | IngressEntry): string | undefined {
  if (ahead.some(({ path }) => !isDecidable(path))) return 'A regular expression may come first; controllers differ.';
  if (winner.kind === 'HTTPRoute' && hasFilter(winner.rule, 'RequestMirror')) return 'It also mirrors every request.';
  return undefined;
}

/** Undefined where the path goes through unchanged. */
export function rewriteHop({ request: { url }, arrives }: Resolution): Hop | undefined {
  if (arrives === undefined) {
    return hop(
      'rewrite',
      'unknown',
      url.pathname,
      "A filter or annotation of the controller's own may change the path.",
    );
  }
  return arrives === url.pathname ? undefined : hop('rewrite', 'ok', arrives, `${url.pathname} is rewritten to this.`);
}
