import { expect, it } from 'vitest';
import { safeReturnPath } from '../paths';
import { switchUrl } from './link';
import { samePlace } from './place';

const CASES = [
  ['/control-planes', '/control-planes'],
  ['/control-planes?q=web&sort=-name&cursor=abc', '/control-planes?q=web&sort=-name'],
  ['/control-planes?label=env%3Dprod%2Ca+in+%28b%29', '/control-planes?label=env%3Dprod%2Ca+in+%28b%29'],
  ['/control-planes/acme/web?open=delete', '/control-planes/acme/web'],
  ['/control-planes/acme/web/access?open=rotate&first=1', '/control-planes/acme/web/access'],
  ['/control-planes/acme/web/explore?type=pods&object=a', '/control-planes/acme/web/explore?type=pods&object=a'],
  ['/control-planes/acme/edit', '/control-planes/acme/edit'],
  ['/control-planes/new?name=web&fromSnapshot=s1&clusterPath=p&reattach=yes', '/control-planes/new?name=web'],
  ['/findings?severity=critical&offset=50&resolve=web-1a2b', '/findings?severity=critical'],
  ['/clusters?q=web&cursor=abc', '/clusters?q=web'],
  ['/migrations/20270104-1a2b', '/migrations'],
  ['/migrations/newer', '/migrations'],
  ['/migrations/new?screen=review', '/migrations/new'],
  ['/migrations/move?from=acme&to=globex&selected=1', '/migrations/move?from=acme&to=globex'],
  ['/recovery?from=1a2b', '/recovery'],
  ['/addons/agent/edit', '/addons/agent'],
  ['/addons/edit', '/addons/edit'],
  ['/addons/_/edit', '/addons/_/edit'],
  ['/blueprints/acme/small/edit', '/blueprints/acme/small'],
  ['/blueprints/acme/edit', '/blueprints/acme/edit'],
  ['/blueprints/new?from=acme%2Fsmall', '/blueprints/new?from=acme%2Fsmall'],
];

const placeOf = (path: string) => samePlace(new URL(path, 'https://dev.example.com'));

it.each(CASES)('%s is %s in another cluster', (here, there) => {
  expect(placeOf(here)).toBe(there);
});

it("gives a place that passes whole through the other cluster's sign-in, and is the same on the way back", () => {
  for (const [here] of CASES) {
    const next = new URL(switchUrl('https://prod.example.com', placeOf(here))).searchParams.get('next');
    expect(placeOf(safeReturnPath(next))).toBe(placeOf(here));
  }
});
