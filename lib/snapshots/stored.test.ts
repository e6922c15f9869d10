import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import type { Entitlement } from '../access/api';
import { destroyedClaim, type Claim, type Holder } from '../claims/claim';
import { clusterPath } from '../names/cluster-path';
import { isShownBy, planOf } from '../plan/plan';
import { adoptedRecord, adopterOf, adoptionEffects, placementOf } from './adoption';
import { newJournal, type SnapshotJournal } from './journal';
import { KEY_STATES, keyCheck } from './key';
import { outdatedJobs } from './retention';
import { bestOfEach, copyKey, firstOwnerOf, namedSnapshot, type StoredSnapshot } from './stored';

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
  const elsewhere = { ...proven, purpose: 'uploaded' as const };
  const copy = { ...proven, key: 'copy' };
  const best = (...all: StoredSnapshot[]): StoredSnapshot[] =>
    bestOfEach(all.map((snapshot, index) => ({ snapshot, modifiedAt: String(index) })));
  expect([best(proven, unproven), best(proven, elsewhere), best(proven, copy)]).toEqual([[proven], [proven], [copy]]);
});

describe('an adopted snapshot', () => {
  test.each<[string, StoredSnapshot, Holder, Claim | undefined, string, boolean]>([
    ['joins the control plane that has its path', proven, SHOP, heldBy(SHOP), 'shop-db', false],
    ['joins it without credentials if it has moved', proven, BANK, heldBy(BANK), 'shop-db', true],
    ['stays off a path that another tenant holds', proven, SHOP, heldBy(BANK), 'uploads.uid-shop', false],
    ['stays off a path that anyone may yet claim', proven, SHOP, undefined, 'uploads.uid-shop', false],
    ['stays off a path whose claim is unreadable', proven, SHOP, heldBy(undefined), 'uploads.uid-shop', false],
    ["keeps its own tenant's destroyed path", proven, SHOP, destroyedClaim('shop-db'), 'shop-db', false],
    ['does not show another tenant its path', proven, BANK, destroyedClaim('shop-db'), 'uploads.uid-bank', true],
    ['is an upload if unproven', { ...proven, isProven: false }, SHOP, heldBy(SHOP), 'uploads.uid-shop', true],
  ])('%s', (_, stored, holder, claim, clusterPath, withoutCredentials) => {
    expect(placementOf(stored, holder, claim)).toMatchObject({ clusterPath, withoutCredentials });
  });

  test('is not removed at once, however old it is', () => {
    const history = [{ at: '2020-01-01T00:00:00.000Z', by: 'ann', action: 'asked' }];
    const start = newJournal({ clusterPath: 'shop-db', holder: SHOP }, 'ann');
    const old: SnapshotJournal = {
      ...start,
      phase: 'Succeeded',
      purpose: 'clone',
      history,
      destroyedAt: history[0]?.at,
    };
    for (const claim of [heldBy(SHOP), destroyedClaim('shop-db'), undefined]) {
      const record = adoptedRecord(old, placementOf(proven, SHOP, claim), 'admin');
      expect(outdatedJobs([record], { isDestroyed: claim?.destroyed ?? false, now: Date.now() })).toEqual([]);
    }
  });

  test("takes the name of its path's holder only in that holder's tenant", () => {
    const claim = heldBy({ ...SHOP, name: 'renamed' });
    const names = [adopterOf(proven, SHOP, claim), adopterOf(proven, BANK, claim), adopterOf(unproven, BANK, claim)];
    expect(names.map(({ name }) => name)).toEqual(['renamed', 'db', '']);
  });

  test('has a plan that names who can read it, and that holds for no other file or reader', () => {
    const person = (name: string, level: string, only?: string[]): Entitlement =>
      ({ subject: { kind: 'User', name }, level, only }) as Entitlement;
    const people = [person('ann', 'admin'), person('bo', 'view'), person('cy', 'admin', ['db'])];
    const effectsOf = (stored: StoredSnapshot, entitled = people): ReturnType<typeof adoptionEffects> =>
      adoptionEffects(stored, placementOf(stored, BANK, undefined), entitled);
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
