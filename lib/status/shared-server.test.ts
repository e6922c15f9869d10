import { expect, test } from 'vitest';
import { serverDeployment } from '@/test/routing/objects';
import { combine, updatedAnswers } from '../routing/server-report';
import { destroyCheck, impersonationCheck, sharedServerCheck } from './shared-server';

test.each([
  [[], [], 'warning'],
  [['unknown'], [], 'warning'],
  [['unknown', 'admitted'], [], 'failing'],
  [['admitted', 'refused'], [], 'ok'],
  [['refused'], [{ origin: 'https://api.test', fault: 'CERT_HAS_EXPIRED' }], 'warning'],
])('the answers %j with the certificates %j are %s', (answers, untrusted, level) => {
  const strangers = combine(answers.map((answer) => ({ answer, detail: '' })));
  const check = sharedServerCheck({ strangers, untrusted });
  expect([check.level, Boolean(check.remedy)]).toEqual([level, level !== 'ok']);
  expect(check.summary.includes('unknown')).toBe(strangers.answer === 'unknown');
});

test.each([
  [[], [], 'warning', /is unknown/],
  [[], ['stopped', 'stopped'], 'ok', /^No Ready/],
  [[], ['stopped', 'unknown'], 'warning', /^Whether impersonation passes through way 1 is unknown/],
  [[], ['passed', 'unknown'], 'warning', /reached .* through way 0\. .* way 1 is unknown/],
  [['passed'], ['unknown'], 'warning', /reached .* through way 0\.$/],
  [['stopped'], ['unknown'], 'warning', /is unknown/],
  [['passed'], ['stopped'], 'ok', /^No Ready/],
])('impersonation that was %j and is now %j is %s', (known, fresh, level, summary) => {
  const ways = (answers) => answers.map((answer, index) => ({ way: `way ${index}`, answer }));
  const check = impersonationCheck(updatedAnswers(ways(known), ways(fresh)));
  expect([check.level, [check.summary, ...(check.details ?? [])].join(' ')]).toEqual([
    level,
    expect.stringMatching(summary),
  ]);
  expect(Boolean(check.remedy)).toBe(level !== 'ok');
});

const etcdEndpoints = ['http://etcd:2379'];
test.each([
  [{}, [], 'never ends'],
  [{ etcdEndpoints }, [], 'cannot see that it does'],
  [{ etcdEndpoints, etcdPrefix: 'kplane/' }, ['--etcd-prefix', '/kplane/a'], 'cannot see that it does'],
  [{ etcdEndpoints }, ['--etcd-prefix=/registry2'], 'erases nothing'],
  [{ etcdEndpoints, etcdPrefix: '/other' }, [], 'erases nothing'],
])('Destroy with %j against a server with %j: %s', (config, args, summary) => {
  expect(destroyCheck(config, serverDeployment(args)).summary).toContain(summary);
});
