import { AppError } from '../errors';
import { LABEL_LIMIT, subdomainFault } from './dns';

export type Labels = Record<string, string>;

export interface LabelRequirement {
  key: string;
  operator: 'In' | 'NotIn' | 'Exists' | 'DoesNotExist';
  values?: string[];
}

export interface LabelSelector {
  matchLabels?: Labels;
  matchExpressions?: LabelRequirement[];
}

const WORD = /^[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$/;
const WORD_RULE = `at most ${LABEL_LIMIT} letters, digits, "-", "_" or ".", with a letter or digit at each end`;

const isWord = (text: string): boolean => text.length <= LABEL_LIMIT && WORD.test(text);

export function labelKeyFault(key: string): string | undefined {
  const slash = key.indexOf('/');
  const prefixFault = slash < 0 ? undefined : subdomainFault(key.slice(0, slash));
  if (prefixFault) return `has a prefix that ${prefixFault}`;
  return isWord(key.slice(slash + 1)) ? undefined : `must be ${WORD_RULE}`;
}

export function labelValueFault(value: string): string | undefined {
  return value === '' || isWord(value) ? undefined : `must be ${WORD_RULE}`;
}

/** Keys under Planedeck's and kplane's domains steer their controllers, so forms leave them alone. */
export function isSystemKey(key: string): boolean {
  return /(^|\.)(planedeck|kplane)\.dev\//.test(key);
}

/** A selector's requirements as they are written. A comma inside brackets separates values, and not requirements. */
export function termsOfSelector(selector: string): string[] {
  return selector
    .split(/,(?![^(]*\))/)
    .map((term) => term.trim())
    .filter(Boolean);
}

/** Reads what `kubectl -l` takes: `a=b`, `a!=b`, `a`, `!a`, `a in (b,c)` and `a notin (b,c)`, joined by commas. */
export function parseSelector(selector: string, field = 'label'): LabelRequirement[] {
  return termsOfSelector(selector).map((term) => {
    const requirement = parseTerm(term);
    if (labelKeyFault(requirement.key) || requirement.values?.some(labelValueFault)) {
      throw new AppError('Invalid', `${JSON.stringify(term)} is not a label selector. Try env=prod or !temporary.`, {
        field,
      });
    }
    return requirement;
  });
}

function parseTerm(term: string): LabelRequirement {
  const [, setKey, setOperator, members = ''] = /^(\S+)\s+(in|notin)\s*\((.*)\)$/.exec(term) ?? [];
  if (setKey) {
    const values = members.split(',').map((value) => value.trim());
    return { key: setKey, operator: setOperator === 'in' ? 'In' : 'NotIn', values };
  }
  const [, key, operator, value = ''] = /^([^!=\s]+)\s*(!=|==?)\s*(.*)$/.exec(term) ?? [];
  if (key) return { key, operator: operator === '!=' ? 'NotIn' : 'In', values: [value] };
  return term.startsWith('!')
    ? { key: term.slice(1).trim(), operator: 'DoesNotExist' }
    : { key: term, operator: 'Exists' };
}

export function requirementsOf({ matchLabels = {}, matchExpressions = [] }: LabelSelector): LabelRequirement[] {
  const equalities = Object.entries(matchLabels).map(([key, value]): LabelRequirement => ({
    key,
    operator: 'In',
    values: [value],
  }));
  return [...equalities, ...matchExpressions];
}

/** The text that `parseSelector` reads. */
export function selectorToText(selector: LabelSelector = {}): string {
  const terms = requirementsOf(selector).map(({ key, operator, values = [] }) => {
    if (operator === 'Exists' || operator === 'DoesNotExist') return operator === 'Exists' ? key : `!${key}`;
    if (values.length === 1) return `${key}${operator === 'In' ? '=' : '!='}${values[0]}`;
    return `${key} ${operator.toLowerCase()} (${values.join(', ')})`;
  });
  return terms.join(', ');
}

export function matchesLabels(requirements: LabelRequirement[], labels: Labels = {}): boolean {
  return requirements.every(({ key, operator, values = [] }) => {
    const value = Object.hasOwn(labels, key) ? labels[key] : undefined;
    const listed = value !== undefined && values.includes(value);
    if (operator === 'In' || operator === 'NotIn') return listed === (operator === 'In');
    return (value !== undefined) === (operator === 'Exists');
  });
}
