import type { NamedCluster } from './api';
import { colourOf, type Colour, type Link } from './link';

/** What a Planedeck's flags make of it and of its links. Without a name it has none of this. */
export function namedCluster({
  name,
  colour,
  link = [],
}: {
  name?: string;
  colour?: Colour;
  link?: Link[];
}): NamedCluster | undefined {
  if (!name) return undefined;
  const names = [name, ...link.map((each) => each.name)];
  const links = link.map((each) => ({ ...each, colour: colourOf(each.name, names) }));
  return { name, colour: colour ?? colourOf(name, names), links };
}
