import { expect, it } from 'vitest';
import { CONTROLLER_STATES } from '../controllers/api';
import { SERVICES } from '../schemas/enums';
import { isServedByPlanedeck, serviceState } from './service-states';
import { SCHEDULER_ELSEWHERE } from './words';

it.each([
  ['Off', []],
  ['Starting', []],
  ['Failing', []],
  ['Running', ['Controllers', 'Scheduler']],
  ['Asleep', ['Controllers', 'Scheduler']],
  ['External', ['Controllers']],
] as const)('while the controllers are %s, %j are provided', (state, provided) =>
  expect(SERVICES.filter((service) => serviceState(service, { state }).provided)).toEqual(provided),
);

it.each(CONTROLLER_STATES)('while the controllers are %s, Workloads are Off for a reason of their own', (state) =>
  expect(serviceState('Workloads', { state, reason: 'Any.' })).toMatchObject({
    state: 'Off',
    reason: expect.stringContaining('Nodes'),
  }),
);

it.each([
  [['Controllers', 'Scheduler'], { state: 'Running' }, true],
  [['Controllers'], { state: 'Asleep' }, true],
  [['Controllers', 'Scheduler'], { state: 'Running', reason: SCHEDULER_ELSEWHERE }, false],
  [['Controllers', 'Workloads'], { state: 'Running' }, false],
  [['Controllers'], { state: 'External' }, false],
  [['Controllers'], { state: 'Off' }, false],
  [undefined, { state: 'Running' }, false],
])('a Registration for %j with %j is served by Planedeck alone: %s', (services, view, expected) =>
  expect(isServedByPlanedeck({ spec: { services } }, view)).toBe(expected),
);
