import type { FleetRow } from '../fleet/api';
import type { Ref } from '../kube/object';
import { explainReason } from '../operator/explain';
import { withQuery } from '../paths';
import { CODES, FINDING_CODES } from '../problems/catalogue';
import type { FindingsPage, FindingView } from './api';

/** One thing that has a need. */
export interface Case extends Ref {
  message: string;
  remedy?: string;
  finding?: FindingView;
}

/** One kind of thing that needs the user, as the Overview lists it. */
export interface Need {
  kind: 'critical' | 'failing' | 'warning' | 'frozen';
  /** Set for a kind of finding. */
  code?: FindingView['code'];
  title: string;
  /** What happens if nobody acts. */
  risk: string;
  total: number;
  /** The list of them all, where there is one. */
  href?: string;
  /** As many as were fetched, which may be none. */
  cases: Case[];
}

interface Rows {
  items: Pick<FleetRow, 'namespace' | 'name' | 'reason' | 'freeze'>[];
  total: number;
}

interface Known {
  findings: Pick<FindingsPage, 'items' | 'codes'>;
  failing: Rows;
  frozen: Rows;
}

/** The most pressing first. An expiry acts by itself, so it comes before the other warnings. */
export function needsOf({ findings, failing, frozen }: Known): Need[] {
  const codes = FINDING_CODES.toSorted((a, b) => Number(b === 'ExpiresSoon') - Number(a === 'ExpiresSoon'));
  const found = (kind: 'critical' | 'warning'): Need[] =>
    codes
      .filter((code) => CODES[code].finding.severity === kind)
      .map((code) => ({
        kind,
        code,
        title: CODES[code].finding.title,
        risk: CODES[code].finding.risk,
        total: findings.codes[code] ?? 0,
        href: withQuery('/findings', { code }),
        cases: findings.items.filter((each) => each.code === code).map((finding) => ({ ...finding, finding })),
      }));
  const needs: Need[] = [
    ...found('critical'),
    {
      kind: 'failing',
      title: 'Not Ready, and will not become so without help',
      risk: 'Whoever depends on it may be unable to use it.',
      total: failing.total,
      href: '/control-planes?status=failing',
      cases: failing.items.map(({ namespace, name, reason }) => {
        const { meaning = `It reports ${reason}.`, remedy } = explainReason(reason) ?? {};
        return { namespace, name, message: meaning, remedy };
      }),
    },
    ...found('warning'),
    {
      kind: 'frozen',
      title: 'Frozen by a platform admin',
      risk: 'It can be read, but not changed, until a platform admin lifts the freeze.',
      total: frozen.total,
      cases: frozen.items.map(({ namespace, name, freeze }) => ({
        namespace,
        name,
        message: `The reason is: ${freeze?.reason}`,
        remedy: 'Only a platform admin can lift the freeze.',
      })),
    },
  ];
  return needs.filter(({ total }) => total > 0);
}
