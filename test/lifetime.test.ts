import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { OPERATOR_FINALIZER } from '@/lib/kplane';
import { CLUSTER_ROLES, CONFIG_MAPS, CRDS, NAMESPACES, typeMeta } from '@/lib/kube/resources';
import { JOURNAL_FORMAT } from '@/lib/migration/journal';
import { CLASSES, CONTROL_PLANES, REGISTRATIONS } from '@/lib/schemas/kinds';
import {
  CLASS_ANNOTATIONS,
  EXPIRY_ANNOTATION,
  expiryAfter,
  HELD_ANNOTATION,
  PROTECTED_ANNOTATION,
} from '@/lib/schemas/lifetime';
import { recordMeta } from '@/lib/state';
import { applyRoles } from '@/server/installation/install';
import { registerWebhook } from '@/server/sandbox/webhook';
import { cp, refusal } from './support/api';
import { runCli } from './support/cli';
import { kubernetesRelease } from './support/conda';
import { disappears, gainsAccess } from './support/eventually';
import { installAll } from './support/installed';
import { addTenant, kubectl } from './support/kube';
import { borrowCluster } from './support/shared';

/* Expiry, protection and Recently deleted, through Planedeck and the real kubectl. There is no operator. */

const PAST = '2020-01-01T00:00:00Z';
const HOUR = 3600;
let cluster, app, admin, owner, editor, stranger;

const as = (user, line, object = undefined) =>
  kubectl(
    readFileSync(cluster.kubeconfigs[user], 'utf8'),
    ['-n', 'team', ...line.split(' ')],
    JSON.stringify(object ?? {}),
  );
const plane = (name, annotations = {}, spec = {}, labels = {}) => ({
  ...typeMeta(CONTROL_PLANES),
  metadata: { namespace: 'team', name, annotations, labels },
  spec,
});
const apply = (user, object) => as(user, 'apply --validate=false -f -', object);
const refusedAs = (code) => ({ ok: false, output: expect.stringContaining(`(${code})`) });
const at = (name) => cp('team', name);
const detail = async (name) => (await admin.get(at(name))).body;
const hoursLeft = ({ expiresAt }) => Math.round((Date.parse(expiresAt) - Date.now()) / 3_600_000);
const finding = async (name) =>
  (await editor.get(`/findings?namespace=team&name=${name}`)).body.items.find(({ code }) =>
    /Expiry|Annotation/.test(code),
  );
const deleted = async (api, name) => (await api.get(`/deleted-control-planes?name=${name}`)).body.items;

async function made(api, body, namespace = 'team') {
  const { status, body: row } = await api.post(cp(namespace), body);
  expect([status, row.error]).toEqual([201, undefined]);
  return row;
}

/** Once this one has gone, the leader has had its look at everything that expired before. */
async function afterAnExpiry() {
  const { name } = await made(editor, { name: `tick-${Date.now()}`, expiresIn: 1 });
  await disappears(editor, 'team', name);
}

beforeAll(async () => {
  cluster = await borrowCluster(installAll, await kubernetesRelease('1.29'));
  await addTenant(cluster.admin, 'team', { owner: 'owner', eddy: 'editor', viewer: 'viewer' });
  await addTenant(cluster.admin, 'other', { stranger: 'owner' });
  const { serving } = cluster.kubernetes.pki;
  app = await cluster.app([
    '--webhook-port',
    '0',
    '--webhook-cert',
    serving.certFile,
    '--webhook-key',
    serving.keyFile,
  ]);
  [admin, owner, editor, stranger] = ['admin', 'owner', 'eddy', 'stranger'].map(app.as);
  await Promise.all([gainsAccess(owner, 'team'), gainsAccess(editor, 'team'), gainsAccess(stranger, 'other')]);
});
afterAll(() => cluster?.stop());

test('without the webhook the page says that kubectl is not held, and its deletion is still listed', async () => {
  expect((await made(editor, { name: 'bare' })).protected).toBe(false);
  expect((await owner.call('PUT', `${at('bare')}/protection`)).body).toMatchObject({
    protected: true,
    holdsKubectl: false,
  });
  await afterAnExpiry();
  expect(await as('eddy', 'delete controlplane bare')).toMatchObject({ ok: true });
  await expect.poll(() => deleted(editor, 'bare')).toMatchObject([{ data: 'retained', expired: false }]);
  expect((await deleted(editor, 'bare'))[0].deletedBy).toBeUndefined();

  await registerWebhook(cluster.kubernetes, app.webhookPort);
  await made(editor, { name: 'held' });
  await expect.poll(async () => (await detail('held')).holdsKubectl).toBe(true);
});

