import { describe, expect, it } from 'vitest';
import { CONFIG_MAPS, LEASES } from '@/lib/kube/resources';
import { CONTROL_PLANES, ENDPOINTS } from '@/lib/schemas/kinds';
import { STATE_NAMESPACE } from '@/lib/state';
import { cp, refusal } from '../support/api';
import { admin, alice, cluster, names, one, useWorld } from './world';

useWorld();

describe('bad input', () => {
  it.each([
    ['capitals', { name: 'Dev' }, 422, 'name', '"D"'],
    ['a dot', { name: 'team.prod' }, 422, 'name', '"."'],
    ['64 characters', { name: 'a'.repeat(64) }, 422, 'name', '63'],
    ['a trailing dash', { name: 'dev-' }, 422, 'name', 'ends with'],
    ['no name', {}, 422, 'name', 'required'],
    ['a number', { name: 7 }, 422, 'name', 'string'],
    ['an unknown field', { name: 'dev', clasName: 'x' }, 422, 'clasName', 'not a known field'],
    ['an unknown class', { name: 'dev', className: 'gold' }, 422, 'className', '"gold"'],
    ['a class for another mode', { name: 'dev', className: 'dedicated' }, 422, 'className', 'only Dedicated'],
    ['a template that cannot be evaluated', { name: 'dev', className: 'clever' }, 422, 'className', 'cannot evaluate'],
    ['a policy in lower case', { name: 'dev', deletionPolicy: 'destroy' }, 422, 'deletionPolicy', 'Retain, Destroy'],
    ["Planedeck's own label", { name: 'dev', labels: { 'planedeck.dev/x': 'y' } }, 422, 'labels', 'reserved'],
    ["a tenant's own path", { name: 'dev', clusterPath: 'mine' }, 403, 'clusterPath', 'platform admin'],
    ['an array', '[]', 422, undefined, 'object'],
    ['malformed JSON', '{"name": "dev",', 400, undefined, 'not valid JSON'],
    ['no body', '', 400, undefined, 'not valid JSON'],
    ['2 MB', { name: 'a'.repeat(2_000_000) }, 413, undefined, '1 MB'],
  ])('refuses a create with %s', async (_, body, status, field, phrase) => {
    const reply = await alice.post(cp('team-a'), body);
    expect([reply.status, reply.body.error.field]).toEqual([status, field]);
    expect(reply.body.error.message).toContain(phrase);
  });

  it('refuses a large body that declares no length', async () => {
    const body = new Blob([`{"name":"${'a'.repeat(1_100_000)}"}`]).stream();
    const headers = { Authorization: `Bearer ${cluster.tokens.alice}` };
    expect(
      (await fetch(`${one.url}/api/v1${cp('team-a')}`, { method: 'POST', headers, body, duplex: 'half' })).status,
    ).toBe(413);
  });

  it('refuses reserved paths and missing namespaces, for admins too', async () => {
    for (const clusterPath of ['root', 'clusters']) {
      expect(refusal(await admin.post(cp('team-a'), { name: 'dev', clusterPath }))).toEqual([
        422,
        'ReservedClusterPath',
        'clusterPath',
      ]);
    }
    expect((await admin.post(cp('absent'), { name: 'dev' })).status).toBe(404);
  });

  it.each(['limit=0', 'limit=many', 'sort=colour', 'status=purple', 'cursor=zz', 'label=a%3D%3D%3Db', 'namespace=..'])(
    'refuses the query %s',
    async (query) => {
      expect(refusal(await alice.get(`/control-planes?${query}`))).toEqual([422, 'Invalid', query.split('=')[0]]);
    },
  );

  it("keeps a name in the URL from becoming part of the API server's path", async () => {
    expect(refusal(await alice.get(cp('team-a', '..%2F..%2Fsecret-team')))).toEqual([422, 'Invalid', 'name']);
    expect(refusal(await alice.get(cp('team-a', '%E0%A4%A')))).toEqual([400, 'MalformedRequest', undefined]);
    expect(refusal(await alice.get('/nothing'))).toEqual([404, 'NotFound', undefined]);
  });

  it('has left nothing behind', async () => {
    expect([await names(CONTROL_PLANES), await names(ENDPOINTS), await names(CONFIG_MAPS, STATE_NAMESPACE)]).toEqual([
      [],
      [],
      [],
    ]);
    expect((await names(LEASES, STATE_NAMESPACE)).filter((name) => name.startsWith('lock-'))).toEqual([]);
  });
});
