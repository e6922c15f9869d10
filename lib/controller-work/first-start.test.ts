import { expect, test } from 'vitest';
import { startsUnasked } from './first-start';

const NOW = Date.parse('2030-01-01T12:00:00Z');
const ago = (seconds) => new Date(NOW - seconds * 1000).toISOString();
const situation = ({ age = 5, askedAgo = age, filledAt = undefined }) => ({
  controlPlane: { metadata: { name: 'a', uid: 'u', creationTimestamp: ago(age) }, spec: {} },
  registrations: [{ metadata: { name: 'r', creationTimestamp: ago(askedAgo) }, spec: { services: ['Controllers'] } }],
  filledAt,
});

const HELD = {
  nothing: { isFurniture: true },
  content: {},
  'a CronJob': { fires: true },
  'a deletion': { fate: 'terminating' },
};

test.each([
  ['made with its Registration', {}, 4, ['nothing', 'content', 'a CronJob']],
  ['from before an upgrade', { age: 86_400 }, 86_400, ['nothing']],
  ['given its Registration later', { age: 120, askedAgo: 5 }, 120, ['nothing']],
  ['brought back on older data', {}, 3600, ['nothing', 'content']],
  ['brought back after a move', { movedAt: ago(600) }, 3600, ['nothing', 'content']],
  ['made again by a move', { movedAt: ago(1) }, 3600, ['nothing']],
  ['cloned', { filledAt: ago(1) }, 4, ['nothing', 'content']],
  ['cloned, which took an hour', { age: 3600, filledAt: ago(1) }, 3600, ['nothing', 'content']],
  ['cloned before an upgrade', { age: 86_400, filledAt: ago(86_000) }, 86_400, ['nothing']],
])('a control plane that was %s (%j, data of %d s) needs no owner if it holds %j', (_, given, dataAge, expected) => {
  const system = { type: 'namespaces', name: 'kube-system', uid: 's', createdAt: ago(dataAge), isFurniture: true };
  const starts = (held, unlisted = []) => {
    const objects = [system, { type: 'things', name: 'a', uid: 'a', ...HELD[held] }];
    const contents = { kinds: [], objects: objects.map((each) => ({ ...each, references: [] })), unlisted };
    return startsUnasked(situation(given), contents, NOW, given.movedAt);
  };
  expect(Object.keys(HELD).filter((held) => starts(held))).toEqual(expected);
  expect(starts('nothing', ['widgets.example.com'])).toBe(false);
});
