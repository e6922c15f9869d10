import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';
import { KubeConfig } from '@kubernetes/client-node/dist/config.js';
import { AppError, messageOf } from '@/lib/errors';
import type { Identity } from '@/lib/rbac/subjects';
import { KubeClient } from './client';
import { connect, withImpersonation, withToken } from './connection';

/** The management cluster, and the identities that Planedeck can use there. */
export interface ManagementCluster {
  name: string;
  server: string;
  service: KubeClient;
  /** The kubeconfig's own credentials, for the user who started the command. */
  self: KubeClient;
  asToken(token: () => Promise<string>): KubeClient;
  impersonating(identity: Identity): KubeClient;
}

export interface ClusterOptions {
  kubeconfig?: string;
  context?: string;
  allowTenantContext?: boolean;
}

export function managementCluster(name: string, ...[cluster, user]: Parameters<typeof connect>): ManagementCluster {
  const own = connect(cluster, user);
  const anonymous = connect(cluster, {});
  return {
    name,
    server: own.server,
    service: new KubeClient(own, 'service'),
    self: new KubeClient(own, 'user'),
    asToken: (token) => new KubeClient(withToken(anonymous, token), 'user'),
    impersonating: (identity) => new KubeClient(withImpersonation(own, identity), 'user'),
  };
}

const invalid = (message: string): AppError => new AppError('Invalid', message);

export function loadCluster({ kubeconfig, context, allowTenantContext }: ClusterOptions): ManagementCluster {
  const configs = loadKubeconfigs(kubeconfig);
  // As in kubectl, the first file to define something wins.
  const first = <T>(pick: (config: KubeConfig) => T | null | undefined): T | undefined =>
    configs.map(pick).find(Boolean) ?? undefined;

  const name = context ?? first((config) => config.currentContext);
  const chosen = name ? first((config) => config.getContextObject(name)) : undefined;
  if (!chosen) {
    const known = configs.flatMap((config) => config.contexts.map((each) => each.name)).join(', ') || 'none';
    throw invalid(
      `The kubeconfig has no ${name ? `context "${name}"` : 'current context'}. Pass --context with one of: ${known}.`,
    );
  }
  const cluster = first((config) => config.getCluster(chosen.cluster));
  if (!cluster)
    throw invalid(`The context "${chosen.name}" names the cluster "${chosen.cluster}", which the kubeconfig lacks.`);
  if (!cluster.server.startsWith('https://')) {
    throw invalid(
      `${cluster.server} is not an https URL. Behind kubectl proxy every token would get your rights: use the API server itself.`,
    );
  }
  if (/\/clusters\/[^/]+\/control-plane\/*$/.test(cluster.server) && !allowTenantContext) {
    throw invalid(
      `The context "${chosen.name}" is a virtual control plane (${cluster.server}), where the kplane CLI leaves kubectl. ` +
        'Pass --context with the management cluster, or --allow-tenant-context if you mean this one.',
    );
  }
  return managementCluster(chosen.name, cluster, first((config) => config.getUser(chosen.user)) ?? {});
}

function loadKubeconfigs(explicit: string | undefined): KubeConfig[] {
  const listed = process.env.KUBECONFIG?.split(delimiter).filter(Boolean) ?? [];
  const candidates = explicit ? [explicit] : listed.length > 0 ? listed : [join(homedir(), '.kube', 'config')];
  const files = candidates.filter((file) => existsSync(file));
  if (files.length > 0) return files.map(loadFile);

  if (explicit || listed.length > 0 || !process.env.KUBERNETES_SERVICE_HOST) {
    throw new AppError(
      'NotFound',
      `There is no kubeconfig at ${candidates.join(' or ')}. Pass --kubeconfig, or run "planedeck sandbox", which needs no cluster.`,
    );
  }
  const inCluster = new KubeConfig();
  inCluster.loadFromCluster();
  return [inCluster];
}

function loadFile(file: string): KubeConfig {
  const config = new KubeConfig();
  try {
    config.loadFromFile(file);
  } catch (error) {
    // The rest of a YAML error quotes the file, credentials and all.
    throw invalid(
      `${file} is not a readable kubeconfig: ${messageOf(error).split('\n')[0]}. Mend it, or pass another with --kubeconfig.`,
    );
  }
  return config;
}
