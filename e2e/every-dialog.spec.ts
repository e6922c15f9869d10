import { join } from 'node:path';
import { ROLES } from '../lib/kube/resources';
import { cp } from '../test/support/api';
import { addTenant } from '../test/support/kube';
import { addLostState } from '../test/support/saved-state';
import { addUnprovenFile } from '../test/support/stored';
import { button, card, choose, expect, signIn } from './fixtures';
import { inspect, NAME, TENANT, test } from './screens';

const CONTROL_PLANE = `/control-planes/${TENANT}/${NAME}`;
const OUTSIDER = 'legacy-billing-europe-west-primary-shared-services-namespace-01';
const MEMBER = 'someone-with-a-long-name@engineering.europe-west.corp.example.com';
const STORED = '20260131-180000-5f2c9a';
const OTHER = NAME.replace(/1$/, '2');

/** Where each is, the button that opens it (`within` a card, or through a menu's `item`), what is typed, and the text that shows it to be complete. */
const DIALOGS = {
  palette: { path: CONTROL_PLANE, opener: 'Jump to', fields: { Search: 'check' }, shows: NAME },
  'control-plane-edit': { path: CONTROL_PLANE, opener: 'Edit', fields: { Labels: 'tier=gold' }, shows: 'tier: gold' },
  'control-plane-delete': { path: CONTROL_PLANE, opener: 'More actions', item: 'Delete', shows: 'Retain' },
  'control-plane-destroy': {
    path: '/control-planes/globex-research/dev',
    opener: 'More actions',
    item: 'Delete',
    shows: 'kplane-system',
  },
  freeze: { path: CONTROL_PLANE, opener: 'More actions', item: 'Freeze', shows: 'Shared kubeconfigs' },
  expiry: { path: CONTROL_PLANE, opener: 'Set an expiry', shows: 'will expire on' },
  schedule: { path: `${CONTROL_PLANE}/snapshots`, opener: 'Schedule', shows: 'snapshot-every' },
  'allowed-classes': { path: `/tenants/${TENANT}`, opener: 'Change classes', shows: 'Hold it and its projects' },
  'snapshot-limit': {
    path: `/tenants/${TENANT}`,
    opener: 'Change limit',
    fields: { Limit: '100Gi' },
    shows: 'erases nothing',
  },
  'token-new': {
    path: `${CONTROL_PLANE}/access`,
    opener: 'New named token',
    fields: { Name: NAME },
    shows: 'Expires in',
  },
  recover: { path: '/recovery', opener: 'Recover', shows: 'gains the role owner' },
  rotate: { path: `${CONTROL_PLANE}/access`, opener: 'Rotate credentials', shows: 'Everyone loses' },
  detach: { path: `/control-planes/${TENANT}/${OTHER}/details`, opener: 'Detach', shows: 'keeps its settings' },
  'controllers-add': { path: CONTROL_PLANE, opener: 'Add controllers', shows: 'This erases nothing' },
  'addon-review': { path: '/addons/platform-apis/edit', opener: 'Review the plan', shows: 'Afterwards it reaches' },
  'addon-delete': { path: '/addons/platform-apis', opener: 'Delete', shows: 'Whatever may hold data' },
  'addon-skip': { path: '/addons/broken', opener: 'Go on without them', shows: 'The next wave starts' },
  'registration-add': {
    path: `${CONTROL_PLANE}/registrations`,
    opener: 'Add a Registration',
    fields: { Name: NAME },
    shows: 'kind: ',
  },
  'registration-remove': {
    path: '/control-planes/acme-payments/checkout/registrations',
    opener: 'Remove checkout-services',
    shows: 'Planedeck stops the controllers and the scheduler',
  },
  'snapshot-adopt': {
    path: '/recovery',
    opener: `Adopt ${STORED}`,
    fields: { Tenant: TENANT },
    shows: 'among the uploads',
  },
  'organisation-new': {
    path: '/tenants',
    opener: 'New organisation',
    fields: { Name: `x${TENANT.slice(1)}`, 'First control plane': NAME },
    shows: 'kind: Namespace',
  },
  'project-refused': {
    path: `/tenants/${TENANT}`,
    opener: 'New project',
    fields: { Name: 'greedy', Quota: '50' },
    shows: 'can spare',
  },
  adopt: {
    path: '/tenants',
    opener: 'Adopt a namespace',
    fields: { Namespace: OUTSIDER, Parent: 'acme', Quota: '2' },
    shows: 'gains the role owner',
  },
  'tenant-move': {
    path: `/tenants/${TENANT}`,
    opener: 'Move',
    fields: { Parent: 'globex', Quota: '3' },
    shows: 'loses the role owner',
  },
  'tenant-delete': { path: '/tenants/acme-empty', opener: 'Delete', shows: 'to confirm' },
  quota: { path: `/tenants/${TENANT}`, opener: 'Change quota', fields: { Quota: '5' }, shows: 'kind: ResourceQuota' },
  'member-add': {
    path: `/tenants/${TENANT}/members`,
    opener: 'Add a member',
    fields: { Name: `x${MEMBER}` },
    shows: 'kind: RoleBinding',
  },
  'member-remove': { path: `/tenants/${TENANT}/members`, opener: `Remove ${MEMBER}`, shows: 'ubeconfig' },
  'pipeline-add': {
    path: `/tenants/${TENANT}/members`,
    opener: 'Add a pipeline',
    fields: { Name: OTHER, Claims: 'project_id=7' },
    shows: 'gains the role viewer',
  },
  'pipeline-remove': {
    path: `/tenants/${TENANT}/members`,
    opener: `Remove the pipeline ${NAME}`,
    shows: 'loses the role',
  },
  'last-owner': { path: '/tenants/acme/members', opener: 'Remove acme-owner', shows: 'This is the last owner' },
  'class-new': {
    path: '/classes',
    opener: 'New class',
    fields: { Name: NAME, 'Hostname template': '{{.Name}}.example.com', Gateway: 'gateway-system/kplane' },
    shows: 'kind: ControlPlaneClass',
  },
  'class-edit': {
    path: '/classes',
    within: 'starter',
    opener: 'Edit',
    choices: { 'Deletion policy': 'Destroy' },
    shows: 'a deletion will erase',
  },
  'class-delete': { path: '/classes', within: 'unused', opener: 'Delete', shows: 'No new control plane' },
  purge: { path: '/findings/retained?q=archive', opener: 'Purge', shows: 'cannot be undone' },
  resolve: { path: '/findings?code=ClusterPathShared', opener: 'Resolve', shows: 'It comes back empty' },
  fix: {
    path: '/control-planes/umbrella/billing/routing',
    within: 'External URL',
    opener: 'Add the grant',
    shows: 'kind: ReferenceGrant',
  },
};

