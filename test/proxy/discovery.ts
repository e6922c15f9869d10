import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { parse } from 'yaml';
import { readKubeconfig } from '@/lib/control-planes/kubeconfig';
import { CRDS, resource } from '@/lib/kube/resources';
import { waitUntil } from '@/server/process/timing';
import { findHelm, helm } from '../support/chart';
import { removeDirectory, scratchDirectory } from '../support/cli';
import { crdVersions } from '../support/inside';
import { kubectl } from '../support/kube';
import { access, ask, begin, editor, front, one, own, reader, replica, startReplica, two, via } from './world';

const API_SERVICES = resource('apiregistration.k8s.io/v1', 'APIService', 'apiservices');
const AGGREGATED = ';g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList';
const PROTOBUF = 'application/vnd.kubernetes.protobuf';
const V2_PROTOBUF = 'application/com.github.proto-openapi.spec.v2@v1.0+protobuf';
/** For a comparison that an earlier test's CRDs can upset while they go. */
const eventually = (check: () => Promise<void>) => vi.waitFor(check, { timeout: 60_000, interval: 200 });
const accepting = (accept: string) => ({ headers: { accept } });

function crdOf(kind: string, group: string, versions: object[] = crdVersions(['v1']), names = {}) {
  const plural = `${kind.toLowerCase()}s`;
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: CRDS.kind,
    metadata: { name: `${plural}.${group}`, annotations: { 'api-approved.kubernetes.io': 'unapproved' } },
    spec: { group, scope: 'Namespaced', names: { kind, plural, ...names }, versions },
  };
}

const withSpec = (name: string, properties: object, more = {}) => ({
  ...crdVersions([name])[0],
  schema: { openAPIV3Schema: { type: 'object', properties: { spec: { type: 'object', properties, ...more } } } },
});

const PEAR_SPEC = {
  ripeness: { type: 'integer', description: 'Days since picking.', minimum: 0, maximum: 30.5, default: 1 },
  colour: { type: 'string', enum: ['green', 'no'], maxLength: 300, example: 'green' },
  note: { type: 'object', nullable: true, properties: { text: { type: 'string' } } },
  port: { 'x-kubernetes-int-or-string': true },
  extra: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true, properties: { a: { type: 'string' } } },
  tags: { type: 'array', items: { type: 'object', additionalProperties: { type: 'boolean' } } },
};
const subresources = { status: {}, scale: { specReplicasPath: '.spec.ripeness', statusReplicasPath: '.status.n' } };
const OURS = [
  crdOf(
    'Pear',
    'fruit.example',
    [
      { ...withSpec('v1beta1', {}), storage: false },
      { ...withSpec('v1', PEAR_SPEC, { required: ['colour', 'note'] }), subresources },
      { ...withSpec('v2', {}), served: false, storage: false },
    ],
    { shortNames: ['on'], categories: ['orchard'] },
  ),
  crdOf('Crate', 'storage.k8s.io', crdVersions(['v7'])),
];
/** Each holds the word that must never show: in its own group, in ours, in Kubernetes', and in a type of our name. */
const THEIRS = [
  crdOf('Plan', 'hush.example'),
  crdOf('Hush', 'fruit.example', crdVersions(['v1', 'v3'])),
  crdOf('Pear', 'fruit.example', [withSpec('v1', { hush: { type: 'string' } })]),
  crdOf('Hush', 'storagemigration.k8s.io', crdVersions(['v8'])),
  crdOf('Hush', 'storage.k8s.io', crdVersions(['v1', 'v7', 'v8'])),
];

