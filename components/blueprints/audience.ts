import type { BlueprintView } from '@/lib/blueprints/api';
import { selectorToText } from '@/lib/kube/labels';

/** Who may use it, in words. A tenant is not shown a selector, so its absence means nothing. */
export function describeAudience({ namespace, spec }: BlueprintView): string {
  if (namespace) return spec.shareWithDescendants ? `For ${namespace} and the projects under it` : `For ${namespace}`;
  const selector = selectorToText(spec.namespaceSelector);
  return selector ? `For namespaces where ${selector}` : 'Offered by the platform';
}
