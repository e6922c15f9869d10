import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { parse, stringify } from 'yaml';
import { version } from '@/package.json';
import { webhookConfigurations } from '../admission/configuration';
import { controllersNamespace, controllersPolicy } from './confinement';
import { ownCrds } from './crds';
import { PLANEDECK_ROLES } from './roles';

const CHART = new URL('../../deploy/chart/', import.meta.url).pathname;
const generated = (value) =>
  `# Generated from the source. To bring it up to date: npx vitest run chart --project=unit --update\n${stringify(value, { aliasDuplicateObjects: false, lineWidth: 0 })}`;

test("the chart's roles are the ones that install applies", async () => {
  const roles = PLANEDECK_ROLES.map(({ metadata, rules }) => [metadata.name, rules]);
  await expect(generated(Object.fromEntries(roles))).toMatchFileSnapshot(`${CHART}generated/roles.yaml`);
});

test("the chart's webhooks are the ones that the sandbox registers", async () => {
  const configurations = webhookConfigurations(
    (path) => ({ service: { name: 'planedeck', port: 443, path } }),
    'SECRET',
  );
  const webhooks = configurations.map(([{ kind }, { webhooks }]) => [kind, webhooks]);
  await expect(generated(Object.fromEntries(webhooks))).toMatchFileSnapshot(`${CHART}generated/webhooks.yaml`);
});

test('the chart confines the controllers as install does', async () => {
  const confinement = { labels: controllersNamespace.metadata.labels, policy: controllersPolicy.spec };
  await expect(generated(confinement)).toMatchFileSnapshot(`${CHART}generated/controllers.yaml`);
});

test('the chart deploys this version', () => {
  expect(parse(readFileSync(`${CHART}Chart.yaml`, 'utf8')).appVersion).toBe(version);
});

test("the chart's CRDs are those of the blueprints' schema", async () => {
  for (const crd of ownCrds())
    await expect(generated(crd)).toMatchFileSnapshot(`${CHART}crds/${crd.spec.names.plural}.yaml`);
});
