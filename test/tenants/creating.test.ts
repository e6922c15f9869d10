import { describe, expect, test } from 'vitest';
import { NAMESPACES } from '@/lib/kube/resources';
import { refusal } from '../support/api';
import { admin, full, kube, limitIn, names, olga, pete, useWorld } from './world';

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

  test.each([
    [{ name: 'kube-mine' }, [422, 'InvalidName', 'name']],
    [{ name: 'planedeck-system' }, [422, 'InvalidName', 'name']],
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
