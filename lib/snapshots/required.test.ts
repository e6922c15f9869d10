import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { ago, NOW, World } from '@/test/routing/world';
import { claimRef } from '../claims/claim';
import { schedulesOf, sourcesToRemember } from '../fleet/schedules';
import { FleetTable } from '../fleet/table';
import { nextToStart } from '../jobs/slots';
import { mergePatched } from '../kube/merge-patch';
import { BLUEPRINT_ANNOTATION, writeRecord } from '../schemas/blueprint-record';
import { scheduleAnnotations } from '../schemas/lifetime';
import { allowanceFor, NO_ROOM, useOf } from './limit';
import { erasedByChange, requirementsOn } from './required';
import { nextSnapshotAt, pushedOut, takenFor } from './retention';
import { formatSize, parseSize } from './size';
import { standingOf } from './standing';

const [HOUR, DAY, MIB] = [3600, 86_400, 2 ** 20];
const GOLD = 'class/gold';
const DEV = { namespace: 'a', name: 'dev' };
const schedule = (source, every, keep) => ({ source, every, keep });
const taken = (hours, scheduledFor = [GOLD], more = {}) => ({
  id: `${hours}h`,
  purpose: 'scheduled',
  scheduledFor,
  phase: 'Succeeded',
  skippedCount: 0,
  clusterPath: 'dev',
  holder: DEV,
  history: [{ at: ago(hours * HOUR) }],
  ...more,
});
const idsOf = (snapshots) => snapshots.map(({ id }) => id);

const fromBlueprint = (record) => {
  const applied = { controlPlane: { metadata: {}, spec: {} } };
  return { metadata: { annotations: { [BLUEPRINT_ANNOTATION]: record && writeRecord({ ...record, applied }) } } };
};
const inClass = (name) => ({ spec: { classRef: name && { name } } });

/** a/dev is of the class gold. `edit` changes it as kubectl could, and then does what the leader would. */
function setUp() {
  const world = new World();
  const { fleet } = world;
  const setClass = (name, required) =>
    fleet.classes.set(
      mergePatched({ metadata: { name }, spec: {} }, { metadata: { annotations: scheduleAnnotations(required) } }),
    );
  setClass('gold', { every: DAY, keep: 7 });
  setClass('frequent', { every: HOUR, keep: 7 });
  setClass('platinum', { every: 12 * HOUR, keep: 14 });
  const variants = [{ name: 'prod', snapshotSchedule: { every: '1h' } }];
  const spec = { controlPlane: { snapshotSchedule: { every: '7d', keep: 4 } }, variants };
  fleet.clusterBlueprints.set({ metadata: { name: 'shared' }, spec });
  fleet.clusterBlueprints.set({
    metadata: { name: 'closed' },
    spec: { ...spec, namespaceSelector: { matchLabels: { a: 'b' } } },
  });
  for (const namespace of ['a', 'b'])
    fleet.blueprints.set({
      metadata: { namespace, name: 'local' },
      spec: { controlPlane: { snapshotSchedule: { every: '1d', keep: 60 } } },
    });
  world.apply('a/dev', inClass('gold').spec);
  const plane = () => fleet.controlPlanes.get(DEV);
  function edit(patch) {
    fleet.controlPlanes.set(mergePatched(plane(), patch));
    const scheduleSources = sourcesToRemember(plane(), fleet).join(' ');
    fleet.claimRecords.set(mergePatched(fleet.claimRecords.get(claimRef('dev')), { data: { scheduleSources } }));
  }
  edit({});
  return { world, fleet, edit, setClass, sources: () => schedulesOf(plane(), fleet).map(({ source }) => source) };
}