describe("a control plane's own discovery", () => {
  let granted, viewing, direct, shared;
  const run = (line: string, input = undefined, as = granted) =>
    kubectl(as.kubeconfig, line.split(' '), input && JSON.stringify(input));
  const groups = async (as = granted) => (await ask(as, '/apis')).body.groups.map(({ name }) => name);
  const remove = (plane, crd) => plane.client.delete(CRDS, { name: crd.metadata.name });
  async function addForTest(crd) {
    onTestFinished(() => remove(one, crd));
    await one.client.create(CRDS, crd);
  }

  beforeAll(async () => {
    [granted, viewing] = [via(replica, await access(editor, 'admin')), via(replica, await access(reader, 'view'))];
    const at = ({ kubeconfig, clusterPath }, url = undefined) => {
      const { cluster, user } = readKubeconfig(kubeconfig);
      return {
        ...user,
        cluster: url ? { ...cluster, server: `${url}/clusters/${clusterPath}/control-plane` } : cluster,
      };
    };
    [direct, shared] = [at(one), at(one, front.serviceUrl)];
    for (const crd of OURS) await one.client.create(CRDS, crd);
    for (const crd of THEIRS) await two.client.create(CRDS, crd);
    await ask(at(two, front.serviceUrl), '/api');
    for (const [plane, last] of [
      [one, 'v7'],
      [two, 'v8'],
    ])
      await waitUntil('the schemas', async () => (await ask(at(plane), '/openapi/v3')).text.includes(`k8s.io/${last}`));
  });
  afterAll(async () => {
    front.habits.discovery = 'built-in';
    await Promise.all([...OURS.map((crd) => remove(one, crd)), ...THEIRS.map((crd) => remove(two, crd))]);
  });

  test('the front shows a neighbour to whoever asks it directly, or hides what is ours', async () => {
    const paths = ['/', '/apis', '/apis/storagemigration.k8s.io/v8', '/openapi/v3/apis/fruit.example/v1'];
    front.habits.discovery = 'everybody';
    for (const path of paths) await expect.poll(async () => (await ask(shared, path)).text).toMatch(/hush/);
    await expect
      .poll(async () => /hush/.test((await ask(shared, '/openapi/v2', accepting(V2_PROTOBUF))).text))
      .toBe(true);
    front.habits.discovery = 'built-in';
    for (const path of paths) expect((await ask(shared, path)).text).not.toMatch(/fruit|hush/);
  });

  describe.each(['built-in', 'everybody'])('when the shared handlers list %s', (habit) => {
    let fresh;
    // A replica keeps Kubernetes' own types for a while, so each habit meets one that has read nothing.
    beforeAll(async () => {
      front.habits.discovery = habit;
      fresh = await startReplica();
      [granted, viewing] = [via(fresh, granted), via(fresh, viewing)];
    });
    afterAll(async () => {
      [granted, viewing] = [via(replica, granted), via(replica, viewing)];
      await fresh?.stop();
    });

    test('discovery is that of an API server of its own, at both levels', async () => {
      const comparable = async (as, path, accept = 'application/json') => {
        const { status, headers, text } = await ask(as, path, accepting(accept));
        const document = JSON.parse(text, (key, value) => {
          if (key === 'creationTimestamp') return undefined;
          const nameOf = (each) => each.name ?? each.resource ?? each.subresource;
          return /resources$/.test(key) ? value.sort((a, b) => (nameOf(a) < nameOf(b) ? -1 : 1)) : value;
        });
        // The lists of built-in types have no apiVersion.
        return { status, type: headers['content-type'], document: { ...document, apiVersion: undefined } };
      };
      for (const [path, accept] of [
        ['/apis'],
        ['/apis', `application/json${AGGREGATED}`],
        ['/apis/fruit.example'],
        ['/apis/fruit.example/v1'],
        ['/apis/storage.k8s.io'],
        ['/apis/storage.k8s.io/v1'],
      ])
        for (const as of [granted, viewing])
          await eventually(async () =>
            expect(await comparable(as, path, accept), path).toEqual(await comparable(direct, path, accept)),
          );
    });

    test('no spelling, format or method shows a neighbour', async () => {
      const listing = ['', '/', '/?a=b', '/apis', '/apis/', '/%61pis?timeout=32s', '/apis/fruit%2Eexample/'];
      const formats = ['*/*', 'application/yaml', PROTOBUF, `${PROTOBUF}${AGGREGATED},application/*;q=0.5`];
      for (const [path, accept] of [
        ...listing.flatMap((path) => formats.map((accept) => [path, accept])),
        ...['/openapi/v2', '/openapi/v%33/', '/openapi/v3/apis/fruit.example/v1?hash=0'].map((path) => [path, '*/*']),
        ['/openapi/v2', V2_PROTOBUF],
      ]) {
        const { status, text } = await ask(viewing, path, accepting(accept));
        expect([status, text.includes('fruit.example'), /hush|kplane\.dev|v8\b/i.exec(text)?.[0]], path).toEqual([
          200,
          true,
          undefined,
        ]);
      }
      expect((await run('get clusterrole planedeck:view -o json')).output).toMatch(/^(?![^]*hush)[^]*pears/);
      for (const version of ['v1', 'v7']) {
        const { status, text } = await ask(granted, `/openapi/v3/apis/storage.k8s.io/${version}`);
        expect([status, /StorageClass|Crate/.test(text), /hush/i.test(text)]).toEqual([200, true, false]);
      }
      for (const path of [
        ...[
          '/apis/hush.example',
          '/apis/hush.example/v1',
          '/apis/fruit.example/v3',
          '/apis/storagemigration.k8s.io/v8',
        ],
        ...['/openapi/v3/apis/hush.example/v1', '/openapi/v3/apis/hush.example', '/openapi/v3/apis', '/openapi'],
        ...['/metrics', '/debug/pprof', '/logs/', '/snapshot', '/statusz', '/flagz', '/index.html'],
      ])
        expect((await ask(granted, path)).status, path).toBe(404);
      expect((await ask(granted, '/apis', { method: 'POST' })).status).toBe(405);
      expect((await ask(granted, '/apis', accepting('text/html'))).status).toBe(406);
    });

    test('kubectl validates, applies and explains', async () => {
      const pear = (spec) => ({ apiVersion: 'fruit.example/v1', kind: 'Pear', metadata: { name: habit }, spec });
      const good = { colour: 'green', note: {} };
      expect(await run('apply -f -', pear(good))).toEqual({
        ok: true,
        output: `pear.fruit.example/${habit} created\n`,
      });
      expect(await run('apply -f -', pear({ ...good, ripeness: 3 }))).toEqual({
        ok: true,
        output: `pear.fruit.example/${habit} configured\n`,
      });
      expect(await run('apply -f -', pear({ ...good, color: 'red' }))).toEqual({
        ok: false,
        output: expect.stringContaining('unknown field "spec.color"'),
      });
      expect((await run('get orchard -o name', undefined, viewing)).output).toContain(`pear.fruit.example/${habit}`);
      // The second reads OpenAPI v2 as protobuf.
      for (const output of ['plaintext', 'plaintext-openapiv2'])
        expect(await run(`explain on.spec.ripeness --output=${output}`, undefined, viewing)).toEqual({
          ok: true,
          output: expect.stringContaining('Days since picking.'),
        });
      expect((await run('explain ingress.spec.rules')).output).toContain('host rules');
    });

    test('Helm installs a chart with a CRD and its object, and refuses a misspelt field', async ({ skip }) => {
      if (!(await findHelm())) skip();
      const [chart, crd] = [scratchDirectory(), crdOf('Basket', `${habit}.example`)];
      onTestFinished(() => (removeDirectory(chart), remove(one, crd)));
      for (const folder of ['crds', 'templates']) mkdirSync(join(chart, folder));
      const basket = `apiVersion: ${habit}.example/v1\nkind: Basket\nmetadata: {name: a}\n{{ .Values.field }}: large\n`;
      for (const [name, text] of Object.entries({
        'Chart.yaml': 'apiVersion: v2\nname: baskets\nversion: 1.0.0\n',
        'crds/basket.yaml': JSON.stringify(crd),
        'templates/basket.yaml': basket,
        kubeconfig: granted.kubeconfig,
      }))
        writeFileSync(join(chart, name), text, { mode: 0o600 });
      const install = (field) => helm(['upgrade', '--install', habit, chart], { field }, join(chart, 'kubeconfig'));
      expect(await install('size')).toMatchObject({ ok: true });
      expect(await run('get basket a -o jsonpath={.size}')).toEqual({ ok: true, output: 'large' });
      expect(await install('syze')).toMatchObject({ ok: false, stderr: expect.stringContaining('syze') });
    });
  });

  test('the schemas are those that an API server publishes, and so are the paths', async () => {
    const NAME = 'example.fruit.v1.Pear';
    for (const path of ['/openapi/v2', '/openapi/v3/apis/fruit.example/v1']) {
      const partsOf = async (as) => {
        const { definitions, components, paths } = (await ask(as, path)).body;
        const schemas = definitions ?? components.schemas;
        const { properties, ...rest } = schemas[NAME] ?? {};
        const methods = Object.entries(paths)
          .filter(([name]) => /\/pears|\/deployments|\/v1\/storageclasses/.test(name))
          .map(([name, item]) => `${name} ${Object.keys(item).sort()}`);
        return { ...rest, spec: properties?.spec, methods: methods.sort(), pod: schemas['io.k8s.api.core.v1.Pod'] };
      };
      const ours = await partsOf(granted);
      await expect.poll(() => partsOf(direct)).toEqual(ours);
    }
  });

  test("YAML says what JSON says, and protobuf has an API server's own bytes", async () => {
    const yaml = await ask(granted, '/apis/fruit.example/v1', accepting('application/yaml'));
    expect(parse(yaml.text, { version: '1.1' })).toEqual((await ask(granted, '/apis/fruit.example/v1')).body);
    const bytes = async (as, path, form) =>
      buffer((await once(begin(as, path, accepting(PROTOBUF + form)).end(), 'response'))[0]);
    // An API server ends its envelope with two empty fields.
    for (const path of ['/apis', '/apis/fruit.example'])
      await eventually(async () =>
        expect(await bytes(granted, path, '')).toEqual((await bytes(direct, path, '')).subarray(0, -4)),
      );
    const all = await bytes(granted, '/apis', AGGREGATED);
    const start = all.indexOf('\n\x05pears');
    const ours = all.subarray(start, all.indexOf('Current', start));
    expect([ours.length > 100, (await bytes(direct, '/apis', AGGREGATED)).includes(ours)]).toEqual([true, true]);
  });

  test('a CRD that is made, changed or deleted shows at once, and can-i knows it', async () => {
    const plum = crdOf('Plum', 'stone.example');
    expect(await run('auth can-i list pods', undefined, viewing)).toEqual({ ok: true, output: 'yes\n' });
    await addForTest(plum);
    expect(await groups(viewing)).toContain('stone.example');
    expect(await run('auth can-i list plums', undefined, viewing)).toEqual({ ok: true, output: 'yes\n' });
    expect(await run('auth can-i delete plums', undefined, viewing)).toEqual({ ok: false, output: 'no\n' });
    expect(await run('auth can-i delete plums')).toEqual({ ok: true, output: 'yes\n' });

    await ask(granted, '/openapi/v3/apis/stone.example/v1');
    const versions = [withSpec('v1', { stone: { type: 'string', description: 'Just added.' } })];
    await one.client.patch(CRDS, plum.metadata, { spec: { names: { shortNames: ['pl'] }, versions } });
    expect((await ask(granted, '/apis/stone.example/v1')).body.resources[0].shortNames).toEqual(['pl']);
    expect((await ask(granted, '/openapi/v3/apis/stone.example/v1')).text).toContain('Just added.');

    await remove(one, plum);
    await expect.poll(() => one.client.get(CRDS, plum.metadata)).toBeUndefined();
    expect(await groups()).not.toContain('stone.example');
  });

  test('a group that cannot be read does not vanish', async () => {
    const spec = { group: 'down.example', version: 'v1', groupPriorityMinimum: 100, versionPriority: 1 };
    const service = { namespace: 'default', name: 'absent' };
    const metadata = { name: 'v1.down.example' };
    await one.client.create(API_SERVICES, { metadata, spec: { ...spec, service, insecureSkipTLSVerify: true } });
    onTestFinished(() => one.client.delete(API_SERVICES, metadata));
    await expect.poll(async () => (await ask(direct, '/apis/down.example/v1')).status).toBe(503);
    expect(await groups()).toContain('down.example');
    expect((await ask(granted, '/apis', accepting(`application/json${AGGREGATED}`))).body.items.at(-1)).toEqual({
      metadata: { name: 'down.example' },
      versions: [{ version: 'v1', freshness: 'Stale' }],
    });

    expect((await ask(granted, '/apis/down.example/v1')).status).toBe(503);

    await addForTest(crdOf('Fig', 'dry.example'));
    own.failing.add('/customresourcedefinitions/figs.dry.example');
    onTestFinished(() => own.failing.clear());
    expect(await ask(granted, '/apis')).toMatchObject({ status: 503, text: expect.stringContaining('cannot be read') });
    own.failing.clear();
    expect(await groups()).toContain('dry.example');
  });

  // Kubernetes' own types are read again now and then, and Planedeck's checks take the same way in.
  test('asking again costs two lists, and sends nothing that the client has', () =>
    eventually(async () => {
      const accept = `application/json${AGGREGATED}`;
      const { etag } = (await ask(granted, '/apis', accepting(accept))).headers;
      const before = own.requests.length;
      expect((await ask(granted, '/apis', { headers: { accept, 'if-none-match': etag } })).status).toBe(304);
      const asked = own.requests.slice(before).map(({ url }) => url.replace(/^.*control-plane|\?.*/g, ''));
      expect(asked.filter((path) => path.startsWith('/apis')).sort()).toEqual([
        '/apis/apiextensions.k8s.io/v1/customresourcedefinitions',
        '/apis/apiregistration.k8s.io/v1/apiservices',
      ]);
    }));
});
