import { X509Certificate } from 'node:crypto';
import { once } from 'node:events';
import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { connect } from 'node:tls';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { parse, stringify } from 'yaml';
import { MUTATING_WEBHOOKS, secretOf, VALIDATING_WEBHOOKS } from '@/lib/admission/configuration';
import { GATEWAY_CLASSES, GATEWAYS } from '@/lib/gateway/kinds';
import * as kinds from '@/lib/kube/resources';
import { COLOURS } from '@/lib/links/link';
import { CORE_SERVICES } from '@/lib/routing/kinds';
import { kplaneCrds, REVISION_ANNOTATION } from '@/lib/schemas/crd';
import { controllersPolicy, isPipelinesNamespace, NETWORK_POLICIES } from '@/lib/install/confinement';
import { ownCrds } from '@/lib/install/crds';
import { BLUEPRINTS, ENDPOINTS } from '@/lib/schemas/kinds';
import { CONTROLLERS_NAMESPACE as CONTROLLERS, PIPELINES_NAMESPACE, STATE_NAMESPACE } from '@/lib/state';
import { MAX_LINKS } from '@/server/cli/link-flags';
import { applyConfinement, createCrds, readOwnCrds } from '@/server/installation/install';
import { SANDBOX_GATEWAY_CRDS } from '@/server/sandbox/scenarios/gateway';
import { apiAs, cp } from './support/api';
import { CHART, findHelm, helm, podSettings, render } from './support/chart';
import { runCli, startDashboard } from './support/cli';
import { startCluster } from './support/cluster';
import { addTenant, kubectl, REFERENCE, referenceCrds } from './support/kube';

const NAMESPACE = 'dashboards';
const at = (name) => ({ namespace: NAMESPACE, name });
const scratchAt = (mountPath) => ({
  extraVolumes: [{ name: 'scratch', emptyDir: {} }],
  extraVolumeMounts: [{ name: 'scratch', mountPath }],
});

const linking = (links, name = 'dev') => ({ hostname: 'dev.test', cluster: { name, links } });

const ZONE = 'topology.kubernetes.io/zone';
const PLATFORM = {
  image: { digest: `sha256:${'0'.repeat(64)}` },
  commonLabels: { team: 'platform', 'app.kubernetes.io/part-of': 'kplane' },
  podLabels: { 'azure.workload.identity/use': 'true', team: 'dashboards' },
  deploymentAnnotations: { 'reloader.stakater.com/auto': 'true' },
  service: { annotations: { 'example.com/owner': 'platform' } },
  podSecurityContext: { runAsUser: 1000680000, fsGroup: 2000 },
  priorityClassName: 'important',
  affinity: {
    nodeAffinity: {
      requiredDuringSchedulingIgnoredDuringExecution: {
        nodeSelectorTerms: [{ matchExpressions: [{ key: ZONE, operator: 'Exists' }] }],
      },
    },
  },
  topologySpreadConstraints: [{ maxSkew: 1, topologyKey: ZONE, whenUnsatisfiable: 'DoNotSchedule' }],
  ...scratchAt('/etc/planedeck/extra'),
};

/** Only those of today's defaults that a release's schema has, which is what --reuse-values carries over from it. */
function knownTo({ properties }, defaults) {
  if (!properties) return defaults;
  const known = Object.keys(defaults).filter((key) => key in properties);
  return Object.fromEntries(known.map((key) => [key, knownTo(properties[key], defaults[key])]));
}

