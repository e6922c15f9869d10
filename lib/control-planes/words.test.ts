import { expect, test } from 'vitest';
import { removalOutcome } from './words';

const asking = (services, state) => ({ serviceStates: services.map((service) => ({ service, state })) });

test.each([
  [['Controllers', 'Scheduler'], 'Running', [], 'stops the controllers and the scheduler. Without controllers'],
  [['Controllers'], 'Asleep', [], 'stops the controllers. Without controllers'],
  [['Controllers', 'Scheduler'], 'Running', ['Controllers'], 'stops the scheduler'],
  [['Controllers'], 'Running', ['Controllers'], 'stops nothing'],
  [['Controllers'], 'External', [], 'stops nothing'],
  [['Controllers', 'Workloads'], 'Off', [], 'stops nothing'],
])('removing a Registration for %j that are %s, beside one for %j, %s', (services, state, kept, expected) =>
  expect(removalOutcome(asking(services, state), [asking(kept, state)])).toContain(expected),
);
