/* Which jobs a pipeline lets in. Every repository of a CI system has the same issuer, so the claims alone tell them apart. */

/** An owner can give access that lasts, also with kubectl, so no job is made one. */
export const PIPELINE_ROLES = ['editor', 'reader', 'viewer'] as const;
export type PipelineRole = (typeof PIPELINE_ROLES)[number];

export type Claims = Record<string, string>;

/** The payload of a job's token, once its signature has been checked. */
export type JobClaims = Record<string, unknown>;

interface CiSystem {
  title: string;
  /** What it calls a repository. */
  noun: string;
  /** The claim with a repository's number, which is never given again. */
  id: string;
  /** The claims with its owner's number and its own name, which together do as well. */
  ownerId: string;
  path: string;
  issuers: RegExp;
}

export const CI_SYSTEMS = {
  github: {
    title: 'GitHub Actions',
    noun: 'repository',
    id: 'repository_id',
    ownerId: 'repository_owner_id',
    path: 'repository',
    issuers: /^https:\/\/token\.actions\.(githubusercontent|[\w-]+\.ghe)\.com(\/|$)|\/_services\/token$/,
  },
  gitlab: {
    title: 'GitLab',
    noun: 'project',
    id: 'project_id',
    ownerId: 'namespace_id',
    path: 'project_path',
    issuers: /^https:\/\/gitlab\./,
  },
} satisfies Record<string, CiSystem>;

export type CiSystemName = keyof typeof CI_SYSTEMS;

/** Undefined where the URL does not say, as for a GitLab on a host of another name. */
export function systemOf(issuer: string): CiSystemName | undefined {
  return (Object.keys(CI_SYSTEMS) as CiSystemName[]).find((name) => CI_SYSTEMS[name].issuers.test(issuer));
}

const MOST_CLAIMS = 16;
const LONGEST_VALUE = 500;
const CHECKED_ANYWAY = ['iss', 'aud', 'exp', 'nbf', 'iat', 'jti'];
/** The subjects of GitHub and GitLab. Their users choose the parts, which are names or are common to all repositories. */
const CHOSEN_SUBJECT = /^(repo|repository|project|namespace|job_workflow|workflow|environment|ref|context)(_\w+)?:/;

export interface RuleFault {
  /** Without one, the fault is with the claims as a whole. */
  claim?: string;
  /** It follows the name of the field. */
  message: string;
}

function claimFault(claim: string, value: string, systems: CiSystem[]): string | undefined {
  if (!/^[a-z][\w.:/-]{0,99}$/i.test(claim)) return 'is not the name of a claim';
  if (CHECKED_ANYWAY.includes(claim)) return 'is checked by Planedeck itself, so leave it out';
  if (value === '') return 'is empty';
  if (value.length > LONGEST_VALUE) return `must be at most ${LONGEST_VALUE} characters`;
  if (value !== value.trim() || /\p{C}/u.test(value)) return 'has a stray space or a control character';
  if (value.includes('*')) return 'has a wildcard, but a claim is compared exactly. To allow any value, leave it out';
  const isNumber = systems.some(({ id, ownerId }) => claim === id || claim === ownerId);
  return isNumber && !/^[1-9]\d*$/.test(value) ? 'must be a number, such as 123456' : undefined;
}

/** Why these claims cannot be a pipeline's, if they cannot. */
export function ruleFault(issuer: string, claims: Claims): RuleFault | undefined {
  const known = systemOf(issuer);
  const systems: CiSystem[] = known ? [CI_SYSTEMS[known]] : Object.values(CI_SYSTEMS);
  if (Object.keys(claims).length > MOST_CLAIMS) return { message: `must be at most ${MOST_CLAIMS}` };
  for (const [claim, value] of Object.entries(claims)) {
    const message = claimFault(claim, value, systems);
    if (message) return { claim, message };
  }
  if (systems.some(({ id, ownerId, path }) => claims[id] || (claims[ownerId] && claims[path]))) return undefined;
  if (!known && claims.sub && !CHOSEN_SUBJECT.test(claims.sub)) return undefined;

  const named = systems.find(({ path }) => claims[path]);
  const owned = systems.find(({ ownerId }) => claims[ownerId]);
  const { noun = 'repository' } = named ?? owned ?? systems[0] ?? {};
  const cause = named
    ? `would let in whoever next registers the name of that ${noun}`
    : owned
      ? `would let in every ${noun} of that owner`
      : claims.sub
        ? `would let in any ${noun} that comes to have that subject`
        : `would let in any ${noun}`;
  const meant = named ?? owned ?? (known && CI_SYSTEMS[known]);
  const remedy = meant
    ? `Add ${meant.id}, or give both ${meant.ownerId} and ${meant.path}`
    : claims.sub
      ? 'Add repository_id for GitHub Actions, or project_id for GitLab'
      : 'Add repository_id for GitHub Actions, project_id for GitLab, or sub for any other issuer';
  return { message: `${cause}. ${remedy}` };
}

/** A stranger may have chosen it. */
const quoted = (value: unknown): string => JSON.stringify(value).replace(/\p{C}/gu, ' ').slice(0, 200);

/** Why a pipeline does not let a job in, for its owners to read. It is undefined if it does. */
export function mismatchOf(rule: { issuer: string; claims: Claims }, job: JobClaims): string | undefined {
  if (job.iss !== rule.issuer) return `Its token is from ${quoted(job.iss)}, not ${quoted(rule.issuer)}.`;
  const differences = Object.entries(rule.claims).flatMap(([claim, wanted]) => {
    if (!Object.hasOwn(job, claim)) return `Its token has no ${claim}.`;
    return job[claim] === wanted ? [] : `Its ${claim} is ${quoted(job[claim])}, not ${quoted(wanted)}.`;
  });
  return differences.join(' ') || undefined;
}

const textOf = (value: unknown): string =>
  typeof value === 'string' || typeof value === 'number' ? String(value) : '';

/** The number under which GitHub or GitLab shows the run, or else the token's id. It fits in the name of an object. */
export function runOf(job: JobClaims): string {
  const attempt = textOf(job.run_attempt);
  const github = textOf(job.run_id) + (job.run_id && attempt && attempt !== '1' ? `-${attempt}` : '');
  const names = [github, job.pipeline_id, job.jti, job.iat].map((each) =>
    textOf(each)
      .toLowerCase()
      .replace(/[^a-z\d]+/g, '-')
      .slice(0, 40)
      .replace(/^-|-$/g, ''),
  );
  return names.find(Boolean) ?? 'unnamed';
}

/** Such as `acme/shop at refs/pull/7/merge`. */
export function sourceOfJob(job: JobClaims): string {
  const repository = textOf(job.repository ?? job.project_path);
  const source = repository ? repository + (job.ref ? ` at ${textOf(job.ref)}` : '') : textOf(job.sub);
  return source.replace(/\p{C}/gu, ' ').slice(0, 200) || 'a job without a subject';
}

export function describeClaims(claims: Claims): string {
  return Object.entries(claims)
    .map(([claim, value]) => `${claim}=${value}`)
    .join(', ');
}
