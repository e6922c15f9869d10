import { expect, test } from 'vitest';
import { verdictOf } from './verdict';

const NOW = Date.parse('2026-03-01T12:00:00Z');
const HEALTHY = {
  status: 'ready',
  reason: 'Reconciled',
  ready: true,
  frozen: false,
  controllers: { state: 'Running' },
  addons: [{ name: 'apis', state: 'Applied' }],
  problems: [],
};
const deleting = (since: string) => ({ status: 'deleting', deletion: { since, finalizers: [] } });

test.each([
  [{}, [], 'good', 'It is working'],
  [{ controllers: { state: 'Asleep' } }, ['info'], 'good', 'It is working'],
  [{ addons: [{ name: 'apis', state: 'Pending' }] }, [], 'good', 'It is working'],
  [{ controllers: { state: 'Off', offer: 'add' } }, [], 'good', 'It is working, without controllers'],
  [
    { controllers: { state: 'Off', offer: 'start' } },
    [],
    'warn',
    'It is running, but its controllers are waiting for an owner',
  ],
  [{ controllers: { state: 'Failing' } }, ['warning'], 'bad', 'It is running, but its controllers are failing'],
  [{ addons: [{ name: 'apis', state: 'Conflict' }] }, [], 'warn', 'It is running, but needs attention'],
  [{ problems: [{ code: 'ClassNotAllowed' }] }, [], 'warn', 'It is running, but needs attention'],
  [{}, ['warning'], 'warn', 'It is running, but needs attention'],
  [{ frozen: true }, ['warning'], 'warn', 'It is frozen, so you can read it but not change it'],
  [{ frozen: true }, ['critical'], 'bad', 'It is running, but has a critical problem'],
  [{ status: 'pending', ready: false }, ['warning'], 'waiting', 'It is not ready yet'],
  [{ status: 'pending', ready: false }, ['critical'], 'bad', 'It is not ready, and has a critical problem'],
  [{ status: 'pending' }, [], 'waiting', 'Its latest change is waiting for the operator'],
  [{ status: 'failing', reason: 'ClassNotFound', ready: false }, ['critical'], 'bad', 'It is not working'],
  [{ status: 'failing', reason: 'AddonFailed', ready: false }, [], 'bad', 'Its setup could not be finished'],
  [deleting('2026-03-01T11:59:30Z'), [], 'waiting', 'It is being deleted'],
  [deleting('2026-03-01T11:58:00Z'), [], 'warn', 'Its deletion is stuck'],
])('%j with the findings %j is %s: %s', (changes, severities, tone, headline) => {
  const findings = severities.map((severity) => ({ severity }));
  expect(verdictOf({ ...HEALTHY, ...changes }, findings, NOW)).toEqual({ tone, headline });
});