describe('expiry', () => {
  test('is set at creation, extended and removed, and what expires is deleted and recorded', async () => {
    expect(hoursLeft(await made(editor, { name: 'pr', expiresIn: 2 * HOUR }))).toBe(2);
    expect(hoursLeft((await editor.patch(at('pr'), { expiresIn: 5 * HOUR })).body)).toBe(5);
    expect((await editor.patch(at('pr'), { expiresIn: null })).body.expiresAt).toBeUndefined();
    for (const expiresIn of [0, -1, 1.5, '2h', 1e12])
      expect(refusal(await editor.patch(at('pr'), { expiresIn }))).toEqual([422, 'Invalid', 'expiresIn']);

    expect((await as('eddy', `annotate controlplane pr ${EXPIRY_ANNOTATION}=${PAST}`)).output).toContain(
      'deletes it at once',
    );
    await expect
      .poll(() => deleted(editor, 'pr'))
      .toMatchObject([{ expired: true, deletedBy: 'system:planedeck', data: 'retained' }]);
    await expect
      .poll(async () => (await editor.get('/activity?namespace=team')).body.items.map(({ action }) => action))
      .toContain('deleted the control plane pr, which had expired. Its data is kept');
  });

  test('spares what is protected, from Git, or has an unreadable date, and says so', async () => {
    const expired = { [EXPIRY_ANNOTATION]: PAST };
    await apply('eddy', plane('guarded', { ...expired, [PROTECTED_ANNOTATION]: 'true' }));
    await apply('eddy', plane('flux', expired, {}, { 'kustomize.toolkit.fluxcd.io/name': 'apps' }));
    await as(
      'eddy',
      'apply --server-side --field-manager=argocd-controller --validate=false -f -',
      plane('argo', expired),
    );
    expect(await apply('eddy', plane('vague', { [EXPIRY_ANNOTATION]: '1' }))).toMatchObject(refusedAs('Invalid'));
    await made(editor, { name: 'vague' });
    await cluster.admin.patch(
      CONTROL_PLANES,
      { namespace: 'team', name: 'vague' },
      { metadata: { annotations: { [EXPIRY_ANNOTATION]: '1' } } },
    );
    await apply('eddy', plane('helm', { ...expired, 'meta.helm.sh/release-name': 'pr' }));

    await afterAnExpiry();
    await disappears(editor, 'team', 'helm');
    for (const [name, code, words] of [
      ['guarded', 'ExpiryOverdue', 'is protected'],
      ['flux', 'ExpiryOverdue', 'Flux would create it again'],
      ['argo', 'ExpiryOverdue', 'Argo CD would create it again'],
      ['vague', 'AnnotationUnreadable', 'It will not expire'],
    ])
      expect(await finding(name), name).toMatchObject({ code, message: expect.stringContaining(words) });

    expect((await editor.delete(at('argo'))).status).toBeLessThan(300);
    await expect.poll(() => deleted(editor, 'argo')).toMatchObject([{ expired: false, deletedBy: 'eddy' }]);
  });

  test('waits for a migration that concerns the namespace', async () => {
    await made(editor, { name: 'moving', expiresIn: HOUR });
    // A journal that cannot be read may be halfway through anything.
    const journal = recordMeta(JOURNAL_FORMAT, 'migration-unknown');
    await cluster.admin.create(CONFIG_MAPS, { metadata: journal });
    await expect.poll(async () => (await detail('moving')).expiryHold).toContain('migration');
    await cluster.admin.patch(
      CONTROL_PLANES,
      { namespace: 'team', name: 'moving' },
      { metadata: { annotations: { [EXPIRY_ANNOTATION]: PAST } } },
    );
    await expect
      .poll(
        () =>
          app.manager.fleet.controlPlanes.get({ namespace: 'team', name: 'moving' }).metadata.annotations[
            EXPIRY_ANNOTATION
          ],
      )
      .toBe(PAST);
    expect((await detail('moving')).expiryHold).toContain('migration');
    await cluster.admin.delete(CONFIG_MAPS, journal);
    await disappears(editor, 'team', 'moving');
  });

  test("a class's default and maximum hold for kubectl too, and a new maximum expires nothing", async () => {
    await admin.post('/classes', { name: 'short' });
    await made(editor, { name: 'old', className: 'short' });
    expect(refusal(await admin.patch('/classes/short', { defaultLifetime: 9 * HOUR, maxLifetime: 8 * HOUR }))).toEqual([
      422,
      'Invalid',
      'defaultLifetime',
    ]);
    expect(await as('admin', `annotate controlplaneclass short ${CLASS_ANNOTATIONS.maxLifetime}=soon`)).toMatchObject(
      refusedAs('Invalid'),
    );
    expect((await admin.patch('/classes/short', { defaultLifetime: 2 * HOUR, maxLifetime: 8 * HOUR })).status).toBe(
      200,
    );
    expect((await cluster.admin.get(CLASSES, { name: 'short' })).metadata.annotations).toEqual({
      [CLASS_ANNOTATIONS.defaultLifetime]: '2h',
      [CLASS_ANNOTATIONS.maxLifetime]: '8h',
    });
    expect((await editor.patch(at('old'), { labels: { still: 'editable' } })).body).not.toHaveProperty('expiresAt');

    // Naming no class is no way round the maximum, by a create or by an edit.
    expect(refusal(await editor.post(cp('team'), { name: 'loose' }))).toEqual([422, 'ClassRequired', 'className']);
    expect(await apply('eddy', plane('loose'))).toMatchObject(refusedAs('ClassRequired'));
    const dropClass = 'patch controlplane old --type=merge -p {"spec":{"classRef":null}}';
    expect(await as('eddy', dropClass)).toMatchObject(refusedAs('ClassRequired'));
    expect((await admin.post('/classes', { name: 'plain', default: true })).status).toBe(201);
    expect(await as('admin', `annotate controlplaneclass short ${CLASS_ANNOTATIONS.default}=true`)).toMatchObject(
      refusedAs('Conflict'),
    );
    for (const verb of ['apply', 'replace'])
      expect(await as('eddy', `${verb} --validate=false -f -`, plane('loose'))).toMatchObject({ ok: true });
    expect((await as('eddy', dropClass.replace('old', 'loose'))).output).toContain('It keeps the class "plain"');
    expect((await detail('loose')).className).toBe('plain');

    const inClass = { classRef: { name: 'short' } };
    expect(hoursLeft(await made(editor, { name: 'by-api', className: 'short' }))).toBe(2);
    expect(await apply('eddy', plane('by-git', {}, inClass))).toMatchObject({ ok: true });
    const { expiresAt } = await detail('by-git');
    expect(hoursLeft({ expiresAt })).toBe(2);
    expect(await as('eddy', 'replace --validate=false -f -', plane('by-git', {}, inClass))).toMatchObject({ ok: true });
    expect(
      (await cluster.admin.get(CONTROL_PLANES, { namespace: 'team', name: 'by-git' })).metadata.annotations[
        EXPIRY_ANNOTATION
      ],
    ).toBe(expiresAt.replace('.000', ''));

    const tooLong = [422, 'LifetimeTooLong', 'expiresIn'];
    expect(refusal(await editor.post(cp('team'), { name: 'long', className: 'short', expiresIn: 9 * HOUR }))).toEqual(
      tooLong,
    );
    for (const [name, edit] of [
      ['by-api', { expiresIn: 9 * HOUR }],
      ['by-api', { expiresIn: null }],
      ['held', { className: 'short' }],
    ])
      expect((await editor.patch(at(name), edit)).body.error).toMatchObject({
        code: 'LifetimeTooLong',
        message: expect.stringMatching(/^The class.*at most 8h/),
      });
    for (const change of [`${EXPIRY_ANNOTATION}-`, `${EXPIRY_ANNOTATION}=${expiryAfter(9 * HOUR)} --overwrite`])
      expect(await as('eddy', `annotate controlplane by-git ${change}`)).toMatchObject(refusedAs('LifetimeTooLong'));
    expect(
      await as('eddy', `annotate controlplane by-git ${EXPIRY_ANNOTATION}=${expiryAfter(8 * HOUR)} --overwrite`),
    ).toMatchObject({ ok: true });
  });

  test('with roles from before expiry, everything else works and says what is off', async () => {
    const role = await cluster.admin.get(CLUSTER_ROLES, { name: 'planedeck-service' });
    const rules = role.rules.filter(({ resources, verbs }) => `${resources} ${verbs}` !== 'controlplanes delete');
    await cluster.admin.update(CLUSTER_ROLES, { ...role, rules });
    await made(editor, { name: 'stuck', expiresIn: HOUR });
    await expect.poll(async () => (await detail('stuck')).expiryHold).toContain('Expiry is off');
    expect((await admin.get('/status')).body.items.find(({ id }) => id === 'permissions').details).toEqual([
      expect.stringContaining('without which nothing expires'),
    ]);
    await editor.patch(at('stuck'), { expiresIn: 1 });
    await applyRoles(cluster.admin);
    await disappears(editor, 'team', 'stuck');
  });
});

