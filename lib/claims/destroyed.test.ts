import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { destroy, fleetOf, plane, SEEDED, withDestroyed } from '@/test/support/fleet';
import { completeNew } from '../admission/defaults';
import { draftControlPlane } from '../control-planes/draft';
import { endingOf } from '../control-planes/deletion';
import { retainedClaim } from '../findings/retained';
import { choosePath, describePath } from '../fleet/choose-path';
import { guard } from '../guards/guard';
import { OPERATOR_FINALIZER } from '../kplane';
import { clusterPath } from '../names/cluster-path';
import { pathOf } from '../schemas/control-plane';
import { claimRef } from './claim';
import { destroyedIn } from './destroyed';

const DEV = { namespace: 'team-a', name: 'dev' };
const nth = (attempt) => clusterPath(DEV, attempt).value;
const ADMIN = { platformAdmin: true };

function create(fleet, input = {}) {
  const { object, problems } = draftControlPlane({ ...DEV, ...input }, fleet);
  return [pathOf(object), ...problems.map(({ code }) => code)];
}

describe('a destroyed path', () => {
  // The claim is still there, as it is for a moment after the path is recorded.
  const fleet = fleetOf({ claims: { [nth(1)]: 'team-a/dev' }, destroyed: [nth(1), 'rivals'] });

  test.each([
    ['to its own name', {}, [nth(2)]],
    ['to a manifest that pins it', { clusterPath: nth(1) }, [nth(1), 'ClusterPathDestroyed']],
    ['to an admin', { clusterPath: 'rivals', ...ADMIN }, ['rivals', 'ClusterPathDestroyed']],
    ['by reattaching', { clusterPath: nth(1), ...ADMIN, reattach: true }, [nth(1), 'ClusterPathDestroyed']],
    ['to a tenant, who learns nothing of it', { clusterPath: 'rivals' }, ['rivals', 'CustomClusterPath']],
  ])('is not given %s', (_, input, expected) => {
    expect(create(fleet, input)).toEqual(expected);
  });

  test('is not given by the webhook, nor by repairing a path', () => {
    expect(pathOf(completeNew(plane('team-a/dev'), undefined, fleet))).toBe(nth(2));
    const [previous, object] = ['root', 'rivals'].map((path) => plane('team-a/dev', { path }));
    const problems = guard({ action: 'update', object, previous, repair: ADMIN }, fleet);
    expect(problems.map(({ code }) => code)).toEqual(['ClusterPathDestroyed']);
  });

  test('is no retained data, and an object that kubectl put on it is at fault but can be deleted', () => {
    expect(retainedClaim(nth(1), fleet)).toBeUndefined();
    const object = plane('team-a/dev', { path: nth(1), deletionPolicy: 'Destroy' });
    const codes = (action) => guard({ action, object }, fleet).map(({ code }) => code);
    expect([codes('inspect'), codes('delete')]).toEqual([['ClusterPathDestroyed'], []]);
  });

  test('is passed over whichever of the earlier ones were destroyed', () => {
    fc.assert(
      fc.property(fc.uniqueArray(fc.integer({ min: 1, max: 20 })), (attempts) => {
        const world = fleetOf({ destroyed: attempts.map(nth) });
        const [path, ...problems] = create(world);
        expect(attempts.map(nth)).not.toContain(path);
        expect(problems).toEqual([]);
      }),
      SEEDED,
    );
  });

  test('is read from a record of any version, however it was edited', () => {
    const record = { metadata: { name: 'x' }, data: { paths: ' a\r\n\r\nb' } };
    expect([...destroyedIn(withDestroyed(record, 'c'))]).toEqual(['a', 'b', 'c']);
  });
});

test('a name that was destroyed 2,000 times takes 16 records and a few look-ups', () => {
  const fleet = fleetOf();
  for (let attempt = 1; attempt <= 2000; attempt++) destroy(fleet, nth(attempt));
  expect(fleet.destroyedRecords.size).toBe(16);
  expect(JSON.stringify([...fleet.destroyedRecords.values()]).length).toBeLessThan(50_000);

  let lookUps = 0;
  const counting = { ...fleet.claims, of: (path) => (lookUps++, fleet.claims.of(path)) };
  expect(choosePath(DEV, fleet, counting).value).toBe(nth(2001));
  expect(lookUps).toBeLessThan(25);
  expect(describePath(DEV, nth(2001))).toEqual(clusterPath(DEV, 2001));
});

describe('a path whose Destroy nobody saw end', () => {
  const fleet = fleetOf({ claims: { [nth(1)]: 'team-a/dev' } });
  const record = fleet.claimRecords.get(claimRef(nth(1)));
  fleet.claimRecords.set({ ...record, data: { ...record.data, underDestroy: 'true' } });

  test.each([
    ['is not where its name goes', {}, [nth(2)]],
    ['is refused to its own manifest', { clusterPath: nth(1) }, [nth(1), 'ClusterPathDestroyed']],
    ['can be reattached by an admin', { clusterPath: nth(1), ...ADMIN, reattach: true }, [nth(1), 'RetainedData']],
  ])('%s', (_, input, expected) => {
    expect(create(fleet, input)).toEqual(expected);
  });
});

test('a live control plane under Destroy is previewed on the path that it has', () => {
  const fleet = fleetOf({ claims: { [nth(1)]: 'team-a/dev' }, planes: [plane('team-a/dev', { path: nth(1) })] });
  const record = fleet.claimRecords.get(claimRef(nth(1)));
  fleet.claimRecords.set({ ...record, data: { ...record.data, underDestroy: 'true' } });
  expect(create(fleet)).toEqual([nth(1), 'AlreadyExists']);
});

describe('how a control plane ended', () => {
  const status = { kubeconfigSecretRef: { namespace: 'home' } };
  const finalizers = [OPERATOR_FINALIZER];
  const deleting = (key, more = {}) =>
    plane(key, {
      path: 'p',
      metadata: { deletionTimestamp: 'now', finalizers },
      deletionPolicy: 'Destroy',
      status,
      ...more,
    });
  const erased = { claimedAt: '', byHolder: true, underDestroy: true, managementNamespace: 'home' };
  const kept = { claimedAt: '', byHolder: true, underDestroy: false };
  const lingering = deleting('a/x', { metadata: { deletionTimestamp: 'now', finalizers: ['other'] } });

  test.each([
    ['finalized under Destroy', deleting('a/x'), undefined, [], erased],
    ['finalized, and held by another finalizer', deleting('a/x'), lingering, [], erased],
    ['and then let go by that one', lingering, undefined, [], undefined],
    ['still being finalized', deleting('a/x'), deleting('a/x'), [], undefined],
    ['finalized under Retain', deleting('a/x', { deletionPolicy: 'Retain' }), undefined, [], kept],
    ['deleted with no finalizer', deleting('a/x', { metadata: {} }), undefined, [], kept],
    ['stripped of its finalizer', deleting('a/x', { metadata: { finalizers } }), plane('a/x'), [], undefined],
    ['with no sign of a namespace', deleting('a/x', { status: {} }), undefined, [], { ...kept, underDestroy: true }],
    ["on another's retained data", deleting('b/y'), undefined, [], { ...erased, byHolder: false }],
    ["on another's live data", deleting('b/y'), undefined, [plane('a/x', { path: 'p' })], undefined],
  ])('%s', (_, previous, next, planes, expected) => {
    expect(endingOf(next, previous, fleetOf({ claims: { p: 'a/x' }, planes }))).toEqual(expected);
  });
});
