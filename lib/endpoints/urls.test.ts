import { expect, it } from 'vitest';
import { leadsTo, resolveUrl } from './urls';

it.each([
  ['https://h/clusters/mine/control-plane', true],
  ['https://h/shard/clusters/mine/control-plane/', true],
  ['https://h/clusters/theirs/control-plane', false],
  ['https://h/clusters/mine-2/control-plane', false],
  ['https://h/clusters/theirs/control-plane/clusters/mine/control-plane', false],
  ['https://h/clusters/theirs/control-plane/../../../clusters/mine/control-plane', false],
  ['https://h/%63lusters/theirs/control-plane/clusters/mine/control-plane', false],
  ['https://h/clusters/clusters/mine/control-plane', false],
  ['https://h/clusters/theirs/control-plane?/clusters/mine/control-plane', false],
  ['https://h#/clusters/mine/control-plane', false],
  ['/clusters/mine/control-plane', false],
])('%s leads to "mine": %s', (url, expected) => {
  expect(leadsTo(url, 'mine')).toBe(expected);
});

it.each([
  ['internal', false, 'https://in/clusters/p/control-plane', 'status.endpoint'],
  ['external', false, 'https://out/clusters/p/control-plane', 'spec.externalEndpoint'],
  ['external', true, 'https://out', 'spec.externalEndpoint'],
  ['join', true, 'https://out/clusters/p/control-plane', 'spec.externalEndpoint'],
])('the %s URL, with a gateway %s, is %s', (kind, hasGateway, url, field) => {
  const endpoint = {
    spec: { endpoint: 'https://old', externalEndpoint: 'https://out', joinEndpoint: '' },
    status: { endpoint: 'https://in' },
  };
  expect(resolveUrl(endpoint, kind, { clusterPath: 'p', hasGateway })).toMatchObject({ url, field });
});
