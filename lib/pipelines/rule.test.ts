import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { subdomainFault } from '../kube/dns';
import {
  accountOf,
  pipelineOfSubject,
  pipelineOfUser,
  runOfSecret,
  runSecretName,
  usernameOf,
} from '../rbac/pipelines';
import { claimsOfForm } from './form';
import { mismatchOf, ruleFault, runOf, sourceOfJob } from './rule';

const GITHUB = 'https://token.actions.githubusercontent.com';
const GITLAB = 'https://gitlab.com';
const OTHER = 'https://ci.example.com';

describe('a rule', () => {
  test.each([
    [GITHUB, { repository_id: '7' }],
    [GITHUB, { repository_id: '7', ref: 'refs/heads/main', environment: 'production' }],
    [GITHUB, { repository_owner_id: '3', repository: 'acme/shop' }],
    [GITLAB, { project_id: '7' }],
    [GITLAB, { namespace_id: '3', project_path: 'acme/shop' }],
    [OTHER, { project_id: '7' }],
    [OTHER, { sub: 'system:serviceaccount:ci:deployer' }],
  ])('from %s with %j is accepted', (issuer, claims) => {
    expect(ruleFault(issuer, claims)).toBeUndefined();
  });

  test.each([
    [GITHUB, {}, /any repository\. Add repository_id/],
    [GITHUB, { ref: 'refs/heads/main' }, /any repository/],
    [GITHUB, { environment: 'production', actor_id: '5' }, /any repository/],
    [GITHUB, { job_workflow_ref: 'acme/shared/.github/workflows/deploy.yml@refs/heads/main' }, /any repository/],
    [GITHUB, { repository: 'acme/shop' }, /next registers the name/],
    [GITHUB, { repository: 'acme/shop', repository_owner: 'acme' }, /next registers the name/],
    [GITHUB, { repository_owner_id: '3' }, /every repository of that owner/],
    [GITHUB, { sub: 'anything' }, /comes to have that subject/],
    [GITHUB, { project_id: '7' }, /any repository/],
    [`${GITHUB}/acme`, { sub: 'anything' }, /that subject/],
    ['https://git.example.com/_services/token', { sub: 'anything' }, /that subject/],
    [GITLAB, { ref: 'main', ref_protected: 'true' }, /any project\. Add project_id/],
    [GITLAB, { project_path: 'acme/shop' }, /next registers the name of that project/],
    [OTHER, { ref: 'main' }, /any repository\. Add repository_id for GitHub Actions, project_id for GitLab, or sub/],
    [OTHER, { sub: 'repo:acme/shop:pull_request' }, /that subject\. Add repository_id .* for GitLab$/],
    [OTHER, { sub: 'project_path:acme/shop:ref_type:branch:ref:main' }, /that subject/],
    [OTHER, { sub: 'environment:production' }, /that subject/],
    [OTHER, { namespace_id: '3', repository: 'acme/shop' }, /next registers/],
    [GITHUB, { repository_id: '*' }, /wildcard/],
    [GITHUB, { repository_id: '7', ref: 'refs/heads/*' }, /wildcard/],
    [GITHUB, { repository_id: 'acme/shop' }, /must be a number/],
    [GITHUB, { repository_id: '' }, /is empty/],
    [GITHUB, { repository_id: '7', ref: 'main ' }, /stray space/],
    [GITHUB, { repository_id: '7', aud: 'elsewhere' }, /checked by Planedeck itself/],
    [GITHUB, { repository_id: '7', 'a b': 'c' }, /not the name of a claim/],
  ])('from %s with %j is refused', (issuer, claims, message) => {
    expect(ruleFault(issuer, claims)?.message).toMatch(message);
  });

  test("that is accepted never lets in a stranger's repository, whatever names they take", () => {
    const own = {
      iss: GITHUB,
      sub: 'repo:acme/shop:ref:refs/heads/main',
      repository: 'acme/shop',
      repository_id: '7',
      repository_owner: 'acme',
      repository_owner_id: '3',
      ref: 'refs/heads/main',
      environment: 'production',
      workflow: 'deploy',
    };
    const successor = { ...own, repository_id: '8', repository_owner_id: '4' };
    const sibling = { ...own, repository_id: '9', repository: 'acme/other' };
    fc.assert(
      fc.property(fc.subarray(Object.entries(own).slice(1)), fc.constantFrom(GITHUB, OTHER), (chosen, issuer) => {
        const rule = { issuer, claims: Object.fromEntries(chosen) };
        fc.pre(!ruleFault(issuer, rule.claims));
        const admitted = [own, successor, sibling].map((job) => !mismatchOf(rule, { ...job, iss: issuer }));
        expect(admitted).toEqual([true, false, false]);
      }),
    );
  });
});

