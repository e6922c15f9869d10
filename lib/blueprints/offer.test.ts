import { expect, test } from 'vitest';
import { offeredAmong, startingChoice } from './offer';

const choice = (variant = undefined, { policy = 'Retain', code = undefined, ...more } = {}) => ({
  variant,
  deletionPolicy: { policy },
  problems: code ? [{ code, blocking: true }] : [],
  ...more,
});
const shared = (...choices) => ({ name: 'shared', choices });
const own = (...choices) => ({ namespace: 'team', name: 'own', choices });

test.each([
  ['there is none', [], true, ' '],
  ['the default is safe', [shared(choice('small'), choice())], true, 'shared '],
  ['the default erases', [shared(choice(undefined, { policy: 'Destroy' }), choice('kept'))], true, 'shared kept'],
  ['the default expires', [shared(choice(undefined, { lifetime: '1d' }), choice('kept'))], true, 'shared kept'],
  ['the tenant has its own', [shared(choice()), own(choice())], true, 'team/own '],
  ['no tenant is named yet', [own(choice()), shared(choice())], false, 'shared '],
  ['its own cannot be used', [own(choice(undefined, { code: 'Invalid' })), shared(choice())], true, 'shared '],
  ['no class of it is allowed', [shared(choice(undefined, { code: 'ClassNotAllowed' }))], true, ' '],
])('the choice to start with, where %s', (_, blueprints, hasTenant, expected) => {
  const { blueprint, variant } = startingChoice(offeredAmong(blueprints, hasTenant));
  expect(`${blueprint} ${variant}`).toBe(expected);
});
