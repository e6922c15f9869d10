import { expect, it } from 'vitest';
import { exactFirst, isExact, rank, splitTypeQuery } from './rank';

const CANDIDATES = [
  { name: 'web-dev', detail: 'globex' },
  { name: 'devices' },
  { name: 'dev', detail: 'acme' },
  { name: 'Deployments', aliases: ['deploy'] },
];

it.each([
  ['dev', ['dev', 'devices', 'web-dev']],
  ['acme/DEV', ['dev']],
  ['deploy', ['Deployments']],
  ['.*', []],
  [' ', ['web-dev', 'devices', 'dev', 'Deployments']],
])('%j finds %j', (query, names) => expect(rank(CANDIDATES, query).map(({ name }) => name)).toEqual(names));

it.each([
  ['deploy', { type: 'deploy' }],
  ['in', { type: 'in' }],
  ['deploy in ', { type: 'deploy' }],
  [' deploy  in acme dev', { type: 'deploy', controlPlane: 'acme dev' }],
])('%j asks for %j', (query, expected) => expect(splitTypeQuery(query)).toEqual(expected));

it('puts a whole name or a short name before matches of any other kind', () => {
  const found = [{ name: 'portal' }, { name: 'reports' }, { name: 'pods', aliases: ['po'] }];
  const ordered = exactFirst(found.map((each) => ({ ...each, exact: isExact(each, ' PO ') })));
  expect(ordered.map(({ name }) => name)).toEqual(['pods', 'portal', 'reports']);
});
