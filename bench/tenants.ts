/* A large tree on a real API server, through the built `planedeck serve` and a browser. */
import { randomUUID } from 'node:crypto';
import { createRequire } from 'node:module';
import type * as Playwright from '@playwright/test';
import pLimit from 'p-limit';
import { bindRole } from '@/lib/install/roles';
import { QUOTAS } from '@/lib/kube/quota';
import { CONFIG_MAPS, NAMESPACES, ROLE_BINDINGS } from '@/lib/kube/resources';
import { byOrganisation, tenantRecord } from '@/lib/tenants/record';
import { Tree, type Entry } from '@/lib/tenants/tree';
import type { KubeClient } from '@/server/kube/client';
import { createWithNamespace } from '@/server/kube/create';
import { sleep, waitUntil } from '@/server/process/timing';
import { withServe } from './support/serve';

const ORGANISATIONS = Number(process.argv[2] ?? 20);
const [TEAMS, APPS] = [9, 10];
const PROJECTS = TEAMS * (1 + APPS);
const tokens = { admin: randomUUID(), owner: randomUUID() };

async function report(label: string, samples: number, step: (sample: number) => Promise<unknown>): Promise<void> {
  const times: number[] = [];
  for (let sample = 0; sample < samples; sample++) {
    const began = performance.now();
    await step(sample);
    times.push(performance.now() - began);
  }
  console.log(
    `${label.padEnd(64)}${times
      .sort((a, b) => a - b)
      [samples >> 1]?.toFixed(0)
      .padStart(7)} ms`,
  );
}

async function seed(client: KubeClient): Promise<number> {
  const range = (count: number): number[] => Array.from({ length: count }, (_, index) => index);
  const tenants = range(ORGANISATIONS).flatMap((org) => [
    { name: `org-${org}`, quota: 500 },
    ...range(TEAMS).flatMap((team) => {
      const name = `org-${org}-team-${team}`;
      const apps = range(APPS).map((app) => ({ name: `${name}-app-${app}`, parent: name, quota: 4 }));
      return [{ name, parent: `org-${org}`, quota: 50 }, ...apps];
    }),
  ]);
  // A new project waits for its quota to be counted, and no controller runs here. So one organisation has none.
  for (const tenant of tenants) if (/^org-1($|-)/.test(tenant.name)) Object.assign(tenant, { quota: undefined });
  const make = async (tenant: Omit<Entry, 'uid'>): Promise<Entry> => {
    const { uid = '' } = (await client.create(NAMESPACES, { metadata: { name: tenant.name } })).metadata;
    return { ...tenant, uid, adopted: true };
  };
  const limit = pLimit(16);
  const entries = await Promise.all(tenants.map((tenant) => limit(make, tenant)));
  for (const [name, tree] of byOrganisation(new Tree(entries)))
    await createWithNamespace(client, CONFIG_MAPS, tenantRecord(name, { tree }));
  await client.create(ROLE_BINDINGS, bindRole('planedeck-owner', { kind: 'User', name: 'owner' }, 'org-0'));
  return entries.length;
}

async function measureApi(client: KubeClient, url: string, size: number): Promise<void> {
  const call = async (user: keyof typeof tokens, path: string, body?: object): Promise<unknown> => {
    const init = { method: body ? 'POST' : 'GET', body: JSON.stringify(body) };
    const response = await fetch(`${url}/api/v1${path}`, {
      ...init,
      headers: { Authorization: `Bearer ${tokens[user]}` },
    });
    if (!response.ok) throw new Error(await response.text());
    return response.json();
  };
  const copies = async (): Promise<number> =>
    (await client.list(ROLE_BINDINGS, { labelSelector: 'planedeck.dev/inherited-from', metadataOnly: true })).items
      .length;

  const hasQuotas = async (): Promise<boolean> =>
    (await client.list(QUOTAS, { metadataOnly: true })).items.length === size - PROJECTS - 1;
  await waitUntil('the quotas', () => sleep(2_000).then(hasQuotas), { timeoutMs: 900_000 });
  await waitUntil('the first member', async () => (await copies()) === PROJECTS);
  await report('Baseline: the API server lists the namespaces', 9, () => client.list(NAMESPACES));
  await report('The whole tree, for an admin', 9, () => call('admin', '/tenants'));
  await report('One organisation, for its owner, with every access review', 1, () => call('owner', '/tenants'));
  await report(`A new member reaches ${PROJECTS} projects`, 3, async (sample) => {
    await call('owner', '/tenants/org-0/members', { kind: 'User', name: `member-${sample}`, role: 'viewer' });
    await waitUntil('the copies', async () => (await copies()) === PROJECTS * (sample + 2));
  });
  await report('Baseline: the API server creates a namespace', 9, (sample) =>
    client.create(NAMESPACES, { metadata: { name: `raw-${sample}` } }),
  );
  await report('A new project', 9, (sample) => call('admin', '/tenants', { name: `new-${sample}`, parent: 'org-1' }));
  await report("One project's page", 9, () => call('admin', '/tenants/org-1-team-0'));
}

async function measurePage(url: string): Promise<void> {
  const { chromium } = createRequire(import.meta.url)('@playwright/test') as typeof Playwright;
  const browser = await chromium.launch({ executablePath: process.env.PLANEDECK_BROWSER });
  try {
    const page = await browser.newPage({ extraHTTPHeaders: { Authorization: `Bearer ${tokens.admin}` } });
    const drawn = (name: string): Promise<unknown> =>
      page.waitForFunction((href) => document.querySelector(`a[href="${href}"]`), `/tenants/${name}`);
    await report('The page loads and draws the tree', 5, () =>
      page.goto(`${url}/tenants`, { waitUntil: 'commit' }).then(() => drawn('org-0')),
    );
    await report('A search draws its matches', 9, async (sample) => {
      await page.getByLabel('Search').fill(`app-${sample}`);
      await drawn(`org-0-team-0-app-${sample}`);
    });
  } finally {
    await browser.close();
  }
}

let size = 0;
await withServe({ tokens, seed: async (admin) => (size = await seed(admin)) }, async ({ admin, url }) => {
  console.log(`${size} tenants in ${ORGANISATIONS} organisations; medians`);
  await measureApi(admin, url, size);
  await measurePage(url);
});
