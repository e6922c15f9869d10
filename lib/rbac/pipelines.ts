import type { Subject } from '../kube/core';
import { PIPELINES_NAMESPACE } from '../state';

/* To RBAC a pipeline is a ServiceAccount. Its name says whose pipeline it is, so no lookup is needed to show that. */

/** The id is random, so a pipeline never gets the bindings or the tokens of an earlier one of its name. */
export interface PipelineRef {
  tenant: string;
  name: string;
  id: string;
}

/** What a pipeline's token says about the job that holds it. */
export interface PipelineRun {
  /** A token that a cluster admin made for the ServiceAccount has none. */
  name?: string;
  expiresAt: number;
}

export const PIPELINE_SECONDS = 3600;

const ACCOUNT = /^([a-z\d-]+)\.([a-z\d-]+)\.([\da-f]{12})$/;
const USER_PREFIX = `system:serviceaccount:${PIPELINES_NAMESPACE}:`;

export function accountOf({ tenant, name, id }: PipelineRef): Subject & { namespace: string } {
  return { kind: 'ServiceAccount', namespace: PIPELINES_NAMESPACE, name: `${tenant}.${name}.${id}` };
}

export const usernameOf = (pipeline: PipelineRef): string => USER_PREFIX + accountOf(pipeline).name;

export function pipelineOfUser(username: string): PipelineRef | undefined {
  const [, tenant, name, id] =
    (username.startsWith(USER_PREFIX) && ACCOUNT.exec(username.slice(USER_PREFIX.length))) || [];
  return tenant && name && id ? { tenant, name, id } : undefined;
}

/** A binding can name a ServiceAccount as a user too. */
export function pipelineOfSubject({ kind, namespace, name }: Subject): PipelineRef | undefined {
  if (kind === 'Group') return undefined;
  return pipelineOfUser(kind === 'User' ? name : `system:serviceaccount:${namespace}:${name}`);
}

export const pipelineKey = ({ tenant, name }: Omit<PipelineRef, 'id'>): string => `${tenant}/${name}`;

/** A pipeline goes by the name that its owner gave it, and not by that of its service account. */
export function describeUser(username: string): string {
  const pipeline = pipelineOfUser(username);
  return pipeline ? `the pipeline ${pipelineKey(pipeline)}` : username;
}

/** A token names the Secret that it is bound to, and so its run. */
export const runSecretName = (pipeline: PipelineRef, run: string): string => `${accountOf(pipeline).name}.${run}`;

export const runOfSecret = (name: string): string | undefined => name.split('.')[3];
