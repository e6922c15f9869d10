import { expect, test } from 'vitest';
import { readAddon } from './read';

const bytes = (text) => (typeof text === 'string' ? Buffer.from(text) : text);
const read = (text, place = undefined) => readAddon({ name: 'tools', files: [{ place, bytes: bytes(text) }] });
const sent = (text) => read(text).map(({ json }) => JSON.parse(json));
const map = (name, more = '') => `apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: ${name}\n${more}`;
const LABELS = { 'addons.planedeck.dev/tools': 'true' };
const plain = (name) => ({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name, labels: LABELS } });
const TWO = `${map('a')}---\n${map('b')}`;
const json = (name) => JSON.stringify({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name } });

test.each([
  ['two documents', TWO],
  ["Helm's comments and empty documents", `---\n# Source: a.yaml\n---\n${TWO}---\n`],
  ['Windows line endings and a byte order mark', `\uFEFF${TWO.replaceAll('\n', '\r\n')}`],
  ["PowerShell's UTF-16", Buffer.from(`\uFEFF${TWO}`, 'utf16le')],
  ['a List', `{"kind": "List", "items": [${json('a')}, ${json('b')}]}`],
  ["jq's output", `${json('a')}\n${json('b')}\n`],
  ['what a server adds', `${map('a', '  uid: x\n  resourceVersion: "7"\n  labels:\nstatus: {}\n')}---\n${map('b')}`],
  ["another add-on's label", `${map('a', '  labels: {addons.planedeck.dev/old: "true"}\n')}---\n${map('b')}`],
])('%s', (_, text) => {
  expect(sent(text)).toEqual([plain('a'), plain('b')]);
});

test('the largest integer of a schema is kept exactly', () => {
  expect(read(map('a', 'maximum: 9223372036854775807\n'))[0].json).toContain('"maximum":9223372036854775807');
});

test('the rules of an aggregated role are left to Kubernetes', () => {
  const role =
    'apiVersion: rbac.authorization.k8s.io/v1\nkind: ClusterRole\nmetadata: {name: a}\naggregationRule: {}\nrules: []';
  expect(sent(role)[0]).not.toHaveProperty('rules');
});

test.each(
  [
    ['', /^The manifests hold no object/],
    [`${TWO}---\nkind: Role\n`, /^Document 3, line 11: this object needs an apiVersion/],
    [`${TWO}  name: c\n`, /^Document 2, line 10: "name" is given twice/],
    [
      `${TWO}---\n${map('a', '  namespace: default\n')}`,
      /^Document 3, line 11: the ConfigMap default\/a is given twice/,
    ],
    [map('../secrets'), /^Document 1, line 1: this object needs text for its metadata.name/],
    [map('a', '  namespace: clusters\n'), /may be shared between tenants/],
    [map('a', '  annotations: {helm.sh/hook: pre-delete}\n'), /--no-hooks/],
    [map('a', '  ownerReferences: [{uid: x}]\n'), /ownerReferences/],
    ['just words', /expected a Kubernetes object/],
    ['#'.repeat(8 * 2 ** 20 + 1), /over the limit of 8 MB/],
  ].map(([text, message]) => [message, text]),
)('refuses with %s', (message, text) => {
  expect(() => read(text)).toThrow(message);
});

test('an error in a ConfigMap names its key', () => {
  expect(() => read('a: [', 'ConfigMap crds, key all.yaml')).toThrow(
    /^ConfigMap crds, key all.yaml, document 1, line 1/,
  );
});
