import { expect, test } from 'vitest';
import { faultOf, namespaceGoing, unknownKind, verdictOn } from './faults';

const TERMINATING =
  'configmaps "b" is forbidden: unable to create new content in namespace a because it is being terminated';

test.each([
  [
    409,
    'Apply failed with 1 conflict: conflict with "kubectl-patch" using v1: .data.level',
    'Conflict',
    /^In ConfigMap a\/b, the manager "kubectl-patch" has set the field data.level to something else\. Removing the field .* is enough.*Only a platform admin/,
  ],
  [
    409,
    'Apply failed with 3 conflicts: conflicts with "x" using v1 at 2030-01-01T10:00:00Z:\n- .data.a\n- .data.b\nconflicts with "y":\n- .data.c',
    'Conflict',
    /"x" has set the fields data.a.* data.b to something else, and the manager "y" has set the field data.c /,
  ],
  [
    409,
    'Apply failed with 1 conflict: conflict with "planedeck-addon:mesh": .data.a',
    'Conflict',
    /the add-on mesh has set .* One of the two add-ons/,
  ],
  [
    500,
    'failed to create typed patch object (a/b; /v1, Kind=ConfigMap): .dtaa: field not declared in schema',
    'Failed',
    /^ConfigMap a\/b does not fit the schema of its kind: .dtaa: field not declared in schema\. This lasts until .* can change an add-on\.$/,
  ],
  [422, 'data: Forbidden: field is immutable', 'Failed', /immutable\. This lasts until/],
  [403, TERMINATING, 'Failed', /^Namespace a is being deleted, .* controllers .* not running\./],
  [503, 'try later', 'Pending', /try later\. Planedeck keeps trying\.$/],
])('the answer %i %j', (status, message, state, reason) => {
  expect(verdictOn([faultOf('ConfigMap a/b', { status, message }, false)], true)).toEqual({
    state,
    reason: expect.stringMatching(reason),
  });
});

test.each([
  [false, true, 'Failed'],
  [false, false, 'Failed'],
  [true, true, 'Pending'],
])('a namespace that is being deleted is named once (controllers: %s, early: %s)', (hasControllers, isEarly, state) => {
  const faults = [
    namespaceGoing('a', hasControllers),
    faultOf('ConfigMap a/b', { status: 403, message: TERMINATING }, hasControllers),
  ];
  const verdict = verdictOn(faults, isEarly);
  expect([verdict.state, verdict.reason.match(/being deleted/g).length]).toEqual([state, 1]);
});

test.each([
  ['v1', false],
  ['apps/v1', false],
  ['networking.k8s.io/v1', false],
  ['gateway.networking.k8s.io/v1', true],
  ['example.com/v1', true],
])('an unknown kind in %s', (apiVersion, mayNeedCrd) => {
  const { advice } = unknownKind({ apiVersion, kind: 'Thing', name: 'x' });
  expect([/spelling/.test(advice), /CRD/.test(advice)]).toEqual([true, mayNeedCrd]);
});
