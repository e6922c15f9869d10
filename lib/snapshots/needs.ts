import { describeItem } from './item';
import { CRD_TYPE, ruleOf } from './kinds';
import type { Content } from './values';
import { CLAIMS } from './volumes';

/** Works out what the chosen objects of a snapshot need from the rest of it. Objects go by what `describeItem` gives. */
export class Needs {
  private readonly needed = new Set<string>();
  /** What an object that is not chosen needs in its turn. */
  private readonly further = new Map<string, string[]>();
  private readonly serving = new Map<string, string[]>();
  private readonly accounts = new Set<string>();

  add(type: string, object: Content, isChosen: boolean): void {
    const { namespace } = object.metadata;
    const item = describeItem({ ...object.metadata, type });
    const { needs, serves } = ruleOf(type);
    if (isChosen) {
      this.needed.add(`${CRD_TYPE} ${type}`);
      if (namespace) this.needed.add(`namespaces ${namespace}`);
      for (const each of needs?.(object) ?? []) this.needed.add(each);
      if (type === 'serviceaccounts') this.accounts.add(item);
      return;
    }
    // Of what lives in a namespace, only a claim is both needed and in need.
    if (needs && (!namespace || type === CLAIMS.plural)) this.further.set(item, needs(object));
    if (serves) this.serving.set(item, serves(object));
  }

  all(): Set<string> {
    const all = new Set(this.needed);
    for (const [item, served] of this.serving)
      if (served.length > 0 && served.every((each) => this.accounts.has(each))) all.add(item);
    // The loop also visits the entries that it adds.
    for (const item of all) for (const each of this.further.get(item) ?? []) all.add(each);
    return all;
  }
}
