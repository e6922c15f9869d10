import { z } from 'zod';
import { isSameRef, keyOf, type Ref } from '../kube/object';
import { qualifiedName, type Resource } from '../kube/resources';
import { dnsLabel } from '../schemas/fields';
import { describeItem, partsOf } from './item';

const word = z.string().min(1).max(253);

/** The part of a snapshot to restore. With neither list it is all of it. */
export const selectionShape = {
  namespaces: z.array(dnsLabel).min(1).max(100).optional(),
  /** `type` is a plural or a kind, with its group where it has one, as in `deployments.apps`. */
  objects: z
    .array(z.strictObject({ type: word, namespace: dnsLabel.optional(), name: word }))
    .min(1)
    .max(300)
    .optional(),
};
export type Chosen = z.infer<z.ZodObject<typeof selectionShape>>;

/** What a restore was limited to, and the objects outside that choice which it changed. Its undo takes in both. */
export interface Undoes {
  chosen: Chosen;
  /** As `describeItem` gives them. */
  beyond: string[];
}

export function isSameChoice(a: Chosen, b: Chosen): boolean {
  return partsOf(a).sort().join() === partsOf(b).sort().join();
}

/** Tells which objects were chosen, and which choices have matched none. */
export class Chooser {
  readonly isWhole: boolean;
  private readonly unused: Map<unknown, string>;
  private readonly added: Set<string>;

  /** `added` are further objects, as `describeItem` gives them. */
  constructor(
    private readonly chosen: Chosen,
    added: string[] = [],
  ) {
    this.added = new Set(added);
    const { namespaces = [], objects = [] } = chosen;
    this.isWhole = namespaces.length + objects.length === 0;
    this.unused = new Map<unknown, string>([
      ...namespaces.map((name) => [name, `the namespace ${name}`] as const),
      ...objects.map((each) => [each, `${each.type} ${keyOf(each)}`] as const),
    ]);
  }

  has(type: Resource, ref: Ref): boolean {
    if (this.isWhole) return true;
    const home = qualifiedName(type) === 'namespaces' ? ref.name : ref.namespace;
    const { namespaces = [], objects = [] } = this.chosen;
    const matches = [
      ...namespaces.filter((name) => name === home),
      ...objects.filter((each) => isSameRef(each, ref) && isNamed(type, each.type)),
    ];
    for (const match of matches) this.unused.delete(match);
    return matches.length > 0 || this.isAdded({ ...ref, type: qualifiedName(type) });
  }

  isAdded(item: Ref & { type: string }): boolean {
    return this.added.has(describeItem(item));
  }

  get unmatched(): string[] {
    return [...this.unused.values()];
  }
}

function isNamed({ plural, kind, group }: Resource, text: string): boolean {
  return [plural, kind.toLowerCase()].some((name) =>
    [name, qualifiedName({ plural: name, group })].includes(text.toLowerCase()),
  );
}