describe('protection', () => {
  test('is for owners to set and lift, however they ask', async () => {
    await made(editor, { name: 'prod', className: 'starter' });
    expect((await editor.call('PUT', `${at('prod')}/protection`)).status).toBe(403);
    expect(await as('eddy', `annotate controlplane prod ${PROTECTED_ANNOTATION}=true`)).toMatchObject(
      refusedAs('Forbidden'),
    );
    expect(await as('owner', `annotate controlplane prod ${PROTECTED_ANNOTATION}=yes`)).toMatchObject(
      refusedAs('Invalid'),
    );
    expect((await owner.call('PUT', `${at('prod')}/protection`)).body.protected).toBe(true);

    expect((await editor.delete(`${at('prod')}/protection`)).status).toBe(403);
    for (const change of [`${PROTECTED_ANNOTATION}-`, `${PROTECTED_ANNOTATION}=false --overwrite`])
      expect(await as('eddy', `annotate controlplane prod ${change}`)).toMatchObject(refusedAs('Forbidden'));
    expect((await editor.post('/imports', plane('prod', { [PROTECTED_ANNOTATION]: 'false' }))).text).toContain(
      'or for the role owner',
    );
    expect((await editor.get('/export?namespace=team')).text).toContain(`${PROTECTED_ANNOTATION}: "true"`);
    expect((await detail('prod')).protected).toBe(true);
  });

  test('stops everyone from deleting it, turning it to Destroy or deleting its namespace', async () => {
    for (const api of [editor, owner, admin]) {
      expect(refusal(await api.delete(at('prod')))[1]).toBe('Protected');
      expect(refusal(await api.patch(at('prod'), { deletionPolicy: 'Destroy' }))[1]).toBe('Protected');
    }
    expect(refusal(await admin.patch('/classes/starter', { deletionPolicy: 'Destroy', confirmDestroy: 1 }))[1]).toBe(
      'Protected',
    );
    const toDestroy = '--type=merge -p {"spec":{"deletionPolicy":"Destroy"}}';
    for (const finalizers of [[OPERATOR_FINALIZER], null]) {
      await cluster.admin.patch(CONTROL_PLANES, { namespace: 'team', name: 'prod' }, { metadata: { finalizers } });
      for (const user of ['eddy', 'admin'])
        expect(await as(user, 'delete controlplane prod --wait=false')).toMatchObject(refusedAs('Protected'));
    }
    for (const line of [
      `patch controlplane prod ${toDestroy}`,
      `patch controlplaneclass starter ${toDestroy}`,
      'delete namespace team --wait=false',
    ])
      expect(await as('admin', line), line).toMatchObject(refusedAs('Protected'));

    expect((await admin.post('/tenants', { name: 'made' })).status).toBe(201);
    await made(admin, { name: 'vault' }, 'made');
    await admin.call('PUT', `${cp('made', 'vault')}/protection`);
    expect(await as('admin', 'delete namespace made --wait=false')).toMatchObject(refusedAs('Protected'));
    expect((await cluster.admin.get(NAMESPACES, { name: 'made' })).metadata.deletionTimestamp).toBeUndefined();
  });

  test('lifting it from an expired control plane gives a day, even beyond the maximum of its class', async () => {
    await admin.post('/classes', { name: 'brief', maxLifetime: HOUR });
    const annotations = { [EXPIRY_ANNOTATION]: PAST, [PROTECTED_ANNOTATION]: 'true' };
    const spec = { classRef: { name: 'brief' }, deletionPolicy: 'Destroy' };
    await apply('eddy', plane('by-page', annotations, spec));
    const { plan } = (await owner.delete(`${at('by-page')}/protection?dryRun=true`)).body;
    expect(plan).toMatchObject({
      effects: [
        { type: 'expires', fate: 'erased', names: ['team/by-page'], note: expect.stringContaining('one more day') },
      ],
      typeToConfirm: 'by-page',
    });
    expect([hoursLeft({ expiresAt: plan.effects[0].at }), (await detail('by-page')).protected]).toEqual([24, true]);
    const { body } = await owner.delete(`${at('by-page')}/protection?confirm=${plan.confirmation}`);
    expect([body.protected, hoursLeft(body)]).toEqual([false, 24]);

    await apply('eddy', plane('by-kubectl', annotations, spec));
    expect((await as('owner', `annotate controlplane by-kubectl ${PROTECTED_ANNOTATION}-`)).output).toContain(
      'deletes it in one day',
    );
    await expect.poll(async () => hoursLeft(await detail('by-kubectl'))).toBe(24);
    // The manifest still has the old date, and is applied again.
    await as('owner', `annotate controlplane by-kubectl --overwrite ${EXPIRY_ANNOTATION}=${PAST}`);
    await afterAnExpiry();
    await expect.poll(async () => hoursLeft(await detail('by-kubectl'))).toBe(24);
    expect(hoursLeft(await detail('by-page'))).toBe(24);
  });

  test('any other hold that outlasts the expiry ends with a day too, and one that ends before it does not', async () => {
    await as('eddy', 'label controlplane flux kustomize.toolkit.fluxcd.io/name-');
    await expect.poll(async () => hoursLeft(await detail('flux'))).toBe(24);

    const heldExpiry = async () =>
      (await cluster.admin.get(CONTROL_PLANES, { namespace: 'team', name: 'early' })).metadata.annotations[
        HELD_ANNOTATION
      ];
    await made(editor, { name: 'early', expiresIn: HOUR });
    await owner.call('PUT', `${at('early')}/protection`);
    await expect.poll(heldExpiry).toBeDefined();
    expect(hoursLeft((await owner.delete(`${at('early')}/protection`)).body)).toBe(1);
    await expect.poll(heldExpiry).toBeUndefined();
  });

  test('a blueprint can ask for it, and for a lifetime', async () => {
    const spec = { controlPlane: { lifetime: '3h' }, variants: [{ name: 'live', protected: true }] };
    expect((await editor.post('/namespaces/team/blueprints', { name: 'app', spec })).status).toBe(201);
    const row = await made(editor, { name: 'live', blueprint: { kind: 'Blueprint', name: 'app', variant: 'live' } });
    expect([row.protected, hoursLeft(row)]).toEqual([true, 3]);

    const crd = await cluster.admin.get(CRDS, { name: 'clusterblueprints.planedeck.dev' });
    delete crd.spec.versions[0].schema.openAPIV3Schema.properties.spec.properties.controlPlane.properties.lifetime;
    await cluster.admin.update(CRDS, crd);
    await expect
      .poll(
        async () => (await admin.post('/cluster-blueprints?dryRun=true', { name: 'app', spec })).body.error?.message,
      )
      .toContain('too old to hold spec.controlPlane.lifetime');
  });

  test('a class can forbid Destroy, which a tenant cannot get round by purging', async () => {
    await admin.post('/classes', { name: 'keeps', allowDestroy: false });
    expect(
      refusal(await editor.post(cp('team'), { name: 'kept', className: 'keeps', deletionPolicy: 'Destroy' }))[1],
    ).toBe('DestroyForbidden');
    const { clusterPath } = await made(editor, { name: 'kept', className: 'keeps' });
    expect(
      await as('eddy', 'patch controlplane kept --type=merge -p {"spec":{"deletionPolicy":"Destroy"}}'),
    ).toMatchObject(refusedAs('DestroyForbidden'));
    await editor.delete(at('kept'));
    await expect.poll(() => deleted(editor, 'kept')).toMatchObject([{ data: 'retained' }]);
    expect((await editor.post(`/retained-data/${clusterPath}/purge`)).body.error.message).toContain('forbids Destroy');
  });
});

