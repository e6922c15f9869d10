import { decodeText } from '../files/text';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { mergeKubeconfig } from './merge-kubeconfig';

const entry = { name: 'team/dev', cluster: { server: 'https://new' }, user: { exec: { args: ['on', '1e3'] } } };
const THEIRS = `# Mine
apiVersion: v1
kind: Config
current-context: prod
clusters:
- name: prod # keep
  cluster: {server: "https://prod"}
- name: team/dev
  cluster: {server: "https://old", insecure-skip-tls-verify: true}
contexts:
- name: team/dev
  context: {cluster: x, user: y, namespace: web}
users: null
preferences:
odd: [0123, on, 1e3]
`;

test.each([THEIRS, decodeText(Buffer.from(`\uFEFF${THEIRS.replaceAll('\n', '\r\n')}`, 'utf16le'))])(
  'other entries, comments and a chosen namespace stay',
  (text) => {
    const merged = mergeKubeconfig(text, entry);
    expect(merged).toMatch(/# Mine[^]*# keep[^]*\npreferences:\nodd: \[ ?0123, on, 1e3 ?\]/);
    expect(parse(merged, { version: '1.1' })).toMatchObject({
      'current-context': 'team/dev',
      clusters: [{ name: 'prod', cluster: { server: 'https://prod' } }, { cluster: entry.cluster }],
      contexts: [{ context: { cluster: 'team/dev', user: 'team/dev', namespace: 'web' } }],
      users: [{ user: entry.user }],
    });
    expect(merged).not.toContain('insecure');
    expect(mergeKubeconfig(merged, entry)).toBe(merged);
  },
);

test.each(['', '\n', '# Nothing yet\n', '---\n', '{"kind":"Config","clusters":[]}'])(
  '%j becomes a kubeconfig',
  (text) => {
    expect(parse(mergeKubeconfig(text, entry))).toMatchObject({ kind: 'Config', clusters: [{ name: 'team/dev' }] });
  },
);

test.each(['a: [', '- a', 'kind: Pod', 'users: 3', 'a: 1\n---\nb: 2'])('%j is refused', (text) => {
  expect(() => mergeKubeconfig(text, entry)).toThrow('It is not a kubeconfig');
});