describe('the schedules of a control plane in the class gold', () => {
  test.each([
    ['nothing', [], [GOLD]],
    ['one of its own', [{ metadata: { annotations: scheduleAnnotations({ every: HOUR, keep: 1 }) } }], [GOLD, 'own']],
    ['no class', [inClass(null)], [GOLD]],
    ['a class that reaches less far back', [inClass('frequent')], ['class/frequent', GOLD]],
    ['a class that requires more', [inClass('platinum')], ['class/platinum']],
    ['that class, and then none', [inClass('platinum'), inClass(null)], ['class/platinum']],
    ['a variant', [fromBlueprint({ name: 'shared', variant: 'prod' })], [GOLD, 'blueprint//shared/prod']],
    [
      'a blueprint, and then none',
      [fromBlueprint({ name: 'shared' }), fromBlueprint(null)],
      [GOLD, 'blueprint//shared/'],
    ],
    ['a blueprint that is not open to it', [fromBlueprint({ name: 'closed' })], [GOLD]],
    ["another tenant's blueprint", [fromBlueprint({ namespace: 'b', name: 'local' })], [GOLD]],
    [
      "no class, and the tenant's own blueprint that requires more",
      [{ ...inClass(null), ...fromBlueprint({ namespace: 'a', name: 'local' }) }],
      ['blueprint/a/local/', GOLD],
    ],
  ])('after it is given %s', (_, patches, expected) => {
    const { edit, sources } = setUp();
    patches.forEach(edit);
    expect(sources()).toEqual(expected);
  });

  test('a class that has stopped requiring snapshots is forgotten', () => {
    const { edit, setClass, sources } = setUp();
    edit(inClass(null));
    setClass('gold', null);
    edit({});
    setClass('gold', { every: DAY, keep: 7 });
    expect(sources()).toEqual([]);
  });

  test('its snapshots are required while they are kept, and after a deletion for as long as they would have been', () => {
    const { fleet, setClass } = setUp();
    setClass('gold', { every: DAY, keep: 2 });
    const journals = [taken(0, ['own']), taken(1), taken(100), taken(200, [GOLD, 'own'])];
    const required = () => idsOf(journals.filter((each) => requirementsOn(each, journals, fleet, NOW).length > 0));
    expect(required()).toEqual(['1h', '100h']);
    fleet.controlPlanes.delete(DEV);
    expect(required()).toEqual(['1h']);
  });

  test('the fleet sorts and filters by the last snapshot, and a rival on the path is not told of it', () => {
    const { world, fleet } = setUp();
    const table = new FleetTable(fleet);
    const names = (query) => table.query(query, 'all').items.map(({ namespace, name }) => `${namespace}/${name}`);
    for (const key of ['a/old', 'b/dev']) world.apply(key);
    expect(names({ sort: '-snapshot' })).toEqual(['a/dev', 'a/old', 'b/dev']);
    const before = (seconds) => new Date(Date.now() - seconds * 1000).toISOString();
    fleet.snapshotStandings.set({ metadata: { name: 'dev' }, lastCompleteAt: before(HOUR) });
    fleet.snapshotStandings.set({ metadata: { name: 'old' }, lastCompleteAt: before(2 * DAY) });
    expect(names({ sort: '-snapshot' })).toEqual(['b/dev', 'a/old', 'a/dev']);
    expect(names({ snapshotOlderThan: DAY })).toEqual(['a/old', 'b/dev']);
    expect(names({ snapshotOlderThan: 'never' })).toEqual(['b/dev']);
  });

  test('a running audit follows the class and the snapshots', () => {
    const { world, fleet, setClass } = setUp();
    fleet.snapshotStoreState = () => 'on';
    const audit = world.audit();
    const isOverdue = () => world.findings(undefined, audit).some(({ code }) => code === 'SnapshotOverdue');
    const seen = [isOverdue()];
    fleet.snapshotStandings.set({ metadata: { name: 'dev' }, lastCompleteAt: ago(2 * HOUR) });
    seen.push(isOverdue());
    setClass('gold', { every: HOUR, keep: 7 });
    expect([...seen, isOverdue()]).toEqual([true, false, true]);
  });
});

test("whatever a tenant's own schedule is, the class has the same snapshots as without it", () => {
  const anySchedule = (source) =>
    fc
      .tuple(fc.integer({ min: 1, max: 6 }), fc.integer({ min: 1, max: 5 }))
      .map(([hours, keep]) => schedule(source, hours * HOUR, keep));
  function ofClassAfter(periods) {
    let journals = [];
    let hours = 60;
    for (const schedules of periods)
      for (const end = hours - 20; hours > end; hours--) {
        const due = schedules.filter((each) => nextSnapshotAt(journals, each) <= NOW - hours * HOUR * 1000);
        if (due.length > 0)
          journals.push(
            taken(
              hours,
              due.map(({ source }) => source),
            ),
          );
        const gone = pushedOut(journals, schedules);
        journals = journals.filter((each) => !gone.includes(each));
      }
    return idsOf(takenFor(GOLD, journals));
  }
  const property = fc.property(
    anySchedule(GOLD),
    fc.array(anySchedule('own'), { minLength: 3, maxLength: 3 }),
    (required, own) => {
      const alone = ofClassAfter(own.map(() => [required]));
      expect(ofClassAfter(own.map((each) => [required, each])).slice(0, required.keep)).toEqual(alone);
    },
  );
  fc.assert(property, { seed: 7, numRuns: 50 });
});