describe('Recently deleted', () => {
  test('says who deleted what, and brings it back with its class, labels, blueprint and Registrations', async () => {
    const spec = {
      controlPlane: { className: 'starter', labels: { tier: 'web' }, registration: { services: ['Scheduler'] } },
    };
    await editor.post('/namespaces/team/blueprints', { name: 'web', spec });
    const before = await made(editor, {
      name: 'shop',
      labels: { own: 'label' },
      expiresIn: HOUR,
      blueprint: { kind: 'Blueprint', name: 'web' },
    });
    await editor.post(`${at('shop')}/registrations`, { name: 'extra', services: ['Controllers'] });
    await expect.poll(async () => (await editor.get(`${at('shop')}/registrations`)).body.items.length).toBe(2);
    await cluster.admin.patch(CONTROL_PLANES, before, { metadata: { finalizers: [OPERATOR_FINALIZER] } });
    expect(await as('eddy', 'delete controlplane shop --wait=false')).toMatchObject({ ok: true });
    await expect.poll(() => deleted(owner, 'shop')).toMatchObject([{ deletedBy: 'eddy', data: 'deleting' }]);
    await cluster.admin.patch(CONTROL_PLANES, before, { metadata: { finalizers: null } });
    for (const name of ['shop-services', 'extra'])
      await cluster.admin.delete(REGISTRATIONS, { namespace: 'team', name });
    await expect.poll(() => deleted(owner, 'shop')).toMatchObject([{ data: 'retained', denied: null }]);

    const [{ id }] = await deleted(owner, 'shop');
    const bringBack = (api, namespace = 'team') =>
      api.post(`/namespaces/${namespace}/deleted-control-planes/${id}/bring-back`);
    expect([
      await deleted(stranger, 'shop'),
      (await bringBack(stranger)).status,
      (await bringBack(stranger, 'other')).status,
    ]).toEqual([[], 403, 404]);
    const { body } = await bringBack(editor);
    expect(body).toMatchObject({
      clusterPath: before.clusterPath,
      className: 'starter',
      labels: before.labels,
      notes: ['Its earlier expiry no longer applies.'],
    });
    expect(body.expiresAt).toBeUndefined();
    expect((await editor.get(`${at('shop')}/blueprint`)).body.blueprint).toMatchObject({
      name: 'web',
      state: 'current',
    });
    await expect
      .poll(async () =>
        (await editor.get(`${at('shop')}/registrations`)).body.items.map(({ name, owned }) => [name, owned]),
      )
      .toEqual([
        ['extra', false],
        ['shop-services', true],
      ]);
    expect([(await deleted(owner, 'shop'))[0].data, (await bringBack(editor)).status]).toEqual(['reused', 409]);
  });

  test('what a GitOps tool pruned comes back without the marks that would have it pruned again', async () => {
    const tracking = { 'argocd.argoproj.io/tracking-id': 'apps:controlplane.kplane.dev/ControlPlane:team/pruned' };
    await apply('eddy', plane('pruned', { ...tracking, own: 'note' }, {}, { 'app.kubernetes.io/instance': 'apps' }));
    await cluster.admin.patch(
      CONTROL_PLANES,
      { namespace: 'team', name: 'pruned' },
      { metadata: { finalizers: [OPERATOR_FINALIZER] } },
    );
    await expect.poll(async () => (await detail('pruned')).holdsClaim).toBe(true);
    await as('eddy', 'delete controlplane pruned --wait=false');
    await cluster.admin.patch(
      CONTROL_PLANES,
      { namespace: 'team', name: 'pruned' },
      { metadata: { finalizers: null } },
    );
    await expect.poll(() => deleted(owner, 'pruned')).toMatchObject([{ data: 'retained' }]);
    const [{ id }] = await deleted(owner, 'pruned');
    const { body } = await editor.post(`/namespaces/team/deleted-control-planes/${id}/bring-back`);
    expect(body.notes).toEqual([expect.stringContaining('will not prune it again')]);
    const { labels = {}, annotations } = (await cluster.admin.get(CONTROL_PLANES, body)).metadata;
    expect([
      annotations.own,
      /argocd|app\.kubernetes\.io\/instance/.test(JSON.stringify([labels, annotations])),
    ]).toEqual(['note', false]);
  });

  test('a namespace that is made again inherits none of it', async () => {
    await made(stranger, { name: 'earlier' }, 'other');
    await stranger.delete(cp('other', 'earlier'));
    await expect.poll(() => deleted(stranger, 'earlier')).toHaveLength(1);
    await cluster.admin.delete(NAMESPACES, { name: 'other' });
    const going = await cluster.admin.get(NAMESPACES, { name: 'other' });
    await cluster.admin.request({
      method: 'PUT',
      path: '/api/v1/namespaces/other/finalize',
      body: { ...going, spec: {} },
    });
    await cluster.admin.create(NAMESPACES, { metadata: { name: 'other' } });
    await expect.poll(() => deleted(stranger, 'earlier')).toEqual([]);
    expect((await stranger.get(cp('other'))).status).toBe(200);
    expect(await deleted(admin, 'earlier')).toMatchObject([{ denied: expect.stringContaining('namespace is gone') }]);
  });
});

