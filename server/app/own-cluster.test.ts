import { expect, it } from 'vitest';
import { OWN_CLUSTER_HEADER } from '@/lib/links/own';
import { withOwnCluster } from './own-cluster';

async function toldToPages(config) {
  let told;
  const handle = withOwnCluster(config, async ({ headers }) => void (told = headers[OWN_CLUSTER_HEADER]));
  await handle({ headers: { [OWN_CLUSTER_HEADER]: '{"name":"other"}' } }, undefined);
  return told;
}

it('tells the pages the configured name and colour, but not the links or what a client claims', async () => {
  const link = [{ name: 'dev', origin: 'https://dev.example.com' }];
  expect(JSON.parse(await toldToPages({ name: 'prod', colour: 'red', link }))).toEqual({ name: 'prod', colour: 'red' });
  expect(await toldToPages({})).toBe('');
});
