import { keyOf, type Ref } from '../kube/object';

/* Names the objects in a snapshot. The pages and the CLI use this, so it loads no schema. */

export function describeItem({ type, namespace, name }: Partial<Ref> & { type: string }): string {
  return name ? `${type} ${keyOf({ namespace, name })}` : type;
}

/** Each choice as `--only` takes it. None means everything. */
export function partsOf({
  namespaces = [],
  objects = [],
}: {
  namespaces?: string[];
  objects?: (Ref & { type: string })[];
}): string[] {
  return [...namespaces, ...objects.map((each) => `${each.type}/${keyOf(each)}`)];
}
