import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { CONFIG_MAPS, resource, resourcePath } from '@/lib/kube/resources';
import { waitUntil } from '@/server/process/timing';
import { freePort } from '@/server/sandbox/ports';
import { helm } from '../support/chart';
import { kubectl } from '../support/kube';
import { platform } from './world';

/* What a tenant puts in a control plane, and what kubectl sees of it. */

export const WIDGETS = resource('shop.example.com/v1', 'Widget', 'widgets');
export const PASSWORD = 'correct-horse-battery';
export const BIG = '9007199254740993';

const RELEASE = `
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: web, image: web}]}
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec: {type: NodePort, ports: [{port: 80}]}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: settings}
data: {colour: {{ .Values.colour | default "blue" }}}
`;

export const TOKEN_SECRET = `apiVersion: v1
kind: Secret
metadata: {name: long-lived, namespace: shop, annotations: {kubernetes.io/service-account.name: default}}
type: kubernetes.io/service-account-token
`;

const BY_HAND = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.shop.example.com}
spec:
  group: shop.example.com
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions:
    - {name: v1, served: true, storage: true, subresources: {status: {}}, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: default, namespace: shop}
---
apiVersion: v1
kind: Secret
metadata: {name: database, namespace: shop}
stringData: {password: ${PASSWORD}}
---
${TOKEN_SECRET}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: robot}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}
subjects: [{kind: ServiceAccount, namespace: shop, name: default}]
---
apiVersion: batch/v1
kind: Job
metadata: {name: migrate, namespace: shop}
spec: {suspend: true, template: {spec: {restartPolicy: Never, containers: [{name: migrate, image: migrate}]}}}
---
apiVersion: v1
kind: Pod
metadata: {name: worker, namespace: shop}
spec: {containers: [{name: worker, image: worker}]}
`;

const failingWebhook = (port) => `
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: gatekeeper}
webhooks:
  - name: gate.shop.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Fail
    clientConfig: {url: "https://127.0.0.1:${port}/"}
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: shop}}
    rules: [{apiGroups: ["*"], apiVersions: ["*"], resources: ["*"], operations: [CREATE, UPDATE]}]
`;

export async function run({ kubeconfig }, line: string, input = '') {
  const { ok, output } = await kubectl(kubeconfig, line.split(' '), input);
  expect(ok, output).toBe(true);
  return output;
}

export function release({ kubeconfig }, ...more: string[]) {
  const [chart, file] = [join(platform.directory, 'web'), join(platform.directory, 'helm.kubeconfig')];
  mkdirSync(join(chart, 'templates'), { recursive: true });
  writeFileSync(join(chart, 'Chart.yaml'), 'apiVersion: v2\nname: web\nversion: 1.0.0\n');
  writeFileSync(join(chart, 'templates', 'all.yaml'), RELEASE);
  writeFileSync(file, kubeconfig, { mode: 0o600 });
  return helm(['upgrade', '--install', 'web', chart, '-n', 'shop', '--create-namespace', ...more], undefined, file);
}

export async function fill(plane) {
  const { client } = plane;
  expect(await release(plane)).toMatchObject({ ok: true });
  await run(plane, 'apply -f -', BY_HAND);
  await run(plane, 'wait --for=condition=Established crd/widgets.shop.example.com');
  await run(
    plane,
    'create -f -',
    `{"apiVersion":"shop.example.com/v1","kind":"Widget","metadata":{"namespace":"shop","name":"gear"},"spec":{"serial":${BIG},"note":"say \\"12n"}}`,
  );
  const gear = await client.patch(WIDGETS, { namespace: 'shop', name: 'gear' }, { spec: { size: 2 } });
  await client.patch(
    WIDGETS,
    gear.metadata,
    { status: { phase: 'Spinning', observedGeneration: 2 } },
    { subresource: 'status' },
  );
  await run(plane, '-n shop wait --for=jsonpath={.status.replicas}=1 deployment/web');
  await run(plane, '-n shop wait --for=condition=Suspended job/migrate');

  // Each is saved before its owner, so none can be linked as it is created.
  let owner = gear;
  for (const name of ['child-z', 'child-m', 'child-a']) {
    const ownerReferences = [
      {
        apiVersion: owner.apiVersion,
        kind: owner.kind,
        name: owner.metadata.name,
        uid: owner.metadata.uid,
        controller: true,
      },
    ];
    owner = await client.create(CONFIG_MAPS, { metadata: { namespace: 'shop', name, ownerReferences } });
  }
  await run(plane, 'apply -f -', failingWebhook(await freePort()));
  await isGated(plane);
}

export function isGated({ client }) {
  const probe = {
    method: 'POST',
    path: resourcePath(CONFIG_MAPS, { namespace: 'shop' }),
    query: { dryRun: 'All' },
    body: { metadata: { name: 'probe' } },
  };
  return waitUntil('the webhook', () =>
    client.request(probe).then(
      () => false,
      ({ message }) => message.includes('failed calling webhook'),
    ),
  );
}

const VOLATILE = /^(events|leases|ipaddresses|componentstatuses)\b/;

/** Who owns which fields, without the times and without Kubernetes' own controllers. */
export function toolsOf(managedFields = [], names = new Map()) {
  const tools = managedFields
    .filter(({ manager }) => !/^(kube-|clusterrole-aggregation)/.test(manager))
    .map((entry) =>
      JSON.stringify({ ...entry, time: undefined }).replace(/[\da-f-]{36}/g, (uid) => names.get(uid) ?? uid),
    );
  return tools.length > 0 ? tools.sort() : undefined;
}

/** Every object as kubectl lists it, without the server's own fields. An owner's UID stands for the object that has it. */
export async function everything(plane) {
  const types = (await run(plane, 'api-resources --verbs=list -o name'))
    .split('\n')
    .filter((type) => type && !VOLATILE.test(type));
  const output = await run(plane, `get ${types.join()} -A -o json --show-managed-fields`);
  const { items } = JSON.parse(
    output
      .slice(output.indexOf('{'), output.lastIndexOf('}') + 1)
      .replaceAll(BIG, `"${BIG}"`)
      .replaceAll(`""${BIG}""`, `"${BIG}"`),
  );
  // Controllers make these anew, and some with other names.
  const isDerived = ({ kind, metadata }) =>
    /^Endpoint/.test(kind) ||
    metadata.name === 'kube-root-ca.crt' ||
    (kind === 'Pod' && metadata.ownerReferences !== undefined);
  const nameOf = ({ kind, metadata }) => `${kind} ${metadata.namespace ?? ''}/${metadata.name}`;
  const names = new Map(items.map((item) => [item.metadata.uid, nameOf(item)]));
  const own = (item) => (key, value) => {
    if (['resourceVersion', 'creationTimestamp', 'generation', 'lastTransitionTime'].includes(key)) return undefined;
    if (key === 'managedFields') return toolsOf(value, names);
    // Controllers work these out again, with the times at which they did.
    if (key === 'status' && ['Deployment', 'ReplicaSet', 'Job'].includes(item.kind)) return undefined;
    if (key === 'observedGeneration') return value === item.metadata.generation;
    return names.get(value) ?? value;
  };
  return Object.fromEntries(
    items.filter((item) => !isDerived(item)).map((item) => [nameOf(item), JSON.parse(JSON.stringify(item, own(item)))]),
  );
}

export const without = (objects, pattern: RegExp) =>
  Object.fromEntries(Object.entries(objects).filter(([name]) => !pattern.test(name)));
