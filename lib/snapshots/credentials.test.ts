import { expect, test } from 'vitest';
import { forCopy } from './contents';

const jwt = (sub) => `eyJhbGciOiJSUzI1NiJ9.${Buffer.from(JSON.stringify({ sub })).toString('base64url')}.c2ln`;
const TOKEN = jwt('system:serviceaccount:default:robot');
const pem = (label, bytes) => `-----BEGIN ${label}-----\n${btoa(bytes)}\n-----END ${label}-----\n`;
const usage = (last) => pem('CERTIFICATE', `\x30\x06\x08\x2b\x06\x01\x05\x05\x07\x03${last}`);
const KEY = pem('EC PRIVATE KEY', 'key');
const secret = (...values) => ['secrets', { data: Object.fromEntries(values.map((text, key) => [key, btoa(text)])) }];

test.each([
  ["a ServiceAccount's token", secret(TOKEN), true],
  ['a kubeconfig with one', secret(`users:\n- user:\n    token: ${TOKEN}\n`), true],
  ['a kubeconfig with a client key', secret('client-key-data: a2V5'), true],
  ["Planedeck's own token", secret(`pdk_abcdefgh-0123456789_${'x'.repeat(43)}`), true],
  ['a bootstrap token', secret('abcdef.0123456789abcdef'), true],
  ['a client certificate with its key', secret(usage('\x02'), KEY), true],
  ['a token in a ConfigMap', ['configmaps', { data: { config: `token: ${TOKEN}` } }], true],
  ['a token in a Deployment', ['deployments.apps', { spec: { env: [{ value: TOKEN }] } }], true],
  ["anything in kplane's namespace", ['secrets', { metadata: { namespace: 'kplane-system' } }], true],
  ['a password', secret('hunter2'), false],
  ["another system's JWT", secret(jwt('alice')), false],
  ["a server's certificate with its key", secret(usage('\x01'), KEY), false],
  ['a client certificate alone', secret(usage('\x02')), false],
])('a copy for another tenant and %s', (_, [type, fields], isLeftOut) => {
  const object = { metadata: { namespace: 'default', name: 'it' }, ...fields };
  expect(forCopy(type, object, { withoutCredentials: true }).object).toBe(isLeftOut ? undefined : object);
  expect(forCopy(type, object).object).toBe(object);
});
