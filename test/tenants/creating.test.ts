import { describe, expect, test } from 'vitest';
import { NAMESPACES } from '@/lib/kube/resources';
import { refusal } from '../support/api';
import { admin, effectsOf, full, kube, limitIn, names, olga, pete, user, useWorld } from './world';

useWorld();

describe('creating', () => {
  test('each sees their own part of the tree, rolled up', async () => {
    await expect.poll(() => names(olga)).toEqual(['acme', 'pay', 'pay-eu', 'search']);
    expect((await olga.get('/tenants/acme')).body).toMatchObject({ controlPlanes: 1, own: 0, quota: 12, shares: 3 });
    expect(await names(pete)).toEqual(['pay', 'pay-eu']);
    expect((await pete.get('/tenants')).text).not.toMatch(/acme|search|globex/);
    expect(await names(full.as('vera'))).toEqual([]);
    expect((await admin.get('/session')).body.limitations).toEqual([]);
  });

  test('the plan says who has a role in the new tenant, and one that has grown creates nothing', async () => {
    const create = (query) => pete.post(`/tenants?${query}`, { name: 'x', parent: 'pay', owner: user('vera') });
    const { plan } = (await create('dryRun=true')).body;
    expect(effectsOf(plan)).toEqual(['vera', 'pete', 'olga'].map((name) => `access-gained ${name} the role owner x`));

    await full.as('olga').post('/tenants/acme/members', { ...user('eddy'), role: 'editor' });
    const { error } = (await create(`confirm=${plan.confirmation}`)).body;
    expect([error.code, effectsOf(error.plan).at(-1)]).toEqual(['PlanChanged', 'access-gained eddy the role editor x']);
    expect(await kube.get(NAMESPACES, { name: 'x' })).toBeUndefined();
  });

  test.each([
    [{ name: 'kube-mine' }, [422, 'InvalidName', 'name']],
    [{ name: 'planedeck-system' }, [422, 'InvalidName', 'name']],
    [{ name: 'planedeck-controllers' }, [422, 'InvalidName', 'name']],
    [{ name: 'kplane-cp-acme-next' }, [422, 'InvalidName', 'name']],
    [{ name: 'default' }, [409, 'AlreadyExists', 'name']],
    [{ name: 'Bad' }, [422, 'Invalid', 'name']],
    [{ name: 'x', quota: 1.5 }, [422, 'Invalid', 'quota']],
    [{ name: 'x', quota: null }, [403, 'QuotaExceeded', 'quota']],
    [{ name: 'x', owner: { kind: 'ServiceAccount', name: 'ci' } }, [422, 'Invalid', 'owner.namespace']],
    [{ name: 'x', controlPlane: { name: 'dev', className: 'absent' } }, [422, 'ClassNotFound', 'controlPlane']],
    [{ name: 'x', parent: null }, [403, 'Forbidden', undefined]],
  ])('%j is refused, and leaves nothing', async (body, expected) => {
    expect(refusal(await olga.post('/tenants', { parent: 'acme', ...body }))).toEqual(expected);
    expect([await kube.get(NAMESPACES, { name: 'x' }), await limitIn('acme')]).toEqual([undefined, 9]);
  });
});