test("only an owner may shorten a protected control plane's life", async () => {
  await made(editor, { name: 'kept', expiresIn: HOUR });
  await owner.call('PUT', `${at('kept')}/protection`);
  expect((await editor.patch(at('kept'), { expiresIn: 60 })).body.error).toMatchObject({
    code: 'Protected',
    message: expect.stringContaining('only an owner may shorten its life'),
  });
  expect(hoursLeft((await editor.patch(at('kept'), { expiresIn: 2 * HOUR })).body)).toBe(2);
  expect(hoursLeft((await owner.patch(at('kept'), { expiresIn: HOUR })).body)).toBe(1);
});

test('a delete, an edit or a class that would now do more than its plan showed changes nothing', async () => {
  await admin.post('/classes', { name: 'turning' });
  await made(editor, { name: 'first', className: 'turning' });
  const shown = async (reply) => `?confirm=${(await reply).body.plan.confirmation}`;
  const toDestroy = { deletionPolicy: 'Destroy' };
  const ofDelete = await shown(editor.delete(`${at('first')}?dryRun=true`));
  const ofEdit = await shown(editor.patch(`${at('first')}?dryRun=true`, { expiresIn: HOUR }));
  const ofClass = await shown(admin.patch('/classes/turning?dryRun=true', toDestroy));

  await made(editor, { name: 'second', className: 'turning', expiresIn: HOUR });
  const { error } = (await admin.patch(`/classes/turning${ofClass}`, toDestroy)).body;
  expect([error.code, error.plan]).toMatchObject([
    'PlanChanged',
    {
      effects: [
        { type: 'erased', onDeletion: true, names: ['team/first', 'team/second'] },
        { type: 'expires', fate: 'erased', names: ['team/second'] },
      ],
      typeToConfirm: 'turning',
    },
  ]);
  expect((await detail('first')).deletionPolicy.policy).toBe('Retain');
  expect((await admin.patch(`/classes/turning?confirm=${error.plan.confirmation}`, toDestroy)).status).toBe(200);

  const grown = [409, 'PlanChanged', 'confirm'];
  expect(refusal(await editor.delete(at('first') + ofDelete))).toEqual(grown);
  expect(refusal(await editor.patch(at('first') + ofEdit, { expiresIn: HOUR }))).toEqual(grown);
  expect(await detail('first')).not.toHaveProperty('expiresAt');
});

