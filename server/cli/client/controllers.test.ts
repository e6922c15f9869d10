import { expect, test } from 'vitest';
import { controllersPermission, describeDenial } from '@/lib/rbac/permissions';
import { describeControllers } from './controllers';

const at = { namespace: 'team', name: 'dev' };

test.each([
  ['an owner', null, /^To start them: planedeck controllers team\/dev --start$/],
  ['an editor', describeDenial(controllersPermission(at)), /^Ask an owner of \S+ to do this/],
])('%s is told a way on that works, on a line of its own', (_, denial, last) => {
  const lines = describeControllers(at, { state: 'Off', reason: 'They wait.', offer: 'start' }, denial).split('\n');
  expect(lines).toEqual([
    'The controllers of team/dev are Off.',
    'They wait.',
    expect.stringMatching(/^Without controllers/),
    expect.stringMatching(last),
  ]);
});
