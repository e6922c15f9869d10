import type { Client } from '@/lib/contract/client';
import { AppError } from '@/lib/errors';
import type { PipelineToken } from '@/lib/pipelines/api';
import { fetchOutbound } from './outbound';

const GITHUB_PATIENCE_MS = 30_000;

export interface PipelineName {
  tenant: string;
  name: string;
}

/** `server` is the audience that the job's token is asked for. */
export async function exchangeJobToken(
  { call }: Client,
  server: string,
  pipeline: PipelineName,
): Promise<PipelineToken> {
  // Never an argument, which other processes on the runner could read.
  const idToken = process.env.PLANEDECK_ID_TOKEN?.trim() || (await askGitHub(server));
  return call('POST /sign-in/pipeline', { body: { ...pipeline, idToken } });
}

async function askGitHub(audience: string): Promise<string> {
  const { ACTIONS_ID_TOKEN_REQUEST_URL: endpoint = '', ACTIONS_ID_TOKEN_REQUEST_TOKEN: token } = process.env;
  if (!URL.canParse(endpoint) || !token)
    throw new AppError(
      'Unauthenticated',
      process.env.GITHUB_ACTIONS
        ? 'GitHub gives this job no OIDC token. Add "id-token: write" to its permissions. A pull request from a fork never gets one.'
        : `This job has no OIDC token. Put one whose audience is ${audience} in the variable PLANEDECK_ID_TOKEN, as GitLab does with "id_tokens".`,
    );
  const url = new URL(endpoint);
  url.searchParams.set('audience', audience);
  const response = await fetchOutbound(url.href, {
    headers: { Authorization: `Bearer ${token}` },
    signal: AbortSignal.timeout(GITHUB_PATIENCE_MS),
  });
  const answer = (await response.json().catch(() => undefined)) as { value?: unknown } | undefined;
  if (response.ok && typeof answer?.value === 'string') return answer.value;
  throw new AppError(
    'Unavailable',
    `GitHub answered ${response.status}, and gave this job no OIDC token. Run the job again.`,
  );
}
