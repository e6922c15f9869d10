import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { fleetOf, plane, SEEDED } from '@/test/support/fleet';
import { withClusterPath } from '../endpoints/urls';
import { guard } from '../guards/guard';
import { hostnameFault, labelFault } from '../kube/dns';
import { clusterPath, customPath } from './cluster-path';
import { managedHostname, operatorHostname } from './hostname';
import { kubeconfigSecret, managementNamespace } from './operator';
import { NAMING_PROFILES } from '../schemas/enums';

const label = fc.stringMatching(/^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/, { size: 'large' });
const drawn = ({ parts }) =>
  parts.map(({ role, text, cut }) => (cut ? `[${text}]` : role === 'hash' ? `#${text}` : text)).join('');
const codes = (object, fleet) => guard({ action: 'inspect', object }, fleet).map(({ code }) => code);

describe('names in their parts', () => {
  const long = { namespace: 'acme-payments-platform-production', name: 'checkout-europe-west-primary' };
  it.each([
    ['cluster', long, 'kplane-cp-checkout-europe-west-primary'],
    ['namespaced', long, 'kplane-cp-[acme-payments-platform-production][-]checkout-europe-west-primary-#c3d14b77'],
    ['qualified', long, 'kplane-cp-acme-payments-platform-production-checko[ut-europe-west-primary]-#c3d14b77'],
    ['qualified', { namespace: 'default', name: 'dev' }, 'kplane-cp-dev'],
    ['qualified', { name: 'dev' }, 'kplane-cp-dev'],
  ])('%s draws %j', (profile, ref, expected) => {
    expect(drawn(managementNamespace(ref, { profile, prefix: 'kplane-cp-' }))).toBe(expected);
  });

  it('gives any two labels a valid path, and another at the next attempt', () => {
    fc.assert(
      fc.property(label, label, (namespace, name) => {
        const [first, second] = [1, 2].map((attempt) => clusterPath({ namespace, name }, attempt));
        expect([labelFault(first.value), labelFault(second.value), first.value === second.value]).toEqual([
          undefined,
          undefined,
          false,
        ]);
        expect(drawn(first).replace(/[[\]]|-#.*/g, '')).toBe(`${namespace}-${name}`);
        expect(first.truncated).toBe(namespace.length + name.length + 1 > 54);
      }),
      SEEDED,
    );
  });

  it('tells a-b/c from a/b-c by path alone', () => {
    const refs = [
      { namespace: 'a-b', name: 'c' },
      { namespace: 'a', name: 'b-c' },
    ];
    expect(new Set(refs.map((ref) => clusterPath(ref).value)).size).toBe(2);
    expect(new Set(refs.map((ref) => managementNamespace(ref, { profile: 'qualified', prefix: '' }).value)).size).toBe(
      1,
    );
  });
});

describe('hostnames', () => {
  it.each([
    ['{{.Name | printf "%s-api"}}.x', 'dev-api.x'],
    ['{{/* a note */}}{{ $.Name }}.x', 'dev.x'],
    ['a {{- "b" }}{{printf "%v-%s" .Name .Name}}', 'abdev-dev'],
    ['{{if .Name}}a{{end}}', undefined],
    ['{{slice .Name 0 2}}', undefined],
    ['{{printf "%.2s" .Name}}', undefined],
    ['{{printf "%s-%s" .Name}}', undefined],
    ['{{.Name.Inner}}', undefined],
    ['{{}}', undefined],
  ])('%s renders as %s, or is reported', (template, expected) => {
    const hostname = operatorHostname(template, 'dev');
    expect([hostname.value, 'fault' in hostname]).toEqual([expected, expected === undefined]);
  });

  it('stay valid and distinct however little room the template leaves', () => {
    fc.assert(
      fc.property(label, label, fc.integer({ min: 0, max: 55 }), (namespace, name, taken) => {
        const template = `${'x'.repeat(taken)}{{.Name}}.example.com`;
        const paths = [1, 2].map((attempt) => clusterPath({ namespace, name }, attempt));
        const [first, second] = paths.map((path) => managedHostname(template, path).value);
        expect([hostnameFault(first), first === second]).toEqual([undefined, false]);
        expect(managedHostname(template, customPath(paths[0].value)).value).toBe(first);
      }),
      SEEDED,
    );
  });
});

const reference = process.env.PLANEDECK_REFERENCE_DIR;

describe.skipIf(!reference)("the results of the operator's own functions (needs PLANEDECK_REFERENCE_DIR)", () => {
  const vectors = () => JSON.parse(readFileSync(`${reference}/naming-vectors.json`, 'utf8'));

  it('hold for names', () => {
    for (const { prefix, namespace, name, ...expected } of vectors().names) {
      expect({
        managementNamespace: Object.fromEntries(
          NAMING_PROFILES.map((profile) => [
            profile,
            managementNamespace({ namespace, name }, { profile, prefix }).value,
          ]),
        ),
        kubeconfigSecret: kubeconfigSecret(name).value,
        clusterPath: clusterPath({ namespace, name }).value,
      }).toEqual(expected);
    }
  });

  it('hold for URLs, and the useless ones are problems', () => {
    for (const { url, clusterPath: path, result } of vectors().endpointPaths) {
      expect(withClusterPath(url, path), url).toBe(result);
      const fleet = fleetOf({ endpoints: [{ metadata: { namespace: 'a', name: 'e' }, spec: { endpoint: url } }] });
      const works = /^https:/.test(result) && !result.includes('other');
      expect(codes(plane('a/b', { path, endpointRef: { name: 'e' } }), fleet).length === 0, url).toBe(works);
    }
  });

  it('hold for hostnames, and the invalid ones are problems', () => {
    for (const { template, name, result } of vectors().hostnames) {
      expect(operatorHostname(template, name).value ?? null, template).toBe(result);
      const fleet = fleetOf({ classes: { routed: { gateway: { hostnameTemplate: template } } } });
      const expected =
        result === null ? ['HostnameTemplateUnusable'] : result.includes('<') ? ['InvalidGeneratedName'] : [];
      expect(codes(plane(`a/${name}`, { classRef: { name: 'routed' } }), fleet), template).toEqual(expected);
    }
  });
});
