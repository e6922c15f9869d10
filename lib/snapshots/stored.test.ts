import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import type { Entitlement } from '../access/api';
import { destroyedClaim, type Claim, type Holder } from '../claims/claim';
import { clusterPath } from '../names/cluster-path';
import { isShownBy, planOf } from '../plan/plan';
import { adopterOf, adoptionEffects } from './adoption';
import { KEY_STATES, keyCheck } from './key';
import { bestOfEach, copyKey, firstOwnerOf, namedSnapshot, placementOf, type StoredSnapshot } from './stored';

const ID = '20300131-180000-5f2c9a';
const unproven = namedSnapshot(`shop-db/${ID}.jsonl.gz.age`, 9) as StoredSnapshot;
const proven = { ...unproven, namespace: 'shop', controlPlane: 'db', isProven: true };
const SHOP = { namespace: 'shop', namespaceUid: 'uid-shop', name: 'db' };
const BANK = { namespace: 'bank', namespaceUid: 'uid-bank', name: 'db' };
const heldBy = (holder: Holder | undefined): Claim => ({ path: 'shop-db', holder, seen: true, claimedAt: '' });

describe("a file's name", () => {
  test('gives its id, its path and its time, also for a copy', () => {
    const facts = { id: ID, clusterPath: 'shop-db', takenAt: '2030-01-31T18:00:00.000Z', isProven: false };
    expect([unproven, namedSnapshot(copyKey(unproven, '0a1b'), 9)]).toMatchObject([facts, facts]);
  });

  test.each([
    'README.md',
    `${ID}.jsonl.gz.age`,
    `_recovery/${ID}.jsonl.gz.age`,
    `staging/shop-db/${ID}.jsonl.gz.age`,
    `../${ID}.jsonl.gz.age`,
    `shop-db/${ID}.jsonl.gz.age.bak`,
    'shop-db/20301331-180000-5f2c9a.jsonl.gz.age',
  ])('%s is no snapshot', (key) => expect(namedSnapshot(key, 9)).toBeUndefined());

  test('a generated path says whom it was made for, whatever dashes their names have', () => {
    const label = fc.stringMatching(/^[a-z]{1,6}(-[a-z0-9]{1,5}){0,3}$/);
    fc.assert(
      fc.property(label, label, fc.integer({ min: 1, max: 5 }), (namespace, name, attempt) => {
        expect(firstOwnerOf(clusterPath({ namespace, name }, attempt).value)).toEqual({
          namespace,
          controlPlane: name,
        });
      }),
      { seed: 1 },
    );
    expect(['payments', 'shop-db-00000000'].map(firstOwnerOf)).toEqual([undefined, undefined]);
  });
});

test('of several files with one id, a newer forgery never replaces the proven one', () => {
  const elsewhere = { ...proven, clusterPath: 'adopted-1' };
  const copy = { ...proven, key: 'copy' };
  const best = (...all: StoredSnapshot[]): StoredSnapshot[] =>
    bestOfEach(all.map((snapshot, index) => ({ snapshot, modifiedAt: String(index) })));
  expect([best(proven, unproven), best(proven, elsewhere), best(proven, copy)]).toEqual([[proven], [proven], [copy]]);
});

describe('an adopted snapshot', () => {
  const CLOSED = expect.stringMatching(/^adopted-[0-9a-f]{16}$/);
  test.each<[string, StoredSnapshot, Holder, Claim | undefined, string, boolean, boolean]>([
    ['joins the control plane that has its path', proven, SHOP, heldBy(SHOP), 'shop-db', false, false],
    ['joins it without credentials if it has moved', proven, BANK, heldBy(BANK), 'shop-db', false, true],
    ['stays off a path that another tenant holds', proven, SHOP, heldBy(BANK), CLOSED, true, false],
    ['stays off a path that anyone may yet claim', proven, SHOP, undefined, CLOSED, true, false],
    ['stays off a path whose claim is unreadable', proven, SHOP, heldBy(undefined), CLOSED, true, false],
    ["keeps its own tenant's destroyed path", proven, SHOP, destroyedClaim('shop-db'), 'shop-db', true, false],
    ['does not show another tenant its path', proven, BANK, destroyedClaim('shop-db'), CLOSED, true, true],
    [
      'never passes for the original if unproven',
      { ...proven, isProven: false },
      SHOP,
      heldBy(SHOP),
      CLOSED,
      true,
      true,
    ],
  ])('%s', (_, stored, holder, claim, path, isClosed, withoutCredentials) => {
    expect(placementOf(stored, holder, claim)).toEqual({ clusterPath: path, isClosed, withoutCredentials });
  });

  test("takes the name of its path's holder only in that holder's tenant", () => {
    const claim = heldBy({ ...SHOP, name: 'renamed' });
    const names = [adopterOf(proven, SHOP, claim), adopterOf(proven, BANK, claim), adopterOf(unproven, BANK, claim)];
    expect(names.map(({ name }) => name)).toEqual(['renamed', 'db', 'adopted']);
  });

  test('has a plan that names who can read it, and that holds for no other file or reader', () => {
    const person = (name: string, level: string, only?: string[]): Entitlement =>
      ({ subject: { kind: 'User', name }, level, only }) as Entitlement;
    const people = [person('ann', 'admin'), person('bo', 'view'), person('cy', 'admin', ['db'])];
    const effectsOf = (stored: StoredSnapshot, entitled = people): ReturnType<typeof adoptionEffects> =>
      adoptionEffects(stored, BANK, placementOf(stored, BANK, undefined), entitled);
    const { effects, confirmation } = planOf(effectsOf(proven));
    expect(effects.map(({ type, who }) => who?.name ?? type)).toEqual(['bank', 'ann', 'kept']);
    expect(isShownBy(confirmation, effectsOf({ ...proven, key: 'another' }))).toBe(false);
    expect(isShownBy(confirmation, effectsOf(proven, [person('di', 'admin')]))).toBe(false);
  });
});

test('Status fails only where the key stops snapshots, and warns where it has no copy', () => {
  expect(Object.fromEntries(KEY_STATES.map((state) => [state, keyCheck({ state }).level]))).toEqual({
    given: 'ok',
    downloaded: 'ok',
    sandbox: 'ok',
    'only-in-cluster': 'warning',
    none: 'failing',
    unreadable: 'failing',
  });
});