test('a blueprint says when its class would refuse every create from it, and a class says so too', async () => {
  await admin.post('/classes', { name: 'hourly', maxLifetime: 2 * HOUR });
  const variants = [{ name: 'long', lifetime: '3h' }];
  const spec = { controlPlane: { className: 'hourly', lifetime: '2h' }, variants };
  const { choices } = (await editor.post('/namespaces/team/blueprints', { name: 'timed', spec })).body;
  expect(choices.map(({ problems }) => problems.map(({ code }) => code))).toEqual([[], ['LifetimeTooLong']]);
  const broken = async (maxLifetime) =>
    (await admin.patch('/classes/hourly?dryRun=true', { maxLifetime })).body.breaksBlueprints;
  expect([await broken(HOUR), await broken(9 * HOUR)]).toEqual([[{ namespace: 'team', name: 'timed' }], []]);
});

describe('a freeze', () => {
  test('holds kubectl, the namespace and an expiry, and survives Retain', async () => {
    const ref = { namespace: 'team', name: 'cold' };
    const finalizers = (list) => cluster.admin.patch(CONTROL_PLANES, ref, { metadata: { finalizers: list } });
    const { clusterPath } = await made(editor, { name: 'cold' });
    await finalizers([OPERATOR_FINALIZER]);
    expect((await admin.call('PUT', `${at('cold')}/freeze`, { reason: 'An audit' })).status).toBe(200);
    expect(await as('eddy', 'delete controlplane cold')).toEqual(refusedAs('Frozen'));
    expect(await as('admin', 'delete namespace team')).toEqual(refusedAs('Frozen'));
    await editor.patch(at('cold'), { expiresIn: 1 });
    await afterAnExpiry();
    expect((await detail('cold')).expiryHold).toContain('An audit');

    // Without the operator's finalizer, the webhook is not asked.
    await finalizers(null);
    await as('eddy', 'delete controlplane cold');
    await expect.poll(() => deleted(editor, 'cold')).toHaveLength(1);
    expect((await admin.post(`/retained-data/${clusterPath}/purge`)).body.error.code).toBe('Frozen');
    const [{ id }] = await deleted(editor, 'cold');
    expect((await editor.post(`/namespaces/team/deleted-control-planes/${id}/bring-back`)).body.frozen).toBe(true);
    expect((await admin.delete(`${at('cold')}/freeze`)).body.frozen).toBe(false);
  });

  test("leaves a day when it is lifted just before the expiry, even past the class's maximum", async () => {
    const metadata = { name: 'one-hour', annotations: { 'planedeck.dev/max-lifetime': '1h' } };
    await cluster.admin.create(CLASSES, { ...typeMeta(CLASSES), metadata, spec: {} });
    await expect
      .poll(async () => (await admin.get('/classes')).body.items.map(({ name }) => name))
      .toContain('one-hour');
    await made(editor, { name: 'thawing', className: 'one-hour', expiresIn: 120 });
    await admin.call('PUT', `${at('thawing')}/freeze`, { reason: 'An audit' });
    await expect
      .poll(
        async () =>
          (await cluster.admin.get(CONTROL_PLANES, { namespace: 'team', name: 'thawing' })).metadata.annotations[
            HELD_ANNOTATION
          ],
      )
      .toBeDefined();
    const { body } = await admin.delete(`${at('thawing')}/freeze`);
    expect([body.error, body.frozen, hoursLeft(body)]).toEqual([undefined, false, 24]);
  });
});

