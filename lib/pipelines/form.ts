import { AppError } from '../errors';
import { CI_SYSTEMS, type CiSystemName, type Claims } from './rule';

export interface PipelineForm {
  /** Without one, only `more` counts. */
  system?: CiSystemName;
  id: string;
  branch: string;
  environment: string;
  /** One CLAIM=VALUE on each line. */
  more: string;
}

interface CiForm {
  idLabel: string;
  idHint: string;
  example: string;
  ofBranch(branch: string): Claims;
}

export const CI_FORMS: Record<CiSystemName, CiForm> = {
  github: {
    idLabel: 'Repository ID',
    idHint:
      '"gh api repos/OWNER/NAME --jq .id" prints it. A name is not enough, because someone else could take it later.',
    example: 'event_name=pull_request',
    ofBranch: (branch) => ({ ref: branch.startsWith('refs/') ? branch : `refs/heads/${branch}` }),
  },
  gitlab: {
    idLabel: 'Project ID',
    idHint: "It is in the project's general settings. A path is not enough, because someone else could take it later.",
    example: 'ref_protected=true',
    // GitLab gives a tag of the same name the same ref.
    ofBranch: (branch) => ({ ref: branch.replace(/^refs\/heads\//, ''), ref_type: 'branch' }),
  },
};

export function claimsOfForm({ system, more, ...fields }: PipelineForm): Claims {
  const [id, branch, environment] = [fields.id.trim(), fields.branch.trim(), fields.environment.trim()];
  const own = system && {
    ...(id && { [CI_SYSTEMS[system].id]: id }),
    ...(branch && CI_FORMS[system].ofBranch(branch)),
    ...(environment && { environment }),
  };
  const claims = new Map(Object.entries(own ?? {}));
  for (const [index, line] of more.split('\n').entries()) {
    if (!line.trim()) continue;
    const [, claim, value = ''] = /^\s*([^=\s]+)\s*=(.*)$/.exec(line) ?? [];
    const fault = (message: string): AppError => new AppError('Invalid', message, { field: 'claims.more' });
    if (!claim) throw fault(`Line ${index + 1} must be CLAIM=VALUE.`);
    if (claims.has(claim)) throw fault(`Give ${claim} only once. For another value, add another pipeline.`);
    claims.set(claim, value.trim());
  }
  return Object.fromEntries(claims);
}
