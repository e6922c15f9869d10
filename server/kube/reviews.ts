import type { Permission } from '@/lib/rbac/permissions';
import type { Identity } from '@/lib/rbac/subjects';
import type { KubeClient } from './client';

/** No review stores anything. A tenant may control what answers, so the answer need not have a status. */
async function review<Status>(
  client: KubeClient,
  kind: 'SelfSubjectReview' | 'SelfSubjectAccessReview' | 'SubjectAccessReview',
  { spec, impersonate }: { spec?: object; impersonate?: string },
): Promise<Status | undefined> {
  const apiVersion = `${kind === 'SelfSubjectReview' ? 'authentication' : 'authorization'}.k8s.io/v1`;
  const path = `/apis/${apiVersion}/${kind.toLowerCase()}s`;
  const body = { apiVersion, kind, spec };
  const answer = await client.request<{ status?: Status } | null>({
    method: 'POST',
    path,
    body,
    impersonate,
    repeatable: true,
  });
  return answer?.status;
}

/** It is made as the user, so it needs no right of Planedeck's own. */
export async function reviewAccess(client: KubeClient, resourceAttributes: Permission): Promise<boolean> {
  const status = await review<{ allowed: boolean }>(client, 'SelfSubjectAccessReview', {
    spec: { resourceAttributes },
  });
  return status?.allowed === true;
}

/** For the webhook and the proxy, which know who the user is and have no credential of theirs. */
export async function reviewAccessOf(
  service: KubeClient,
  { username: user, ...rest }: { username: string; groups?: string[] },
  resourceAttributes: Permission,
): Promise<boolean> {
  const spec = { user, ...rest, resourceAttributes };
  return (await review<{ allowed: boolean }>(service, 'SubjectAccessReview', { spec }))?.allowed === true;
}

export async function reviewIdentity(client: KubeClient): Promise<Identity> {
  const { username, groups } = await reviewUser(client);
  return { username, groups };
}

/** With `uid` and `extra`, which a cloud's authorizer may go by. `impersonate` is a user to ask to be taken for. */
export async function reviewUser(client: KubeClient, impersonate?: string): Promise<Identity> {
  const status = await review<{ userInfo: Partial<Identity> }>(client, 'SelfSubjectReview', { impersonate });
  return { username: '', groups: [], ...status?.userInfo };
}
