import { expect, test } from 'vitest';
import { issue, judge } from '../migration/issue';
import { entryOf, ERROR_CODES, FINDING_CODES, findingCodeOf } from './catalogue';
import { SEVERITIES } from './severity';

test('a problem that the audit reports under another code names a finding', () => {
  const renamed = ERROR_CODES.filter((code) => entryOf(code).reportedAs);
  expect(Object.fromEntries(renamed.map((code) => [code, findingCodeOf(code)]))).toEqual({
    ClusterPathClaimed: 'ClusterPathShared',
    HostnameTemplateUnusable: 'InvalidGeneratedName',
    InvalidEndpointUrl: 'EndpointHostUnknown',
    InvalidName: 'InvalidGeneratedName',
  });
});

test('findings are listed worst first, which a badge relies on', () => {
  const ranks = FINDING_CODES.map((code) => SEVERITIES.indexOf(entryOf(code).finding.severity));
  expect(ranks).toEqual([...ranks].sort());
});

test.each([
  ['ClusterPathShared', [], 'blockers'],
  ['ClusterPathShared', ['ClusterPathShared'], 'blockers'],
  ['GitOpsManaged', [], 'blockers'],
  ['GitOpsManaged', ['GitOpsManaged'], 'warnings'],
  ['HostnameShared', [], 'warnings'],
  ['ClassNotFound', [], 'warnings'],
])('in a plan, %s with %j acknowledged is among the %s', (code, acknowledged, list) => {
  expect(judge(issue(code, ['dev']), acknowledged)).toMatchObject({ blockers: [], warnings: [], [list]: [{ code }] });
});
