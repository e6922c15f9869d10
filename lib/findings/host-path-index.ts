import { covers, isWildcard } from '../gateway/hostnames';
import type { HostPath } from '../routing/host-path';

/** Which control planes' URLs have which host and path, so that a changed route finds the few that it could affect. */
export class HostPathIndex {
  private readonly hosts = new Map<string, Map<string, Set<string>>>();

  add({ hostname, clusterPath }: HostPath, user: string): void {
    const paths = this.hosts.get(hostname) ?? new Map<string, Set<string>>();
    this.hosts.set(hostname, paths.set(clusterPath, (paths.get(clusterPath) ?? new Set<string>()).add(user)));
  }

  delete({ hostname, clusterPath }: HostPath, user: string): void {
    const paths = this.hosts.get(hostname);
    const users = paths?.get(clusterPath);
    if (users?.delete(user) && users.size === 0) paths?.delete(clusterPath);
    if (paths?.size === 0) this.hosts.delete(hostname);
  }

  overlapping({ hostname, clusterPath }: HostPath): string[] {
    const hosts = isWildcard(hostname) ? [...this.hosts.keys()].filter((host) => covers(hostname, host)) : [hostname];
    return hosts.flatMap((host) => {
      const paths = this.hosts.get(host);
      const groups = clusterPath ? [paths?.get(''), paths?.get(clusterPath)] : [...(paths?.values() ?? [])];
      return groups.flatMap((users) => [...(users ?? [])]);
    });
  }
}