test.each([
  [{ iss: GITLAB, repository_id: '7' }, `Its token is from "${GITLAB}", not "${GITHUB}".`],
  [{ iss: GITHUB }, 'Its token has no repository_id.'],
  [{ iss: GITHUB, repository_id: '70' }, 'Its repository_id is "70", not "7".'],
  [{ iss: GITHUB, repository_id: 7 }, 'Its repository_id is 7, not "7".'],
  [{ iss: GITHUB, repository_id: ['7'] }, 'Its repository_id is ["7"], not "7".'],
  [{ iss: GITHUB, repository_id: '7', ref: 'any' }, undefined],
])('a job with %j is told apart exactly', (job, reason) => {
  expect(mismatchOf({ issuer: GITHUB, claims: { repository_id: '7' } }, job)).toBe(reason);
});

test.each([
  [
    { run_id: '42', run_attempt: '1', jti: 'x', repository: 'acme/shop', ref: 'refs/pull/1/merge' },
    '42',
    'acme/shop at refs/pull/1/merge',
  ],
  [{ run_id: '42', run_attempt: '2' }, '42-2', 'a job without a subject'],
  [{ pipeline_id: '455', project_path: 'acme/shop' }, '455', 'acme/shop'],
  [{ jti: 'A.b_C', sub: 'line\nbreak' }, 'a-b-c', 'line break'],
])('the run of %j has a name', (job, run, source) => {
  expect([runOf(job), sourceOfJob(job)]).toEqual([run, source]);
});

test("a pipeline and its run can be read back from their objects' names, whatever the token holds", () => {
  const pipeline = { tenant: 't'.repeat(63), name: 'n'.repeat(63), id: '0123456789ab' };
  expect([pipelineOfUser(usernameOf(pipeline)), pipelineOfSubject(accountOf(pipeline))]).toEqual([pipeline, pipeline]);
  expect(pipelineOfSubject({ ...accountOf(pipeline), namespace: 'acme' })).toBeUndefined();
  fc.assert(
    fc.property(fc.record({ run_id: fc.jsonValue(), jti: fc.string({ size: 'large' }) }), (job) => {
      const name = runSecretName(pipeline, runOf(job));
      expect([subdomainFault(name), runOfSecret(name)]).toEqual([undefined, runOf(job)]);
    }),
  );
});

test('the form gives each system its own claims, and drops no line', () => {
  const typed = { id: ' 7 ', branch: 'main', environment: '', more: '\nsha = a=b\n' };
  expect(claimsOfForm({ ...typed, system: 'github' })).toEqual({
    repository_id: '7',
    ref: 'refs/heads/main',
    sha: 'a=b',
  });
  expect(claimsOfForm({ ...typed, system: 'gitlab' })).toEqual({
    project_id: '7',
    ref: 'main',
    ref_type: 'branch',
    sha: 'a=b',
  });
  expect(() => claimsOfForm({ ...typed, system: 'github', more: 'ref=other' })).toThrow('Give ref only once');
  expect(() => claimsOfForm({ ...typed, more: 'a=b\nwords' })).toThrow('Line 2 must be');
});
