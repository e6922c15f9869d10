import { labelFault } from '../kube/dns';
import { matchesLabels, parseSelector, type Labels } from '../kube/labels';
import type { KubeObject } from '../kube/object';

const PREFIX = 'propagate.hnc.x-k8s.io/';
const SELECTORS = ['select', 'treeSelect', 'none', 'all'] as const;
const TRUE = /^(1|t|T|true|True|TRUE)$/;
const FALSE = /^(0|f|F|false|False|FALSE)$/;

export interface Destination {
  /** The namespace, then its ancestors. */
  line: string[];
  labels?: Labels;
}

/** Why HNC's rules keep an object out of a namespace; undefined if they do not. What cannot be read stops it, as in HNC. */
export function exclusionOf({ metadata }: KubeObject, destination: Destination): string | undefined {
  if (metadata.finalizers?.length) return 'It has finalizers.';
  const [selector, second] = SELECTORS.filter((each) => metadata.annotations?.[PREFIX + each]);
  if (!selector) return undefined;
  if (second) return `It has more than one ${PREFIX}* annotation.`;
  const selected = selects(selector, metadata.annotations?.[PREFIX + selector]?.trim() ?? '', destination);
  if (selected) return undefined;
  return `Its annotation ${PREFIX}${selector} ${selected === undefined ? 'cannot be read' : 'leaves this namespace out'}.`;
}

/** Whether HNC's rules let an object into any namespace, whatever its name and its labels are. */
export function isUnrestricted(object: KubeObject): boolean {
  const { annotations = {} } = object.metadata;
  return !annotations[`${PREFIX}select`] && !annotations[`${PREFIX}treeSelect`] && !exclusionOf(object, { line: [] });
}

function selects(
  selector: (typeof SELECTORS)[number],
  text: string,
  { line, labels }: Destination,
): boolean | undefined {
  if (selector === 'none' || selector === 'all') {
    if (!TRUE.test(text) && !FALSE.test(text)) return undefined;
    return selector === 'all' || FALSE.test(text);
  }
  if (selector === 'treeSelect') {
    const terms = text.split(',').map((term) => term.trim());
    const positive = terms.filter((term) => !term.startsWith('!'));
    if (positive.length > 1 || terms.some((term) => labelFault(term.replace(/^!/, '')))) return undefined;
    return terms.every((term) => (term.startsWith('!') ? !line.includes(term.slice(1)) : line.includes(term)));
  }
  if (text.includes('!=')) return undefined;
  // The depth labels come from the tree, never from the Namespace, where a tenant might write them.
  const own = Object.entries(labels ?? {}).filter(([key]) => !key.endsWith('.tree.hnc.x-k8s.io/depth'));
  const depths = line.map((name, depth) => [`${name}.tree.hnc.x-k8s.io/depth`, String(depth)]);
  try {
    return matchesLabels(parseSelector(text), Object.fromEntries([...own, ...depths]) as Labels);
  } catch {
    return undefined;
  }
}
