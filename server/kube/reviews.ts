import type { Permission } from '@/lib/rbac/permissions';
import type { Identity } from '@/lib/rbac/subjects';
import type { KubeClient } from '../kube/client';

/* No review stores anything. The first two are made as the user, so they need no right of Planedeck's own. */

export async function reviewAccess(client: KubeClient, resourceAttributes: Permission): Promise<boolean> {
  const { status } = await client.request<{ status: { allowed: boolean } }>({
    method: 'POST',
    path: '/apis/authorization.k8s.io/v1/selfsubjectaccessreviews',
    body: { apiVersion: 'authorization.k8s.io/v1', kind: 'SelfSubjectAccessReview', spec: { resourceAttributes } },
    repeatable: true,
  });
  return status.allowed;
}

export async function reviewIdentity(client: KubeClient): Promise<Identity> {
  const { username, groups } = await reviewUser(client);
  return { username, groups };
}

/** With `uid` and `extra`, which a cloud's authorizer may go by. */
export async function reviewUser(client: KubeClient): Promise<Identity> {
  const { status } = await client.request<{ status: { userInfo: Partial<Identity> } }>({
    method: 'POST',
    path: '/apis/authentication.k8s.io/v1/selfsubjectreviews',
    body: { apiVersion: 'authentication.k8s.io/v1', kind: 'SelfSubjectReview' },
    repeatable: true,
  });
  return { username: '', groups: [], ...status.userInfo };
}

/** For the webhook and the proxy, which know who the user is and have no credential of theirs. */
export async function reviewAccessOf(
  service: KubeClient,
  { username: user, ...rest }: { username: string; groups?: string[] },
  resourceAttributes: Permission,
): Promise<boolean> {
  const { status } = await service.request<{ status: { allowed: boolean } }>({
    method: 'POST',
    path: '/apis/authorization.k8s.io/v1/subjectaccessreviews',
    body: {
      apiVersion: 'authorization.k8s.io/v1',
      kind: 'SubjectAccessReview',
      spec: { user, ...rest, resourceAttributes },
    },
    repeatable: true,
  });
  return status.allowed;
}
