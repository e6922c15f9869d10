import { expect, it } from 'vitest';
import { rank, splitTypeQuery } from './rank';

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
