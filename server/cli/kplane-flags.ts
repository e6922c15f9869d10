import { InvalidArgumentError, type Option } from 'commander';
import { labelFault } from '@/lib/kube/dns';
import { NAMING_PROFILES } from '@/lib/schemas/enums';
import type { ClusterConfig } from '../cluster/config';
import { collectOrigins, flag, parseBaseUrl } from './options';

export type NamingOptions = Pick<ClusterConfig, 'naming' | 'namespacePrefix'>;
export type KplaneOptions = NamingOptions & Pick<ClusterConfig, 'sharedApiUrl' | 'externalApiUrl' | 'allowOrigin'>;

export function namingFlags(defaultProfile: string): Option[] {
  const naming = `how the operator names management namespaces (default: ${defaultProfile})`;
  const prefix = "the prefix of management namespaces (default: the operator's setting)";
  return [
    flag('--naming <profile>', naming).choices(NAMING_PROFILES),
    flag('--namespace-prefix <prefix>', prefix).argParser(parsePrefix),
  ];
}

/** How kplane is installed, for what the cluster does not show. */
export function kplaneFlags(): Option[] {
  const origin =
    'another origin where Planedeck may connect to control planes, such as https://*.example.com; repeatable';
  return [
    ...namingFlags('what the fleet shows'),
    flag('--shared-api-url <url>', 'the shared API server, from inside the cluster').argParser(parseBaseUrl),
    flag('--external-api-url <url>', 'the shared API server, from outside').argParser(parseBaseUrl),
    flag('--allow-origin <url>', origin).argParser(collectOrigins).default([], 'none'),
  ];
}

function parsePrefix(value: string): string {
  const fault = labelFault(`${value}a`);
  if (fault) throw new InvalidArgumentError(`A namespace that begins with it ${fault}.`);
  return value;
}
