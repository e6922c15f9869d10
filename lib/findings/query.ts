import { isHeldBy } from '../claims/claim';
import type { Fleet } from '../fleet/fleet';
import { isEmpty, isVisible, type Visibility } from '../fleet/query';
import { isSameRef, keyOf, refOf } from '../kube/object';
import { CODES } from '../problems/catalogue';
import { pathOf } from '../schemas/control-plane';
import type { ControlPlane } from '../schemas/kplane';
import type { FindingsPage, FindingView, FindingsQuery } from './api';
import type { Audit } from './audit';
import type { Finding } from './finding';
import { isInTransit } from './in-transit';

export interface Rights {
  visibility: Visibility;
  platformAdmin: boolean;
}

export const FULL_RIGHTS: Rights = { visibility: 'all', platformAdmin: true };

export function hasNoRights({ visibility, platformAdmin }: Rights): boolean {
  return isEmpty(visibility) && !platformAdmin;
}

const OTHERS_SHOWN = 5;

/** The worst first. Without a limit it returns them all. */
export function queryFindings(audit: Audit, query: FindingsQuery, rights: Rights, now: number): FindingsPage {
  const { fleet } = audit.inputs.network;
  const { namespace, name, offset = 0, limit = Infinity } = query;
  const needle = query.q?.trim().toLowerCase();
  const isSelected = (finding: Finding): boolean =>
    (!namespace || finding.namespace === namespace) &&
    (!name || finding.name === name) &&
    mayRead(finding, rights, fleet) &&
    !isInTransit(finding, audit.inputs.network) &&
    (!needle || `${finding.namespace}/${finding.name} ${finding.message}`.toLowerCase().includes(needle));

  const isGrouped = query.grouped && rights.visibility === 'all';
  const counts = { critical: 0, warning: 0, info: 0 };
  const codes: FindingsPage['codes'] = {};
  const matching = audit.findingsByCode(now).flatMap(([code, all]) => {
    const { severity } = CODES[code].finding;
    const selected = all.filter(isSelected);
    const findings = isGrouped ? oneOfEachCollision(selected, fleet) : selected;
    counts[severity] += findings.length;
    if (findings.length > 0) codes[code] = findings.length;
    return (query.code ?? code) === code && (query.severity ?? severity) === severity ? findings : [];
  });
  const items = matching
    .slice(offset, offset + limit)
    .map((finding) => viewOf(finding, rights, fleet))
    .map((view) => (isGrouped ? withEveryRemedy(view, audit) : view));
  return { items, total: matching.length, counts, codes };
}

function oneOfEachCollision(findings: Finding[], fleet: Fleet): Finding[] {
  const named = new Set<string>();
  return findings.filter((finding) => {
    if (named.has(keyOf(finding))) return false;
    for (const { metadata } of rivalsOf(finding, fleet)) named.add(keyOf(metadata));
    return true;
  });
}

/** Each party to a collision has its own advice, since one of them stays. They are given one to a line. */
function withEveryRemedy(view: FindingView, audit: Audit): FindingView {
  if (!view.others) return view;
  const lines = [keyOf(view), ...view.others].flatMap((key) => {
    const own = audit.findingsOf(refOf(key)).find(({ code }) => code === view.code);
    return own ? `${key}: ${own.remedy ?? CODES[own.code].finding.remedy}` : [];
  });
  return { ...view, remedy: lines.join('\n') };
}

function mayRead(finding: Finding, { visibility, platformAdmin }: Rights, fleet: Fleet): boolean {
  switch (finding.kind) {
    case 'ControlPlane':
    case 'ControlPlaneRegistration':
      return isVisible(visibility, finding.namespace);
    case 'Claim':
      // A namespace of the same name that was made later is another tenant.
      return (
        platformAdmin ||
        (isVisible(visibility, finding.namespace) &&
          isHeldBy(fleet.claims.of(finding.clusterPath ?? ''), fleet.claims.holderFor(finding)))
      );
    default:
      return platformAdmin;
  }
}

function viewOf(finding: Finding, { visibility }: Rights, fleet: Fleet): FindingView {
  const { risk, remedy } = CODES[finding.code].finding;
  const rivals = visibility === 'all' ? rivalsOf(finding, fleet) : [];
  const others = rivals
    .slice(0, OTHERS_SHOWN + 1)
    .filter(({ metadata }) => !isSameRef(metadata, finding))
    .slice(0, OTHERS_SHOWN)
    .map(({ metadata }) => keyOf(metadata));
  return {
    ...finding,
    risk,
    remedy: finding.remedy ?? remedy,
    ...(others.length > 0 && { others, parties: rivals.length }),
  };
}

/** All the parties to a collision, the finding's own control plane among them. */
function rivalsOf(finding: Finding, fleet: Fleet): ControlPlane[] {
  const { code, kind } = finding;
  const controlPlane = kind === 'ControlPlane' && fleet.controlPlanes.get(finding);
  if (!controlPlane) return [];
  if (code === 'ClusterPathShared') return fleet.usersOfPath(pathOf(controlPlane));
  if (code === 'ManagementNamespaceShared') {
    return fleet.usersOfManagementNamespace(fleet.managementNamespaceOf(controlPlane));
  }
  const hostname = code === 'HostnameShared' ? fleet.hostOf(controlPlane) : undefined;
  return hostname ? fleet.usersOfHostname(hostname) : [];
}
