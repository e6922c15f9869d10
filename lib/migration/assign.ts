import { labelFault } from '../kube/dns';
import type { Candidate } from './api';

export type Rule =
  /** The label's value is the namespace. */
  { by: 'label'; key: string } | { by: 'prefix'; prefix: string; namespace: string };

/** The wizard's choices. One made for a control plane wins over the rules, and the first rule over later ones. */
export interface Draft {
  version: 1;
  chosen: Record<string, string>;
  /** What the last mapping file put among those. */
  imported: Record<string, string>;
  rules: Rule[];
  defaultNamespace: string;
  operatorImage: string;
}

export const EMPTY_DRAFT: Draft = {
  version: 1,
  chosen: {},
  imported: {},
  rules: [],
  defaultNamespace: '',
  operatorImage: '',
};

export interface Destination {
  namespace: string;
  source: 'chosen' | Rule['by'] | 'default' | 'none';
  fault?: string;
}

const own = (record: Record<string, string>, key: string): string => (Object.hasOwn(record, key) && record[key]) || '';

function applyRule(rule: Rule, { name, labels }: Pick<Candidate, 'name' | 'labels'>): string {
  if (rule.by === 'label') return own(labels, rule.key);
  return rule.prefix && name.startsWith(rule.prefix) ? rule.namespace : '';
}

/** A label's value is never tidied into a valid name: `Team_A` and `team-a` may be different tenants. */
export function destinationOf(candidate: Pick<Candidate, 'name' | 'labels'>, draft: Draft): Destination {
  const offers: Destination[] = [
    { namespace: own(draft.chosen, candidate.name), source: 'chosen' },
    ...draft.rules.map((rule) => ({ namespace: applyRule(rule, candidate), source: rule.by })),
    { namespace: draft.defaultNamespace, source: 'default' },
  ];
  const offer = offers.find(({ namespace }) => namespace);
  return offer ? { ...offer, fault: labelFault(offer.namespace) } : { namespace: '', source: 'none' };
}

export function assignmentsOf(candidates: Candidate[], draft: Draft): Record<string, string> {
  const pairs = candidates.map((candidate) => [candidate.name, destinationOf(candidate, draft).namespace] as const);
  return Object.fromEntries(pairs.filter(([, namespace]) => namespace));
}

/** A file takes the place of the last one. What was chosen by hand stays, unless the file names it. */
export function withMapping({ chosen, imported }: Draft, mapping: Record<string, string>): Partial<Draft> {
  const byHand = Object.entries(chosen).filter(([name, namespace]) => own(imported, name) !== namespace);
  return { chosen: { ...Object.fromEntries(byHand), ...mapping }, imported: mapping };
}