test.each([
  ['keeping more', [DAY, 5], []],
  ['taking fewer', [2 * DAY, 3], []],
  ['keeping fewer', [DAY, 2], ['50h']],
  ['taking more, which reach less far back', [12 * HOUR, 3], ['50h']],
  ['taking many more', [HOUR, 3], ['26h', '50h']],
  ['taking more, and keeping more', [12 * HOUR, 6], []],
])('in place of three daily snapshots, %s erases what it says', (_, [every, keep], erased) => {
  const journals = [taken(2), taken(26), taken(50), taken(74, [GOLD, 'own'])];
  expect(idsOf(erasedByChange([schedule(GOLD, DAY, 3)], [schedule(GOLD, every, keep)], () => journals, NOW))).toEqual(
    erased,
  );
});

describe('the limit', () => {
  const sized = (mebibytes, scheduledFor = undefined) => ({ scheduledFor, file: { bytes: mebibytes * MIB } });
  test.each([
    ['there is room', [sized(3), sized(0.01)], undefined, [], 6],
    ['it is exceeded', [sized(12)], undefined, [], 0],
    ['a schedule replaces one', [sized(12), sized(2, ['own'])], ['own'], [sized(2, ['own'])], 2],
    ["the tenant's snapshots fill it, and a class asks", [sized(10), sized(4, [GOLD])], [GOLD], [], 6],
    ["they fill it, and the tenant's blueprint asks", [sized(10)], ['blueprint/a/local/'], [], 0],
    ['required snapshots fill it', [sized(10, [GOLD])], [GOLD], [], 0],
  ])('of 10 MiB, where %s', (_, stored, scheduledFor, replaces, allowed) =>
    expect(allowanceFor({ scheduledFor }, 10 * MIB, useOf(stored), replaces) / MIB).toBe(allowed),
  );

  test.each([
    ['20Gi', '20 GiB'],
    [' 1.5Mi ', '1.5 MiB'],
    ['1T', '931.3 GiB'],
    ...['', '20', '20GB', '-1Gi', '1e9', '5000000000m', '99999999Ti'].map((text) => [text, undefined]),
  ])('%j is %s', (text, words) => expect(parseSize(text) && formatSize(parseSize(text))).toBe(words));
});

test.each([
  [[taken(1, [GOLD], { phase: 'Running' }), taken(2)], 2, undefined],
  [[taken(1, [GOLD], { skippedCount: 1 }), taken(2)], 2, 'partial'],
  [[taken(1, [GOLD], { phase: 'Failed', error: `${NO_ROOM}.` })], undefined, 'no-room'],
  [[taken(1, [], { purpose: 'manual' }), taken(2, [GOLD], { phase: 'Failed' })], 1, undefined],
  [[taken(1, [], { purpose: 'manual', phase: 'Failed' }), taken(2)], 2, undefined],
])('how snapshots stand (%#)', (journals, hours, trouble) =>
  expect(standingOf(journals)).toEqual({ lastCompleteAt: hours && ago(hours * HOUR), trouble }),
);

test("scheduled snapshots take none of a person's slots", () => {
  const job = (clusterPath, tenant, isScheduled) => ({
    clusterPath,
    tenant,
    organisation: tenant,
    isScheduled,
    runningMs: 0,
  });
  const running = ['a', 'a', 'b', 'b'].map((tenant, index) => job(`path-${index}`, tenant, true));
  const [scheduled, asked] = [job('x', 'c', true), job('y', 'a', false)];
  expect([nextToStart([scheduled, asked], running), nextToStart([scheduled], running)]).toEqual([asked, undefined]);
});