test('every dialog is usable, and gives the focus back', { tag: '@pages' }, async ({ page, demo, issuer }) => {
  test.setTimeout(600_000);
  const admin = demo.as('platform-admin');
  await admin.post('/classes', { name: 'unused' });
  await addUnprovenFile(admin, `${demo.directory}/snapshots`, NAME, { id: STORED });
  await admin.post('/tenants', { name: 'acme-empty', parent: 'acme', quota: 1 });
  await admin.post(`/tenants/${TENANT}/members`, { kind: 'User', name: MEMBER, role: 'editor' });
  await admin.post(`/tenants/${TENANT}/pipelines`, {
    name: NAME,
    role: 'editor',
    issuer: issuer.url,
    claims: { project_id: '7' },
  });
  await admin.post(cp(TENANT), { name: OTHER, blueprint: { kind: 'ClusterBlueprint', name: 'standard' } });
  await admin.post('/addons', {
    name: 'broken',
    manifests: JSON.stringify({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { namespace: 'nowhere', name: NAME } }),
    selector: { matchLabels: { env: 'staging' } },
  });
  await addLostState(demo.admin, join(demo.directory, 'snapshots'), {
    organisation: 'lost',
    project: `x${TENANT.slice(1, -1)}9`,
    owner: { kind: 'User', name: MEMBER },
    controlPlanes: [OTHER],
  });
  await addTenant(demo.admin, OUTSIDER);
  for (const namespace of ['acme', OUTSIDER])
    await demo.admin.create(ROLES, { metadata: { namespace, name: 'deployer' } });
  await signIn(page, demo, 'platform-admin');

  const dialog = page.getByRole('dialog');
  for (const [name, { path, within, opener, item, fields = {}, choices = {}, shows }] of Object.entries(DIALOGS)) {
    await test.step(name, async () => {
      await page.goto(demo.url + path);
      const control = button(within ? card(page, within) : page, opener);
      await (item ? choose(page, item) : control.click());
      for (const [label, text] of Object.entries(fields)) await dialog.getByLabel(label, { exact: true }).fill(text);
      for (const [label, option] of Object.entries(choices)) await dialog.getByLabel(label).selectOption(option);
      await expect.soft(dialog).toContainText(shows, { timeout: 20_000 });
      await inspect(page, `dialog-${name}`);
      await (name === 'palette' ? page.keyboard.press('Escape') : button(dialog, 'Cancel').click());
      await expect.soft(control).toBeFocused({ timeout: 5_000 });
    });
  }
});