describe.skipIf(!(await findHelm()))('the Helm chart (needs helm, micromamba, mamba or conda)', () => {
  let cluster, values, dashboard, mounts;
  const release = (...args) => helm([...args, '-n', NAMESPACE], undefined, cluster.kubeconfigs.admin);
  const deploy = (verb, chart = CHART) =>
    helm([verb, 'deck', chart, '-n', NAMESPACE], values, cluster.kubeconfigs.admin);
  const certificate = async () => (await cluster.admin.get(kinds.SECRETS, at('planedeck-webhook'))).data;

  beforeAll(async () => {
    cluster = await startCluster({ values: null });
    const gatewayCrds = REFERENCE ? referenceCrds('gateway-crds') : SANDBOX_GATEWAY_CRDS;
    await createCrds(cluster.admin, [...kplaneCrds('Namespaced'), ...gatewayCrds]);
    const labels = { 'pod-security.kubernetes.io/warn': 'restricted' };
    await cluster.admin.create(kinds.NAMESPACES, { metadata: { name: NAMESPACE, labels } });
    const ca = readFileSync(cluster.kubernetes.pki.caFile, 'utf8');
    values = {
      hostname: 'deck.example.com',
      ingress: { enabled: true, className: 'edge', tlsSecretName: 'deck-tls' },
      httpRoute: { enabled: true, parentRefs: [{ namespace: 'edge', name: 'gw' }] },
      kplane: { naming: 'qualified', allowOrigins: ['https://*.a.test', 'https://b.test'], tenantCa: ca },
      // It is asked nothing until someone signs in with it.
      oidc: {
        issuer: 'https://issuer.invalid',
        clientId: 'deck',
        secretName: 'sso',
        authParams: { access_type: 'offline', prompt: 'consent' },
        ca,
        impersonate: { enabled: true },
      },
      tenants: { inheritRbac: true, managedBy: ['Kyverno=label:a.test/b'] },
      webhook: { port: 10250, allowedCidrs: ['192.0.2.0/24'] },
      rbac: { platformAdmins: [{ kind: 'Group', name: 'platform' }] },
      metrics: { dashboard: { enabled: true } },
      ...PLATFORM,
    };
  });
  afterAll(async () => {
    await dashboard?.stop();
    await cluster?.stop();
  });

  test('passes lint', async () => {
    expect(await helm(['lint', '--strict', '--kube-version=1.29.0', CHART])).toMatchObject({ ok: true });
  });

  test.each([
    [{ replica: 3 }, 'replica'],
    [{ oidc: { issuer: 'http://id.test', clientId: 'x' } }, 'issuer'],
    [{ oidc: { issuer: 'https://id.test' } }, 'needs oidc.clientId'],
    [{ oidc: { impersonate: { enabled: true } } }, 'needs oidc.issuer'],
    [{ cluster: { colour: 'red' } }, 'cluster.colour needs cluster.name'],
    [linking({ prod: 'https://prod.test' }, ''), 'cluster.links needs cluster.name'],
    [{ ...linking({ prod: 'https://prod.test' }), hostname: '' }, 'cluster.links needs hostname'],
    [linking({ dev: 'https://prod.test' }), 'own name or hostname'],
    [linking({ prod: 'https://dev.test:8443' }), 'own name or hostname'],
    [linking({ eu: 'https://prod.test', us: 'https://prod.test' }), 'the same URL twice'],
    [linking({ prod: 'http://prod.test' }), /links.prod/],
    [{ oidc: { impersonate: { prefix: 'system:' } } }, 'prefix'],
    [{ ingress: { enabled: true } }, 'needs hostname'],
    [{ webhook: { port: 443 } }, 'port'],
    [{ webhook: { pathSecret: 'guessable' } }, 'pathSecret'],
    [{ webhook: { port: 9090 } }, 'webhook.port must differ'],
    [{ httpRoute: { requestTimeout: '15' } }, 'requestTimeout'],
    [{ controllers: { schedulerImage: 'example.com/kube-scheduler:v1.34.0' } }, 'schedulerImage'],
    [{ controllers: { dnsPeers: [{}] } }, 'dnsPeers'],
    [{ image: { digest: 'latest' } }, 'digest'],
    [{ podLabels: { 'app.kubernetes.io/name': 'other' } }, 'podLabels may not set app.kubernetes.io/name'],
    [{ commonLabels: { 'rbac.authorization.k8s.io/aggregate-to-view': 'true' } }, 'commonLabels may not set'],
    [{ podSecurityContext: { runAsUser: 0 } }, 'runAsUser'],
    [{ podSecurityContext: { seccompProfile: { type: 'Unconfined' } } }, 'seccompProfile'],
    [{ extraVolumes: [{ name: 'certs', hostPath: { path: '/etc/ssl' } }] }, 'certs is a hostPath'],
    [{ extraVolumes: [{ name: 'webhook', emptyDir: {} }] }, "one of the chart's own volumes"],
    [{ extraVolumeMounts: [{ name: 'absent', mountPath: '/data' }] }, 'no volume named absent'],
    [scratchAt('/etc/planedeck/ca/'), "would cover the chart's own"],
  ])('refuses %j', async (given, reason) => {
    await expect(render(given)).rejects.toThrow(reason);
  });

  test.each([
    [{}, []],
    [
      { clientAuth: 'post', scopes: ['email', 'groups'], authParams: { access_type: 'offline', max_age: '60' } },
      ['auth-param=access_type=offline', 'auth-param=max_age=60', 'client-auth=post', 'scopes=email groups'],
    ],
  ])('turns the sign-in values %j into flags', async (given, flags) => {
    const oidc = { issuer: 'https://id.test', clientId: 'deck', ...given };
    const { spec } = (await render({ oidc, webhook: { enabled: false } })).find(({ kind }) => kind === 'Deployment');
    const args = spec.template.spec.containers[0].args.filter((arg) => /^--oidc-(?!issuer|client-id)/.test(arg));
    expect(args).toEqual(flags.map((flag) => `--oidc-${flag}`));
  });

  test.each([
    [{}, []],
    [{ access: { sharedKubeconfig: true } }, ['--shared-kubeconfig=on']],
    [{ tenants: { withoutWebhook: true } }, ['PLANEDECK_WITHOUT_WEBHOOK=true']],
  ])('with %j accepts the risks %j', async (given, accepted) => {
    const objects = await render({ ...given, webhook: { enabled: false } });
    const [{ args, env }] = objects.find(({ kind }) => kind === 'Deployment').spec.template.spec.containers;
    const settings = [...args, ...env.map(({ name, value }) => `${name}=${value}`)];
    expect(settings.filter((each) => /shared-kubeconfig|without.webhook/i.test(each))).toEqual(accepted);
  });

  test('takes a bucket and a key for snapshots', async () => {
    const snapshots = {
      bucket: 'decks',
      prefix: 'prod',
      endpoint: 'https://s3.test',
      credentialsSecretName: 's3',
      keySecretName: 'age',
    };
    const { spec } = (await render({ snapshots, webhook: { enabled: false } })).find(
      ({ kind }) => kind === 'Deployment',
    );
    const {
      containers: [{ args, env, volumeMounts }],
      volumes,
    } = spec.template.spec;
    expect(args.filter((arg) => arg.startsWith('--snapshot'))).toEqual([
      `--snapshot-key=${volumeMounts[0].mountPath}/key`,
      '--snapshot-store=s3://decks/prod',
    ]);
    expect(volumes).toEqual([{ name: volumeMounts[0].name, secret: { secretName: 'age' } }]);
    expect(env.filter(({ name }) => name.startsWith('AWS_'))).toEqual([
      { name: 'AWS_ENDPOINT_URL_S3', value: 'https://s3.test' },
      ...['AWS_ACCESS_KEY_ID', 'AWS_SECRET_ACCESS_KEY'].map((key) => ({
        name: key,
        valueFrom: { secretKeyRef: { name: 's3', key } },
      })),
    ]);
  });

  test("annotates its service account, for the pod's own identity", async () => {
    const annotations = { 'eks.amazonaws.com/role-arn': 'arn:aws:iam::111122223333:role/planedeck' };
    const objects = await render({ serviceAccount: { annotations }, webhook: { enabled: false } });
    const account = objects.find(({ kind, metadata }) => kind === 'ServiceAccount' && metadata.name === 'planedeck');
    expect(account.metadata.annotations).toEqual(annotations);
  });

  test('by default grants nothing that amounts to cluster admin', async () => {
    const objects = await render({ webhook: { certificate: 'cert-manager' }, metrics: { serviceMonitor: true } });
    const bound = objects.filter(({ roleRef }) => roleRef).map(({ roleRef }) => roleRef.name);
    expect(bound.sort()).toEqual(['planedeck-controllers', 'planedeck-service', 'planedeck-state']);
    const roles = objects.filter(({ kind, metadata }) => kind === 'ClusterRole' && bound.includes(metadata.name));
    expect(roles).toHaveLength(3);
    const rules = roles.flatMap((role) => role.rules);
    expect(rules.filter((rule) => /"(\*|escalate|impersonate)"/.test(JSON.stringify(rule)))).toEqual([]);
    expect(rules.filter(({ verbs, resourceNames }) => verbs.includes('bind') && !resourceNames)).toEqual([]);
  });

  test('runs controllers with the given images, resources and DNS, or with none of that when they are off', async () => {
    const resources = { limits: { memory: '1Gi' } };
    const dnsPeers = [{ ipBlock: { cidr: '192.0.2.53/32' } }];
    async function rendered(controllers) {
      const objects = await render({ controllers, webhook: { enabled: false } });
      const [{ args }] = objects.find(({ kind }) => kind === 'Deployment').spec.template.spec.containers;
      const there = objects.filter(({ kind, metadata }) => kind === 'Namespace' || metadata.namespace === CONTROLLERS);
      return { flags: args.filter((arg) => /controller|scheduler/.test(arg)), there };
    }
    const on = await rendered({ schedulerImage: 'mirror.test:5000/scheduler', resources, dnsPeers });
    expect(on.flags).toEqual([
      '--controller-manager-image=registry.k8s.io/kube-controller-manager',
      `--controllers-resources=${JSON.stringify(resources)}`,
      '--controllers-url=https://planedeck.planedeck-system.svc:6443',
      '--scheduler-image=mirror.test:5000/scheduler',
    ]);
    expect(on.there.find(({ kind }) => kind === 'NetworkPolicy').spec.egress[1].to).toEqual(dnsPeers);
    expect(await rendered({ enabled: false })).toEqual({ flags: [], there: [] });
  });

  test('names the cluster and its links, and allows the colours and the number that the flags do', async () => {
    const cluster = { name: 'dev', colour: 'teal', links: { us: 'https://us.test', eu: 'https://eu.test:8443' } };
    const objects = await render({ hostname: 'dev.test', cluster, webhook: { enabled: false } });
    const [{ args }] = objects.find(({ kind }) => kind === 'Deployment').spec.template.spec.containers;
    expect(args.filter((each) => /^--(name|colour|link)=/.test(each))).toEqual([
      '--colour=teal',
      '--link=eu=https://eu.test:8443,us=https://us.test',
      '--name=dev',
    ]);
    const { colour, links } = JSON.parse(readFileSync(join(CHART, 'values.schema.json'), 'utf8')).properties.cluster
      .properties;
    expect([colour.enum, links.maxProperties]).toEqual([['', ...COLOURS], MAX_LINKS]);
  });

  test("lets Planedeck make tokens only in the pipelines' namespace, and only with an issuer", async () => {
    const values = { pipelines: { issuers: ['https://one.test', 'https://two.test/'] }, webhook: { enabled: false } };
    await expect(render(values)).rejects.toThrow('pipelines.issuers needs hostname');
    const objects = await render({ ...values, hostname: 'deck.test' });
    const [{ args }] = objects.find(({ kind }) => kind === 'Deployment').spec.template.spec.containers;
    expect(args).toContain('--pipeline-issuer=https://one.test,https://two.test/');
    expect(objects.filter(isPipelinesNamespace)).toMatchObject([
      { kind: 'Namespace', metadata: { name: PIPELINES_NAMESPACE } },
    ]);
    const making = objects.filter(({ rules }) => JSON.stringify(rules ?? []).includes('serviceaccounts'));
    const bound = objects.filter(({ roleRef }) => making.some(({ metadata }) => metadata.name === roleRef?.name));
    expect(bound).toMatchObject([{ kind: 'RoleBinding', metadata: { namespace: PIPELINES_NAMESPACE } }]);
  });

  test("neither the chart nor install takes a namespace of the controllers' name that someone else made", async () => {
    const { admin, kubeconfigs } = cluster;
    const made = await admin.create(kinds.NAMESPACES, { metadata: { name: CONTROLLERS } });
    const dryRun = () =>
      helm(
        ['template', 'deck', CHART, '-n', NAMESPACE, '--dry-run=server'],
        { webhook: { enabled: false } },
        kubeconfigs.admin,
      );
    expect(await dryRun()).toMatchObject({ ok: false, stderr: expect.stringContaining('Planedeck did not make it') });
    const said = [];
    await applyConfinement(admin, (line) => said.push(line));
    expect(said).toEqual([
      expect.stringContaining('Planedeck did not make it'),
      `namespace/${PIPELINES_NAMESPACE} applied`,
    ]);
    expect(await admin.get(kinds.NAMESPACES, made.metadata)).toEqual(made);

    // This cluster has no namespace controller.
    async function remove() {
      await admin.delete(kinds.NAMESPACES, { name: CONTROLLERS });
      const body = { ...(await admin.get(kinds.NAMESPACES, { name: CONTROLLERS })), spec: { finalizers: [] } };
      await admin.request({
        method: 'PUT',
        path: kinds.resourcePath(kinds.NAMESPACES, made.metadata, 'finalize'),
        body,
      });
    }
    await remove();
    await applyConfinement(admin, () => undefined);
    expect(await admin.get(NETWORK_POLICIES, controllersPolicy.metadata)).toMatchObject(controllersPolicy);
    const beside = await dryRun();
    expect([beside.ok, /kind: Namespace\nmetadata: .*planedeck-controllers/.test(beside.stdout)]).toEqual([
      true,
      false,
    ]);
    await admin.delete(NETWORK_POLICIES, controllersPolicy.metadata);
    await remove();
  });

  test('installs on a real API server, within the restricted Pod Security Standard', async () => {
    expect(await deploy('install')).toMatchObject({ ok: true, stderr: '' });
    const { spec } = await cluster.admin.get(kinds.DEPLOYMENTS, at('planedeck'));
    expect([spec.replicas, spec.template.spec.containers[0].securityContext.readOnlyRootFilesystem]).toEqual([2, true]);
    const admin = readFileSync(cluster.kubeconfigs.admin, 'utf8');
    const made = await kubectl(admin, ['-n', NAMESPACE, 'get', 'pdb,ingress,httproutes,networkpolicy', '-oname']);
    expect(made.output.trim().split('\n')).toHaveLength(4);
  });

  test("a platform team's values reach the objects, and leave the selector and the confinement alone", async () => {
    const { metadata, spec } = await cluster.admin.get(kinds.DEPLOYMENTS, at('planedeck'));
    const { commonLabels, podLabels, affinity, priorityClassName, extraVolumes, extraVolumeMounts } = PLATFORM;
    const matchLabels = { 'app.kubernetes.io/name': 'planedeck' };
    expect(spec.selector).toEqual({ matchLabels });
    expect(metadata).toMatchObject({ labels: commonLabels, annotations: PLATFORM.deploymentAnnotations });
    expect(spec.template.metadata.labels).toMatchObject({ ...commonLabels, ...podLabels, ...matchLabels });
    expect(spec.template.spec).toMatchObject({
      affinity,
      priorityClassName,
      topologySpreadConstraints: [{ topologyKey: ZONE, labelSelector: { matchLabels } }],
      securityContext: {
        ...PLATFORM.podSecurityContext,
        runAsNonRoot: true,
        seccompProfile: { type: 'RuntimeDefault' },
      },
      volumes: expect.arrayContaining(extraVolumes),
      containers: [
        {
          image: expect.stringMatching(`^planedeck:[^@]+@${PLATFORM.image.digest}$`),
          volumeMounts: expect.arrayContaining(extraVolumeMounts),
        },
      ],
    });
    expect((await cluster.admin.get(CORE_SERVICES, at('planedeck'))).metadata).toMatchObject(PLATFORM.service);
  });

  test("the webhook's port reaches the process, and the Service and the NetworkPolicy follow it by name", async () => {
    const admin = readFileSync(cluster.kubeconfigs.admin, 'utf8');
    const { output } = await kubectl(admin, ['-n', NAMESPACE, 'get', 'deployment,service,networkpolicy', '-ojson']);
    const [deployment, service, policy] = JSON.parse(output).items.map(({ spec }) => spec);
    const [{ args, ports }] = deployment.template.spec.containers;
    expect(args).toContain('--webhook-port=10250');
    expect(ports.find(({ name }) => name === 'webhook').containerPort).toBe(10250);
    expect(service.ports.find(({ port }) => port === 443).targetPort).toBe('webhook');
    expect(policy.ingress.find(({ from }) => from).ports).toMatchObject([{ port: 'webhook' }]);
  });

  test("the controllers' pods are confined, and the one way that is open to them leads to Planedeck's proxy", async () => {
    const { admin } = cluster;
    const read = async (path) => (await admin.request({ method: 'GET', path })).spec;
    const { template } = (await admin.get(kinds.DEPLOYMENTS, at('planedeck'))).spec;
    const [{ args, ports }] = template.spec.containers;
    const url = new URL(args.find((arg) => arg.startsWith('--controllers-url=')).split('=')[1]);
    const service = await read(`/api/v1/namespaces/${NAMESPACE}/services/planedeck`);
    const { targetPort } = service.ports.find(({ port }) => port === Number(url.port));
    const { containerPort } = ports.find(({ name }) => name === targetPort);
    expect([url.hostname, args.includes(`--port=${containerPort}`)]).toEqual([`planedeck.${NAMESPACE}.svc`, true]);
    const { ingress } = (await admin.get(NETWORK_POLICIES, at('planedeck'))).spec;
    expect(ingress.find(({ from }) => !from).ports).toContainEqual({ port: targetPort, protocol: 'TCP' });

    const { items } = await admin.list(NETWORK_POLICIES, { namespace: CONTROLLERS });
    const planedeck = {
      namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': NAMESPACE } },
      podSelector: { matchLabels: service.selector },
    };
    expect(items.map(({ spec }) => spec)).toEqual([
      {
        podSelector: {},
        policyTypes: ['Ingress', 'Egress'],
        egress: [
          { to: [planedeck], ports: [{ protocol: 'TCP', port: containerPort }] },
          { to: [expect.anything()], ports: ['UDP', 'TCP'].map((protocol) => ({ protocol, port: 53 })) },
        ],
      },
    ]);

    const asAdmin = (line) => kubectl(readFileSync(cluster.kubeconfigs.admin, 'utf8'), line.split(' '));
    await asAdmin(`-n ${CONTROLLERS} create serviceaccount default`);
    const unconfined = await asAdmin(`-n ${CONTROLLERS} run any --image=any --dry-run=server`);
    expect(unconfined.output).toContain('violates PodSecurity "restricted');
    const mayDeploy = async (namespace) =>
      (await asAdmin(`-n ${namespace} auth can-i create deployments --as=system:serviceaccount:${NAMESPACE}:planedeck`))
        .ok;
    expect([await mayDeploy(CONTROLLERS), await mayDeploy(NAMESPACE)]).toEqual([true, false]);
  });

  test.each([
    [{}, { request: '0s' }],
    [{ requestTimeout: '1h30m' }, { request: '1h30m' }],
    [{ requestTimeout: 'omit' }, undefined],
  ])('with %j the route has the timeouts %j, and given annotations win on the Ingress', async (given, timeouts) => {
    const annotations = { 'nginx.ingress.kubernetes.io/proxy-read-timeout': '90' };
    const [ingress, route] = await render(
      { hostname: 'a.test', ingress: { enabled: true, annotations }, httpRoute: { ...values.httpRoute, ...given } },
      ['--show-only', 'templates/exposure.yaml'],
    );
    expect(ingress.metadata.annotations).toEqual({
      ...annotations,
      'nginx.ingress.kubernetes.io/proxy-body-size': '1000m',
      'nginx.ingress.kubernetes.io/proxy-buffer-size': '8k',
      'nginx.ingress.kubernetes.io/proxy-request-buffering': 'off',
      'traefik.ingress.kubernetes.io/router.tls': 'true',
      'projectcontour.io/response-timeout': 'infinity',
      'projectcontour.io/websocket-routes': '/',
    });
    expect(route.spec.rules[0].timeouts).toEqual(timeouts);
  });

  test.each([
    ['envoy', 'gateway.envoyproxy.io/gatewayclass-controller', [], undefined, '0s'],
    ['listed', 'example.com/gateway', ['HTTPRoute', 'HTTPRouteRequestTimeout'], undefined, '0s'],
    ['vouched', 'example.com/gateway', [], 'true', '0s'],
    ['denied', 'example.com/gateway', ['HTTPRouteRequestTimeout'], 'false', undefined],
    ['gke', 'networking.gke.io/gateway', ['HTTPRoute'], undefined, undefined],
  ])('the route suits the %s gateway', async (name, controllerName, features, said, timeout) => {
    const { admin, kubeconfigs } = cluster;
    const metadata = { name, annotations: { 'planedeck.dev/request-timeouts': said } };
    const made = await admin.create(GATEWAY_CLASSES, { metadata, spec: { controllerName } });
    const status = { supportedFeatures: features.map((feature) => ({ name: feature })) };
    const path = kinds.resourcePath(GATEWAY_CLASSES, { name }, 'status');
    await admin.request({ method: 'PUT', path, body: { ...made, status } });
    const listeners = [{ name: 'http', port: 80, protocol: 'HTTP' }];
    await admin.create(GATEWAYS, { metadata: at(name), spec: { gatewayClassName: name, listeners } });

    const { stdout } = await helm(
      ['template', 'deck', CHART, '-n', NAMESPACE, '--dry-run=server', '--show-only', 'templates/exposure.yaml'],
      { hostname: 'a.test', httpRoute: { enabled: true, parentRefs: [{ name }] }, webhook: { enabled: false } },
      kubeconfigs.admin,
    );
    expect(parse(stdout).spec.rules[0].timeouts).toEqual(timeout && { request: timeout });
  });

  test("an upgrade gives an earlier registration a secret, and the next keeps that and the webhook's certificate", async () => {
    const secret = async () => secretOf(await cluster.admin.get(MUTATING_WEBHOOKS, { name: 'planedeck' }));
    const earlier = join(cluster.directory, 'earlier-chart');
    cpSync(CHART, earlier, { recursive: true });
    const webhooks = parse(readFileSync(join(CHART, 'generated/webhooks.yaml'), 'utf8'));
    webhooks.MutatingWebhookConfiguration.shift();
    writeFileSync(join(earlier, 'generated/webhooks.yaml'), stringify(webhooks));
    const before = await certificate();
    expect([await deploy('upgrade', earlier), await secret()]).toMatchObject([{ ok: true }, undefined]);
    const printed = await runCli(['install', '--print', '--kubeconfig', cluster.kubeconfigs.admin]);
    expect(printed.stderr).toContain('Upgrade the Helm release deck');
    expect(printed.stdout).not.toContain('vouch.planedeck.dev');

    expect(await deploy('upgrade')).toMatchObject({ ok: true });
    const made = await secret();
    expect(made).toHaveLength(48);
    expect(await deploy('upgrade')).toMatchObject({ ok: true });
    expect([await certificate(), await secret()]).toEqual([before, made]);
  });

  test('an upgrade with --reuse-values works with only the values of a release, and turns controllers on', async () => {
    const earlier = join(cluster.directory, 'released-chart');
    cpSync(CHART, earlier, { recursive: true });
    const schema = JSON.parse(readFileSync(join(import.meta.dirname, 'released/8f244f6/values.schema.json'), 'utf8'));
    const defaults = knownTo(schema, parse(readFileSync(join(CHART, 'values.yaml'), 'utf8')));
    writeFileSync(join(earlier, 'values.yaml'), stringify(defaults));
    const upgrade = ['upgrade', 'deck', earlier, '-n', NAMESPACE];
    expect(await helm(upgrade, knownTo(schema, values), cluster.kubeconfigs.admin)).toMatchObject({ ok: true });
    expect(await release('upgrade', 'deck', CHART, '--reuse-values')).toMatchObject({ ok: true });
    const reused = parse((await release('get', 'values', 'deck', '--all')).stdout);
    expect(['controllers', 'podLabels', 'service'].filter((key) => key in reused)).toEqual([]);
    const [{ args }] = (await cluster.admin.get(kinds.DEPLOYMENTS, at('planedeck'))).spec.template.spec.containers;
    expect(args.filter((arg) => /controller|scheduler/.test(arg))).toEqual([
      `--controllers-url=https://planedeck.${NAMESPACE}.svc:6443`,
    ]);
  });

  test('a render without the cluster has the given secret or a new one, in the registration alone', async () => {
    async function secret(pathSecret = undefined) {
      const objects = await render({ webhook: { certificate: 'cert-manager', pathSecret } });
      const found = secretOf(objects.find(({ kind }) => kind === MUTATING_WEBHOOKS.kind));
      expect(JSON.stringify(objects).split(found)).toHaveLength(2);
      return found;
    }
    expect(await secret()).not.toBe(await secret());
    expect(await secret('7'.repeat(40))).toBe('7'.repeat(40));
  });

  test('doctor notices an outdated CRD, and install upgrades it, but never one from a later release', async () => {
    const { admin } = cluster;
    const planedeck = async (...args) => (await runCli([...args, '--kubeconfig', cluster.kubeconfigs.admin])).stdout;
    const [older, newer] = ownCrds();
    for (const { metadata, spec } of [older, newer]) {
      delete spec.versions[0].schema.openAPIV3Schema.properties.spec.properties.description;
      const annotations = { [REVISION_ANNOTATION]: metadata === newer.metadata ? '1000' : null };
      await admin.patch(kinds.CRDS, metadata, { metadata: { annotations }, spec });
    }
    await admin.create(BLUEPRINTS, { metadata: at('kept'), spec: {} });
    const untouched = () =>
      Promise.all([admin.get(kinds.CRDS, newer.metadata), admin.get(kinds.CLUSTER_ROLES, { name: 'planedeck-admin' })]);
    const before = await untouched();

    expect(await planedeck('doctor')).toMatch(/warning +Planedeck's CRDs Out of date.*: blueprints\..*\n.*--crds-only/);
    expect((await planedeck('install', '--crds-only', '--print')).match(/^  name: .*/gm)).toEqual([
      `  name: ${older.metadata.name}`,
    ]);
    expect(await planedeck('install', '--crds-only')).toMatch(/\/blueprints\S+ upgraded\n.*later release/);
    expect((await readOwnCrds(admin)).map(({ state }) => state)).toEqual(['current', 'newer', 'current', 'current']);
    expect(await untouched()).toEqual(before);
    expect(await admin.get(BLUEPRINTS, at('kept'))).toBeDefined();
  });

  test("Planedeck runs with the Deployment's own arguments, files and service account", async () => {
    const { admin, kubernetes, directory } = cluster;
    mounts = join(directory, 'mounts');
    const { args, env, token } = await podSettings(admin, NAMESPACE, mounts);
    const kubeconfig = await kubernetes.saveKubeconfig('pod.kubeconfig', 'pod', { token });
    dashboard = await startDashboard([...args, '--kubeconfig', kubeconfig], env);

    await addTenant(admin, 'team-a');
    const api = apiAs(dashboard.url, cluster.tokens.admin);
    expect((await api.get('/session')).body).toMatchObject({ limitations: [], unguarded: false });
    const preview = await api.post('/name-previews', { namespace: 'team-a', name: 'dev' });
    expect(preview.body.naming.profile).toBe('qualified');
    await expect.poll(async () => (await api.post(cp('team-a'), { name: 'dev' })).status).toBe(201);
    await expect.poll(() => admin.get(ENDPOINTS, { namespace: 'team-a', name: 'dev-endpoint' })).toBeDefined();
  });

  test('the webhook serves the certificate that the API server was told to trust, and then a renewed one', async () => {
    const port = Number((await dashboard.printed(/webhook is on port (\d+)/))[1]);
    const handshake = async (ca, servername) => {
      const socket = connect({ host: '127.0.0.1', port, ca, servername });
      await once(socket, 'secureConnect');
      return [socket.getPeerCertificate().fingerprint256, socket.destroy()][0];
    };
    const [{ clientConfig }] = (await cluster.admin.get(VALIDATING_WEBHOOKS, { name: 'planedeck' })).webhooks;
    const { caBundle, service } = clientConfig;
    const issued = new X509Certificate(atob((await certificate())['tls.crt']));
    expect(await handshake(atob(caBundle), `${service.name}.${service.namespace}.svc`)).toBe(issued.fingerprint256);

    const { serving, caFile } = cluster.kubernetes.pki;
    writeFileSync(`${mounts}/etc/planedeck/webhook/tls.crt`, readFileSync(serving.certFile));
    writeFileSync(`${mounts}/etc/planedeck/webhook/tls.key`, readFileSync(serving.keyFile));
    const renewed = new X509Certificate(readFileSync(serving.certFile));
    await expect.poll(() => handshake(readFileSync(caFile), 'localhost')).toBe(renewed.fingerprint256);
  });

  test('uninstalling leaves the claims and the blueprints', async () => {
    await dashboard.stop();
    expect(await release('uninstall', 'deck')).toMatchObject({ ok: true });
    expect(await cluster.admin.get(VALIDATING_WEBHOOKS, { name: 'planedeck' })).toBeUndefined();
    expect(await cluster.admin.get(BLUEPRINTS, at('kept'))).toBeDefined();
    const state = await cluster.admin.get(kinds.NAMESPACES, { name: STATE_NAMESPACE });
    expect(state.metadata.deletionTimestamp).toBeUndefined();
    const selection = { namespace: STATE_NAMESPACE, labelSelector: 'planedeck.dev/record=claim' };
    expect((await cluster.admin.list(kinds.CONFIG_MAPS, selection)).items).toHaveLength(1);
  });
});