describe('idleness', () => {
  test('expires what is created under a limit, but not what is extended or comes under it later', async () => {
    const metadata = { name: 'idling', annotations: { 'planedeck.dev/max-idle': '3s' } };
    await cluster.admin.create(CLASSES, { ...typeMeta(CLASSES), metadata, spec: {} });
    await expect.poll(async () => (await admin.get('/classes')).body.items.map(({ name }) => name)).toContain('idling');
    await made(editor, { name: 'joining', className: 'starter' });
    const { plan } = (await editor.patch(at('joining'), { className: 'idling' })).body;
    expect(plan.effects).toMatchObject([{ type: 'expires', note: expect.stringContaining('if nobody uses it') }]);
    await made(editor, { name: 'extended', className: 'idling' });
    expect((await editor.patch(at('extended'), { keepFor: 31 * 24 * HOUR })).body.error.code).toBe('LifetimeTooLong');
    await editor.patch(at('extended'), { keepFor: 48 * HOUR });
    await expect.poll(async () => hoursLeft(await detail('extended'))).toBe(48);
    const shorter = ['extend', 'team/extended', '1h', '--server', app.url, '--token', cluster.tokens.eddy];
    expect((await runCli(shorter)).stderr).toContain('later than 1h from now');

    await made(editor, { name: 'iced', className: 'idling' });
    await admin.call('PUT', `${at('iced')}/freeze`, { reason: 'An audit' });
    await made(editor, { name: 'served', className: 'idling' });
    const spec = { controlPlaneRef: { name: 'served' }, services: ['Workloads'] };
    await cluster.admin.create(REGISTRATIONS, {
      ...typeMeta(REGISTRATIONS),
      metadata: { namespace: 'team', name: 'served' },
      spec,
    });

    await made(editor, { name: 'unused', className: 'idling' });
    await disappears(editor, 'team', 'unused');
    await expect.poll(() => deleted(editor, 'unused')).toMatchObject([{ expired: true }]);
    expect((await detail('served')).idleLimit.uncounted).toContain('Registration');
    expect((await admin.delete(`${at('iced')}/freeze`)).body.frozen).toBe(false);
    await expect.poll(async () => hoursLeft(await detail('iced'))).toBe(24);
    const [joining, extended] = [await detail('joining'), await detail('extended')];
    expect([hoursLeft(joining), hoursLeft(extended), joining.expiresIfIdleFor]).toEqual([24, 48, 3]);
    const { items } = (await editor.get('/findings?code=ExpiresSoon')).body;
    expect(items.map(({ name }) => name).filter((name) => ['joining', 'extended'].includes(name))).toEqual(['joining']);
  });
});
