import { expect, test } from 'vitest';
import { fleetOf } from '@/test/support/fleet';
import { Tree } from '../tenants/tree';
import { Forest } from '../tenants/forest';
import { planRelink } from './plan';
import { gainsOf } from './words';

test('the preview names the projects that come back, and a share that has been given away meanwhile', () => {
  const entries = [
    { name: 'globex', uid: 'a', quota: 40 },
    { name: 'restored', uid: 'earlier', parent: 'globex', quota: 24 },
    { name: 'below', uid: 'c', parent: 'restored', quota: 1 },
    { name: 'grown', uid: 'd', parent: 'globex', quota: 20 },
  ];
  const fleet = fleetOf({ namespaces: entries.map(({ name, uid }) => ({ name, uid: uid.replace('earlier', 'b') })) });
  const plan = planRelink(new Forest(fleet.namespaces), fleet, new Tree(entries));
  expect(plan.map(({ view }) => gainsOf(view))).toEqual([
    [
      'Its place as a project of globex, with a quota of 24',
      'Its 1 project, in which its members have their roles again',
      expect.stringContaining('hold 4 more than its quota'),
    ],
  ]);
});
