import { expect, it } from 'vitest';
import { CONTROLLER_STATES } from '../controllers/api';
import { SERVICES } from '../schemas/enums';
import { serviceState } from './service-states';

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
