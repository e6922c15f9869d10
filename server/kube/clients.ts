import { AppError } from '@/lib/errors';
import type { Identity } from '@/lib/rbac/subjects';
import { KubeClient } from './client';
import { connect, withImpersonation, withToken, type ClusterEntry, type User } from './connection';
import { loadContext, type Surroundings } from './kubeconfig';

/** The management cluster, and the identities that Planedeck can use there. */
export interface Clients {
  name: string;
  server: string;
  service: KubeClient;
  /** The kubeconfig's own credentials, for the user who started the command. */
  self: KubeClient;
  /** Gets those credentials with no deadline, since a plugin may be waiting for a person. */
  signIn(): Promise<void>;
  asToken(token: () => Promise<string>): KubeClient;
  impersonating(identity: Identity): KubeClient;
}

export interface ClusterOptions {
  kubeconfig?: string;
  context?: string;
  allowTenantContext?: boolean;
}

export function clientsFor(name: string, cluster: ClusterEntry, user: User): Clients {
  const own = connect(cluster, user);
  const anonymous = connect(cluster, {});
  return {
    name,
    server: own.server,
    service: new KubeClient(own, 'service'),
    self: new KubeClient(own, 'user'),
    signIn: async () => void (await own.credentials()),
    asToken: (token) => new KubeClient(withToken(anonymous, token), 'user'),
    impersonating: (identity) => new KubeClient(withImpersonation(own, identity), 'user'),
  };
}

export function withoutWrites(clients: Clients): Clients {
  return {
    ...clients,
    service: clients.service.withoutWrites(),
    self: clients.self.withoutWrites(),
    asToken: (token) => clients.asToken(token).withoutWrites(),
    impersonating: (identity) => clients.impersonating(identity).withoutWrites(),
  };
}

export function loadClients(options: ClusterOptions, surroundings?: Partial<Surroundings>): Clients {
  const { name, cluster, user } = loadContext(options, surroundings);
  if (/\/clusters\/[^/]+\/control-plane$/.test(cluster.server) && !options.allowTenantContext) {
    throw new AppError(
      'Invalid',
      `The context "${name}" is a virtual control plane (${cluster.server}), where the kplane CLI leaves kubectl. ` +
        'Pass --context with the management cluster, or --allow-tenant-context if you mean this one.',
    );
  }
  return clientsFor(name, cluster, user);
}
